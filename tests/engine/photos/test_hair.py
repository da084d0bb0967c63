"""Mattes, dyes and hairstyles on a made-up head, which need no model."""

import numpy as np
import pytest
import torch

from atelier_engine.faces.regions import Region
from atelier_engine.photos.beard import Beard
from atelier_engine.photos.carry import Carrier
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.grooming import Grooming
from atelier_engine.photos.hair import TOO_LONG, UNDER_A_HAT
from atelier_engine.photos.hairstyle import HairChange
from atelier_engine.photos.hidden import fill
from atelier_engine.photos.maps import as_map, as_picture, blur, grow, luma, mix, places, resize, shrink
from atelier_engine.photos.matting import settle, snap, solve_matte, unmix
from atelier_engine.photos.parts import Drawing, Kept, Parts
from atelier_engine.photos.patch import apply_all
from atelier_engine.photos.trace import WIDE, Tracing, square_of

SKY, SKIN, BROWN, BLOND, BLACK = np.float32(
    [(0.3, 0.55, 0.85), (0.85, 0.62, 0.5), (0.25, 0.16, 0.1), (0.75, 0.62, 0.4), (0.02, 0.02, 0.02)]
)
GRASS = np.float32((0.2, 0.6, 0.2))
FRAME = Frame(256 + 192j, 128)
"""Its wide frame is the whole picture."""
DOWN, ACROSS = (WIDE * place for place in places(WIDE))


def oval(down, height, width):
    return as_map(np.hypot((DOWN - down) / height, (ACROSS - 256) / width) < 1)


FACE, SCALP = oval(215, 85, 62), oval(175, 75, 62)
LIPS = oval(256, 7, 22)
SHORT = oval(160, 85, 85) * (1 - FACE) * (DOWN < 200)
LONG = oval(270, 195, 100) * (1 - FACE) * (1 - oval(400, 120, 30))


def scene(hair, colour=BROWN, face=FACE, *, is_curly=False):
    noise = np.random.default_rng(0).standard_normal((WIDE, WIDE, 1), np.float32)
    strands = 4 * blur(noise, 1.2) if is_curly else noise[:1]
    background = mix(SKY, GRASS, as_map((ACROSS < 145) & (DOWN > 0)))  # two colours alone would be a duotone
    return mix(mix(background, SKIN, face), colour * np.exp(0.2 * strands), hair)


def drawing(hair, colour=BROWN, face=FACE, **texture):
    shares = np.dstack([1 - hair - face, hair, face, 0 * face])
    picture = as_picture(square_of(scene(hair, colour, face, **texture)))
    return Drawing(picture, torch.from_numpy(square_of(shares)).permute(2, 0, 1)[None])


def carried(hair, edited, colour=BROWN, *, hat=0 * FACE, curl=0):
    photo, lookalike = as_picture(mix(scene(hair, colour), GRASS, hat)), drawing(hair, colour)
    tracing = Tracing(hair * (1 - hat), FACE * (1 - hat), hat)
    carrier = Carrier(photo, FRAME, Parts.of(lookalike.parts), lookalike, lambda: tracing)
    return as_map(photo) / 255, as_map(apply_all(photo, carrier.carry(edited, curls={curl: 1}))) / 255, carrier.notes


def bearded(growth, colour=BROWN, tone=None, lips=LIPS):
    face = mix(scene(SHORT, colour), np.float32((0.8, 0.35, 0.4)), lips)
    photo = as_picture(face if tone is None else luma(face) * np.float32(tone))
    lookalike = drawing(SHORT, colour)._replace(picture=as_picture(square_of(as_map(photo) / 255)))
    carrier = Carrier(photo, FRAME, Parts.of(lookalike.parts), lookalike, trace=None)
    beard = Beard(np.float32(growth), Grooming().dye, square_of(lips))
    return as_map(photo) / 255, as_map(apply_all(photo, carrier.carry(lookalike, [beard]))) / 255


def hair_change(drawings, region, kept=Kept.NOTHING):
    pixels, parts = ([as_map(d.picture) / 255 for d in drawings], [Parts.of(d.parts) for d in drawings])
    return HairChange.between(*pixels, *parts, drawings[1]._replace(regions={region}, kept=kept))


