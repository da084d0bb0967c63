from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageOps
from safetensors.torch import load, save
from scipy.ndimage import binary_dilation, binary_opening

from atelier_engine.errors import EngineError
from atelier_engine.faces.library import section
from atelier_engine.faces.options import EditOptions
from atelier_engine.faces.render import plain_face, to_image
from atelier_engine.photos import sitters
from atelier_engine.photos.editor import PhotoEditor
from atelier_engine.photos.encoder import Encoder
from atelier_engine.photos.fit import Fit
from atelier_engine.photos.inversion import Inversion
from atelier_engine.photos.maps import as_batch, as_picture
from atelier_engine.photos.melt import melt
from atelier_engine.photos.path import Path

pytestmark = pytest.mark.models

LIPSTICK = EditOptions(prompt="red lipstick", method="direction")
HEAD = np.s_[10:215, 130:320]
MOUTH = np.s_[135:160, 200:248]
HAIR, COLLAR, WALL = np.s_[30:55, 200:250], np.s_[195:230, 170:280], np.s_[30:150, 305:340]
EYES, TEETH, CHIN = np.s_[92:112, 190:260], np.s_[145:148, 216:232], np.s_[163:170, 212:236]


class CancelledError(Exception):
    pass


@pytest.fixture(scope="module")
def editor(faces, model_store, device, yunet):
    return PhotoEditor(faces, model_store, device)


@pytest.fixture(scope="module")
def first(editor, astronaut):
    return editor.edit(astronaut, LIPSTICK)


@pytest.fixture
def again(editor, astronaut, first):
    return lambda options, **more: editor.edit(astronaut, options, inversion=first.inversion, **more)


@pytest.fixture
def rough_fits(monkeypatch):
    monkeypatch.setattr(sitters, "CPU_STEPS", 3)


def change(before, after):
    return np.abs(np.asarray(after, float) - np.asarray(before, float)).max(2)


def redness(picture):
    red, green, _ = np.asarray(picture, float)[MOUTH].mean((0, 1))
    return red - green


def test_one_call_turns_a_photo_into_the_whole_edited_photo(astronaut, first):
    assert first.picture.size == astronaut.size
    assert first.before.tobytes() == astronaut.tobytes()
    assert redness(first.picture) > redness(astronaut) + 8
    assert first.notes == ()


def test_the_rest_of_the_face_stays_the_persons_own(astronaut, first):
    assert change(astronaut, first.picture)[EYES].mean() < 1


@pytest.mark.parametrize("options", [EditOptions(prompt="purple hair", method="direction"), EditOptions(turn=1, age=1)])
def test_pixels_away_from_the_head_are_identical_and_there_is_no_seam(astronaut, again, options):
    changed = change(astronaut, again(replace(options, strength=2)).picture)
    assert changed[HEAD].mean() > 2
    rim = binary_dilation(binary_opening(changed == 0, iterations=2)) & (changed > 0)
    assert np.median(changed[rim]) <= 3
    changed[HEAD] = 0
    assert not changed.any()


def test_strength_runs_from_the_photo_itself_upwards(astronaut, again, first):
    none, half = (again(replace(LIPSTICK, strength=strength)).picture for strength in (0, 0.5))
    assert none.tobytes() == astronaut.tobytes()
    assert redness(astronaut) < redness(half) < redness(first.picture)


def test_an_edit_that_does_not_show_says_so(again):
    [note] = again(EditOptions(smile=0.001)).notes
    assert "changed nothing" in note


def test_a_prompt_past_clips_limit_is_cut_with_a_note(again):
    notes = again(replace(LIPSTICK, prompt="red lipstick " + "1234567890" * 9)).notes
    assert any("77 tokens" in note for note in notes)


def test_any_language_is_taken_with_a_note(again):
    assert any("English" in note for note in again(replace(LIPSTICK, prompt="悲しい顔")).notes)


