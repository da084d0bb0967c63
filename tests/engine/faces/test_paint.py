import colorsys

import numpy as np
import pytest
import torch.nn.functional as F

from atelier_engine.faces.colours import tints
from atelier_engine.faces.language import read_prompt
from atelier_engine.faces.mend import mend
from atelier_engine.faces.options import EditOptions
from atelier_engine.faces.regions import Region
from tests.support.faces import difference, leaning

pytestmark = pytest.mark.models

FOREHEAD, NOSE = (420, 300, 600, 380), (470, 540, 560, 630)


def hue_and_saturation(editor, result, region):
    """Of the mean colour at the heart of a region, in degrees and from 0 to 1."""
    mask = editor.kit.renderer.masks(result.state["after"].to(editor.kit.generator.device.place), [region])
    heart = F.interpolate(mask, 1024, mode="bilinear")[0, 0].cpu().numpy() > 0.7
    hue, saturation, _ = colorsys.rgb_to_hsv(*np.asarray(result.picture)[heart].mean(0))
    return 360 * hue, saturation


@pytest.mark.parametrize(
    ("prompt", "region", "hue"),
    [("blue eyes", Region.IRISES, 213), ("green lipstick", Region.LIPS, 112), ("purple hair", Region.HAIR, 280)],
)
def test_a_named_colour_comes_out_true_and_stays_in_its_place(editor, prompt, region, hue):
    result = editor.edit(EditOptions(prompt=prompt, seed=310, method="direction"))
    seen, saturation = hue_and_saturation(editor, result, region)
    assert seen == pytest.approx(hue, abs=25)
    assert saturation > 0.2
    assert max(difference(result.before, result.picture, box) for box in (FOREHEAD, NOSE)) < 3


def test_grey_hair_is_not_blue(editor):
    result = editor.edit(EditOptions(prompt="grey hair", seed=310, method="direction"))
    assert hue_and_saturation(editor, result, Region.HAIR)[1] < 0.1


def test_a_hats_colour_is_not_the_hairs(editor):
    hat, hair = (editor.edit(EditOptions(prompt=f"blue {thing}", method="direction")) for thing in ("hat", "hair"))
    assert hair.state["after"][-1].any()
    assert not hat.state["after"][-1].any()


def test_an_expression_keeps_the_lips_colour_and_brings_no_glasses(editor):
    result = editor.edit(EditOptions(prompt="surprised", seed=208))
    place = editor.kit.generator.device.place
    before, after = (
        tints(editor.kit.renderer.look(result.state[side].to(place), [Region.LIPS]).colours)
        for side in ("before", "after")
    )
    assert (after - before).norm() < 0.03
    texts = "a person wearing glasses", "a person"
    assert leaning(editor, result.picture, *texts) < leaning(editor, result.before, *texts) + 0.015


def test_sunglasses_stay_on_in_old_age(editor):
    face = editor.face(9403)["after"].to(editor.kit.generator.device.place)
    assert not mend(editor.kit, read_prompt("old"), face, face)[Region.EYES].any()


def test_paint_is_replaced_and_comes_off(editor):
    def edit(prompt, start=None):
        return editor.edit(EditOptions(prompt=prompt, seed=309, method="direction"), start=start and start.state)

    black, mouth = edit("black lipstick"), (380, 690, 650, 830)
    assert difference(black.before, black.picture, mouth) > 15
    assert difference(edit("red lipstick", black).picture, edit("red lipstick").picture, mouth) < 1
    assert difference(edit("no lipstick", black).picture, black.before, mouth) < 5