def within(pixels, mask):
    return pixels[mask[:, :, 0] > 0.5]


def test_a_rough_mask_snaps_to_the_edge_of_the_colours():
    pixels, rough = scene(LONG), blur(grow(LONG, 3), 3)
    matte = solve_matte(pixels, snap(pixels, rough), np.full_like(rough, 0.05))
    assert np.abs(matte - LONG).sum() < 0.3 * np.abs(rough - LONG).sum()


def test_blurry_scores_settle_on_the_edges_of_the_colours():
    parts = resize(np.dstack([1 - LONG - FACE, LONG, FACE]), 128)
    rough = np.roll(blur(parts, 2), 1, axis=1)
    assert np.abs(settle(resize(scene(LONG), 128), rough) - parts).sum() < 0.4 * np.abs(rough - parts).sum()


def test_mixed_colours_are_parted():
    matte = blur(FACE, 2)
    front, back = unmix(mix(SKY, BROWN, matte), matte, 3)
    edge = (matte > 0.3) & (matte < 0.7)
    assert np.abs(within(front, edge) - BROWN).max() < 0.1
    assert np.abs(within(back, edge) - SKY).max() < 0.1


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        ({"hair": SHORT}, (False, False, False)),
        ({"hair": SHORT, "colour": BLOND}, (True, False, False)),
        ({"hair": SHORT, "is_curly": True}, (False, True, False)),
        ({"hair": 0 * SHORT, "face": np.maximum(FACE, SCALP)}, (False, True, True)),
    ],
)
def test_dyes_curls_and_cuts_are_told_apart(edited, expected):
    drawings = drawing(SHORT), drawing(**edited)
    change = hair_change(drawings, Region.HAIR)
    assert (change.dye is not None, change.is_restyled, change.is_cut_off) == expected
    assert hair_change(drawings, Region.FACE) == HairChange(None)
    assert not hair_change(drawings, Region.HAIR, Kept.HAIRSTYLE).is_restyled


def test_a_head_that_only_lost_its_hair_is_not_taken_to_have_turned():
    drawings = drawing(SHORT), drawing(0 * SHORT, face=np.roll(np.maximum(FACE, SCALP), 14, axis=1))
    assert hair_change(drawings, Region.PICTURE).is_turned
    assert hair_change(drawings, Region.HAIR).is_shaved


@pytest.mark.parametrize(("colour", "is_blue"), [((0.5, 0.56, 0.62), False), ((0.2, 0.35, 0.8), True)])
def test_grey_hair_loses_its_blue_rinse_and_blue_hair_stays_blue(colour, is_blue):
    _, result, _ = carried(SHORT, drawing(SHORT, np.float32(colour)))
    red, _, blue = within(result, shrink(SHORT, 3)).mean(0)
    assert (blue > red) == is_blue


@pytest.mark.parametrize("colour", [BROWN, BLACK])
@pytest.mark.parametrize("tone", [None, (1, 1, 1), (1.1, 0.97, 0.8)], ids=["colour", "grey", "sepia"])
def test_a_beard_is_as_dark_as_the_hair_and_grows_around_the_real_lips(colour, tone):
    face, result = bearded((1, 1, 1), colour, tone)
    chin = within(result, shrink(FACE, 6) * (DOWN > 280)).mean(0)
    assert np.abs(chin - colour).max() < np.abs(chin - SKIN).max()
    assert np.abs(within(result - face, shrink(LIPS, 4) + FACE * (DOWN < 180))).max() < 0.08


def test_a_moustache_leaves_the_chin_bare():
    face, result = bearded((1, 0, 0))
    assert within(face - result, oval(243, 3, 14)).mean() > 0.15
    assert not within(face - result, FACE * (DOWN > 285)).any()


def test_a_beard_grows_though_no_mouth_is_found():
    face, result = bearded((1, 1, 1), lips=0 * LIPS)
    assert within(face - result, shrink(FACE, 6) * (DOWN > 280)).mean() > 0.2