def test_a_stored_inversion_spares_the_fit_and_gives_the_same_picture(editor, astronaut, first):
    losses = set()
    stored = load(save(dict(first.inversion)))
    second = editor.edit(
        astronaut, LIPSTICK, inversion=stored, on_progress=lambda report: losses.update(report.losses())
    )
    assert "fit" not in losses
    assert second.picture.tobytes() == first.picture.tobytes()
    assert second.inversion.keys() == first.inversion.keys()


def test_descent_improves_on_the_encoders_guess_and_progress_rises(editor, astronaut):
    fractions, fits, previews = [], [], []

    def watch(report):
        fractions.append(report.fraction)
        fits.extend(loss for name, loss in report.losses().items() if name == "fit")
        if report.fraction == 0 or ("prompt" in report.losses() and len(previews) < 2):
            previews.append(report.preview(128))

    editor.edit(astronaut.crop((0, 0, 512, 256)), EditOptions(prompt="a beard", steps=2), on_progress=watch)
    assert fits[-1] < 0.9 * fits[0]
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert {(preview.size, preview.mode) for preview in previews} == {((128, 64), "RGB")}


def test_a_cancelled_edit_leaves_the_editor_sound(again, first):
    def cancel(report):
        if report.fraction > 0:
            raise CancelledError

    with pytest.raises(CancelledError):
        again(EditOptions(prompt="happy", method="optimise"), on_progress=cancel)
    assert again(LIPSTICK).picture.tobytes() == first.picture.tobytes()


def test_a_further_edit_keeps_the_earlier_one(astronaut, again, first):
    further = again(EditOptions(glasses=2), start=load(save(dict(first.state))))
    assert change(first.picture, further.before).max() <= 8
    assert redness(further.picture) > redness(astronaut) + 8
    assert change(astronaut, further.picture)[EYES].mean() > 4


def test_sadness_lifts_the_real_brows_through_later_edits_until_another_expression(editor, astronaut, again, first):
    def lift(result):
        return Path.of(section(result.state, "0")).after.pull[48:52, 56:72, 1].mean()

    sad = again(EditOptions(prompt="A really sad face"))
    stored = load(save(dict(sad.state)))
    with_lipstick = again(LIPSTICK, start=stored)
    assert lift(with_lipstick) == lift(sad) > 0.003
    assert with_lipstick.before.tobytes() == sad.picture.tobytes()
    assert lift(again(EditOptions(prompt="happy", method="direction"), start=stored)) == 0
    assert lift(again(EditOptions(smile=1), start=stored)) == 0
    assert lift(again(EditOptions(prompt="angry"), start=stored)) < 0
    assert again(EditOptions(prompt="sad", strength=0)).picture.tobytes() == astronaut.tobytes()
    outside = change(astronaut, sad.picture)
    outside[HEAD] = 0
    assert not outside.any()


def test_surprise_opens_the_mouth_through_later_edits_until_another_expression(editor, astronaut, again, first):
    def darkest(result):
        return np.quantile(np.asarray(result.picture.convert("L"))[144:158, 216:232], 0.2)

    surprised = again(EditOptions(prompt="A surprised face"))
    stored = load(save(dict(surprised.state)))
    with_glasses = again(EditOptions(glasses=2), start=stored)
    assert with_glasses.before.tobytes() == surprised.picture.tobytes()
    assert max(darkest(surprised), darkest(with_glasses)) < 60 < darkest(again(EditOptions(prompt="sad"), start=stored))
    shut, _, wide = editor.morph(astronaut, stored, inversion=first.inversion, frames=3, size=192)
    assert change(shut, wide).max() > 100
    outside = change(astronaut, surprised.picture)
    outside[HEAD] = 0
    assert not outside.any()


@pytest.mark.parametrize("options", [EditOptions(prompt="happy", guided=False, steps=3), EditOptions(gender=2)])
def test_the_tutorials_recipe_and_the_gender_slider_reach_the_photo(astronaut, again, options):
    assert change(astronaut, again(options).picture)[HEAD].mean() > 1


def test_a_beard_and_other_edits_leave_each_other_alone(editor, astronaut, again, first):
    bearded = again(EditOptions(prompt="a beard"))
    assert change(astronaut, bearded.picture)[CHIN].mean() > 20
    assert change(astronaut, bearded.picture)[TEETH].mean() < 2
    both = again(LIPSTICK, start=load(save(dict(bearded.state))))
    assert change(bearded.picture, both.picture)[CHIN].mean() < 4
    assert change(astronaut, both.picture)[TEETH].mean() < 4
    assert redness(both.picture) > redness(bearded.picture) + 8
    shaven, _, grown = editor.morph(astronaut, bearded.state, inversion=first.inversion, frames=3, size=192)
    assert change(shaven, grown).max() > 40


def test_curls_are_kept_through_a_later_edit_and_fade_in_with_the_video(editor, astronaut, again, first):
    curly = again(EditOptions(prompt="curly hair"))
    changed = change(astronaut, curly.picture)
    assert changed[HAIR].mean() > 10
    assert not any(changed[part].any() for part in (MOUTH, COLLAR))
    both = editor.edit(astronaut, LIPSTICK, inversion=curly.inversion, start=load(save(dict(curly.state))))
    assert change(curly.picture, both.picture)[HAIR].mean() < 1
    straight, half, whole = editor.morph(astronaut, curly.state, inversion=curly.inversion, frames=3, size=192)
    assert 0 < change(straight, half).sum() < change(straight, whole).sum()


def test_a_hat_is_not_dyed_with_the_hair(editor, astronaut, first):
    hatted = astronaut.copy()
    ImageDraw.Draw(hatted).chord((160, 5, 295, 135), 180, 360, fill=(25, 30, 45))
    dyed = editor.edit(hatted, EditOptions(prompt="purple hair", method="direction"), inversion=first.inversion)
    assert change(hatted, dyed.picture)[HAIR].mean() < 2
    assert change(hatted, dyed.picture)[80:105, 160:175].mean() > 5


def test_saved_steps_are_kept_for_the_video(again, first):
    saved = again(EditOptions(prompt="happy", steps=2, save_every=1))
    start, _, last = load(save(dict(saved.state)))["0.steps"]
    assert not torch.equal(start, last)
    assert "0.steps" not in first.state


def test_the_correction_brings_the_networks_guess_closer_to_a_real_photo(faces, editor, astronaut, first):
    encoder, frame = Encoder(faces.kit), Inversion(first.inversion).lookalike(0).frame
    with torch.no_grad():
        fit = Fit(faces.kit, encoder, editor._inverter.perception, astronaut, frame)
        read = encoder.read(as_batch(frame.crop(astronaut, 128), fit.guess.device)).coordinates
        assert fit.loss(fit.guess) < fit.loss(read) < fit.loss(0 * read)


def test_a_wish_for_a_hat_is_refused(again):
    with pytest.raises(EngineError, match="Hats cannot"):
        again(EditOptions(prompt="a smile and a red cap"))


def test_a_generated_faces_state_is_refused(faces, again):
    with pytest.raises(EngineError, match="not an edit of this photo"):
        again(LIPSTICK, start=faces.face(0))


def test_a_morph_leads_from_the_photo_to_the_edit(editor, astronaut, first):
    frames = list(editor.morph(astronaut, first.state, inversion=first.inversion, frames=3, size=192))
    assert [frame.size for frame in frames] == [(192, 192)] * 3
    assert 0 < change(frames[0], frames[1]).sum() < change(frames[0], frames[2]).sum()