@pytest.mark.parametrize("colour", [BROWN, BLACK])
def test_dye_reaches_the_ends_with_strands_and_spills_nowhere(colour):
    photo, result, _ = carried(LONG, drawing(LONG, BLOND), colour)
    ends = within(result, shrink(LONG, 3) * (DOWN > 330))
    assert np.abs(ends.mean(0) - BLOND).max() < 0.2
    assert luma(ends[None]).std() > 0.04
    assert np.abs(within(result - photo, 1 - grow(LONG, 3))).max() < 0.02


def test_curls_cover_the_whole_length_in_its_colour_and_spare_the_face_and_a_hat():
    hat = oval(110, 45, 80)
    photo, result, _ = carried(LONG, drawing(LONG), hat=hat, curl=1)
    ends = shrink(LONG, 3) * (DOWN > 330)
    assert within(np.diff(result, axis=0), ends[1:]).std() > 0.02
    assert within(result, ends).mean(0) == pytest.approx(BROWN, abs=0.05)
    assert not within(
        result - photo, shrink(FACE, 20) + shrink(hat, 6) + 1 - grow(LONG + FACE + hat, 45).clip(0, 1)
    ).any()


def test_a_hat_is_neither_dyed_nor_cut():
    hat = oval(110, 45, 80)
    photo, result, _ = carried(SHORT, drawing(SHORT, BLOND), hat=hat)
    assert np.abs(within(result - photo, shrink(hat, 3))).max() < 0.02
    assert within(result - photo, shrink(SHORT * (1 - hat), 3)).mean() > 0.1
    photo, result, notes = carried(SHORT, drawing(0 * SHORT, face=np.maximum(FACE, SCALP)), hat=hat)
    assert np.abs(within(result - photo, shrink(hat, 3))).max() < 0.02
    assert notes == [UNDER_A_HAT]


def test_a_new_texture_goes_on_below_the_generators_square():
    photo, result, _ = carried(LONG, drawing(LONG, is_curly=True))
    ends = (shrink(LONG, 3) * (DOWN > 330))[1:]
    assert within(np.diff(photo, axis=0), ends).std() == 0
    assert within(np.diff(result, axis=0), ends).std() > 0.005


def test_short_hair_gives_way_to_scalp_and_background():
    head = np.maximum(FACE, SCALP)
    _, result, notes = carried(SHORT, drawing(0 * SHORT, face=head))
    assert np.abs(within(result, SHORT * shrink(head, 4)) - SKIN).mean() < 0.03
    assert np.abs(within(result, SHORT * (1 - grow(head + oval(161, 80, 62), 4).clip(0, 1))) - SKY).max() < 0.05
    assert notes == []


def test_a_flat_skull_is_rounded_up_to_the_real_hair():
    flat = np.maximum(FACE, SCALP) * (DOWN > 118)
    _, result, _ = carried(SHORT, drawing(0 * SHORT, face=flat))
    assert np.abs(result[92:116, 245:267] - SKIN).max() < 0.08


def test_a_bald_crown_that_is_parsed_as_hair_is_still_shaved():
    bald = drawing(0 * SHORT, face=np.maximum(FACE, SHORT))._replace(parts=drawing(SHORT).parts)
    assert hair_change((drawing(SHORT), bald), Region.HAIR).is_shaved


def test_what_was_hidden_goes_on_from_the_pattern_around_it():
    stripes = as_map(np.broadcast_to(0.5 + 0.3 * np.sin(DOWN / 7), (WIDE, WIDE, 3)))
    filled = fill(mix(stripes, BROWN, FACE), 1 - grow(FACE, 2), FACE, 12)
    assert np.abs(within(filled - stripes, FACE)).mean() < 0.04


def test_long_hair_stays_with_a_note():
    photo, result, notes = carried(LONG, drawing(0 * LONG, face=np.maximum(FACE, SCALP)))
    assert np.abs(within(result - photo, LONG)).max() < 0.02
    assert notes == [TOO_LONG]


def test_a_bald_head_gets_new_hair_in_the_drawn_colour():
    _, result, _ = carried(0 * SHORT, drawing(SHORT, BROWN))
    assert np.abs(within(result, shrink(SHORT, 5) * (DOWN > 110)).mean(0) - BROWN).max() < 0.1