def test_a_morph_to_another_face_begins_on_the_real_edited_face(faces, first):
    fractions, other = [], faces.face(0)
    stored = load(save(dict(first.state)))
    start, middle, end = melt(
        faces, stored, other, frames=3, size=256, on_progress=lambda r: fractions.append(r.fraction)
    )
    lookalike, drawn = faces.morph(stored, other, frames=2, size=256)
    real = as_picture(Inversion(first.inversion).lookalike(0).frame.crop(first.picture, 256))
    assert change(real, start).mean() < 3 < change(real, lookalike).mean() / 3
    assert change(drawn, end).mean() < 1
    assert min(change(middle, start).mean(), change(middle, end).mean()) > 10
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


def test_dye_takes_the_hair_alone_and_its_tracing_is_kept(editor, astronaut, again, first, monkeypatch):
    options = EditOptions(prompt="purple hair", method="direction")
    dyed = again(options)
    changed = change(astronaut, dyed.picture)
    assert changed[HAIR].mean() > 20
    assert max(changed[part].mean() for part in (EYES, MOUTH, COLLAR, WALL)) < 2
    assert dyed.inversion.keys() > first.inversion.keys()
    monkeypatch.delattr(sitters, "trace")
    second = editor.edit(astronaut, options, inversion=load(save(dict(dyed.inversion))))
    assert second.picture.tobytes() == dyed.picture.tobytes()


@pytest.mark.usefixtures("rough_fits")
def test_a_group_has_its_largest_face_edited_unless_another_is_asked_for(editor, astronaut):
    head = astronaut.crop((100, 0, 356, 256))
    group = Image.new("RGBA", (640, 384), (90, 120, 150, 200))
    group.paste(head, (0, 60))
    group.paste(head.resize((384, 384)), (256, 0))
    inversion = None
    for face, expected in ((None, [False, True]), (1, [True, False]), ("all", [True, True])):
        result = editor.edit(group, LIPSTICK, face=face, inversion=inversion)
        inversion, changed = result.inversion, change(group, result.picture)
        assert [changed[:, :256].any(), changed[:, 256:].any()] == expected
        assert any("2 faces" in note for note in result.notes) == (face is None)
        assert result.picture.getchannel("A") == group.getchannel("A")


@pytest.mark.usefixtures("rough_fits")
def test_dye_stops_at_a_neighbour_whose_hair_touches(editor, astronaut):
    pair = Image.new("RGB", (352, 256))
    pair.paste(astronaut.crop((104, 0, 280, 256)))
    pair.paste(ImageOps.mirror(pair.crop((0, 0, 176, 256))), (176, 0))
    changed = change(pair, editor.edit(pair, EditOptions(prompt="purple hair", method="direction"), face=1).picture)
    assert changed[30:55, 96:146].mean() > 20
    assert not changed[:, 196:].any()


@pytest.mark.usefixtures("rough_fits")
def test_a_face_at_the_edge_of_a_grey_photo_stays_grey(editor, astronaut):
    photo = astronaut.crop((178, 62, 400, 300)).convert("L").convert("RGB")
    picture = editor.edit(photo, replace(LIPSTICK, prompt="red lipstick and blond hair", beard=2)).picture
    assert change(photo, picture).max() > 8
    assert np.ptp(np.asarray(picture), axis=2).max() <= 2


@pytest.mark.parametrize("number", [93, 55, 63, 100])
def test_a_photo_that_shows_a_generated_child_is_refused_even_beside_an_adult(faces, editor, astronaut, number):
    generator = faces.kit.generator
    z = torch.randn(120, 512, generator=torch.Generator().manual_seed(5))[number, None]
    w = generator.to_w(z.to(generator.device.place)).cpu() - faces.kit.atlas.mean_latent
    styles = generator.to_styles((faces.kit.atlas.mean_latent + 0.8 * w).to(generator.device.place))
    photo = astronaut.copy()
    photo.paste(to_image(faces.kit.renderer.picture(plain_face(styles[0])), 128), (360, 300))
    with pytest.raises(EngineError, match="appears to show a child"):
        editor.edit(photo, LIPSTICK)
