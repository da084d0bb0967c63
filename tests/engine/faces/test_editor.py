from dataclasses import replace

import numpy as np
import pytest
import torch

from atelier_engine.errors import EngineError
from atelier_engine.faces.options import SLIDERS, DrawOptions, EditOptions
from atelier_engine.faces.regions import Part
from tests.support.faces import difference, leaning

pytestmark = pytest.mark.models

SIDES = "before", "after"
CORNER, CHEEKS, CROWN, MOUTH = (0, 0, 96, 96), (400, 540, 620, 640), (400, 60, 620, 160), (420, 700, 600, 800)


@pytest.fixture(scope="module")
def sad(editor):
    reports = []
    return editor.edit(
        EditOptions(prompt="A really sad face", seed=104, method="optimise"), on_progress=reports.append
    ), reports


def test_a_sad_face_looks_sad_and_keeps_its_surroundings(editor, sad):
    result, _ = sad
    assert result.picture.size == result.before.size == (1024, 1024)
    assert leaning(editor, result.before, "a sad face", "a happy face") < 0
    assert leaning(editor, result.picture, "a sad face", "a happy face") > 0
    assert difference(result.before, result.picture, MOUTH) > 10
    assert difference(result.before, result.picture, CORNER) < 1.5
    assert result.notes == ()


def test_progress_rises_with_losses_and_previews(sad):
    result, reports = sad
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(set(fractions))
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert reports[-2].losses()["prompt"] < reports[1].losses()["prompt"]
    assert difference(reports[-2].preview(128), result.picture.reduce(8)) < 6


def test_the_seed_alone_fixes_the_face(editor, sad):
    assert editor.edit(EditOptions(smile=1, seed=104)).before == sad[0].before
    assert not torch.equal(editor.face(104)["after"], editor.face(2**63 - 1)["after"])


def test_seeds_give_adults(editor):
    pictures = [next(editor.morph(editor.face(seed), frames=1, size=224)) for seed in range(12)]
    assert all(leaning(editor, picture, "a 35 year old person", "a 6 year old child") > 0 for picture in pictures)


def test_strength_scales_the_edit_from_nothing(editor):
    options = EditOptions(prompt="a beard", method="direction", seed=103)
    none, half, whole = (editor.edit(replace(options, strength=strength)) for strength in (0, 0.5, 1))
    assert none.picture == none.before
    assert 0 < difference(half.before, half.picture) < difference(whole.before, whole.picture)


def test_a_hair_edit_leaves_the_face_alone(editor):
    result = editor.edit(EditOptions(prompt="blond hair", method="direction", seed=101))
    assert difference(result.before, result.picture, CROWN) > 40
    assert difference(result.before, result.picture, CHEEKS) < 2


def test_an_edit_goes_on_from_an_earlier_one_and_can_take_it_back(editor):
    first = editor.edit(EditOptions(prompt="glasses and blond hair", method="direction", seed=104))
    second = editor.edit(EditOptions(prompt="no glasses", method="direction"), start=first.state)
    assert second.before == first.picture
    texts = "a person wearing glasses", "a person"
    assert leaning(editor, first.picture, *texts) > leaning(editor, second.picture, *texts) + 0.02
    assert difference(second.before, second.picture, CROWN) < 2


def test_disentanglement_sets_the_share_of_untouched_channels(editor):
    state = editor.edit(EditOptions(prompt="angry", method="direction", disentanglement=0.9)).state
    assert (state["after"] != state["before"]).any(0).float().mean().item() == pytest.approx(0.1, abs=0.01)


def test_a_neutral_text_changes_the_direction(editor):
    options = EditOptions(prompt="surprised", method="direction")
    assert (
        difference(editor.edit(options).picture, editor.edit(replace(options, neutral="an angry face")).picture) > 0.3
    )


@pytest.mark.parametrize(
    ("slider", "more", "less"),
    [
        ("age", "an old person", "a young person"),
        ("smile", "a smiling face", "a serious face"),
        ("gender", "a man", "a woman"),
        ("glasses", "a person wearing glasses", "a person"),
        ("beard", "a bearded face", "a clean-shaven face"),
    ],
)
def test_sliders_move_their_attribute(editor, slider, more, less):
    low, high = (editor.edit(EditOptions(seed=107, **{slider: amount})).picture for amount in (-2, 2))
    assert leaning(editor, high, more, less) > leaning(editor, low, more, less) + 0.02


def test_turn_moves_the_nose_to_the_right(editor, model_store, yunet):
    from atelier_engine.faces.detect import FaceDetector

    noses = [
        FaceDetector(model_store).detect(editor.edit(EditOptions(seed=103, turn=turn)).picture)[0].landmarks[2][0]
        for turn in (-1.5, 1.5)
    ]
    assert noses[1] > noses[0] + 40


def test_the_tutorials_recipe_saves_its_steps_for_a_video(editor):
    options = EditOptions(prompt="A really sad face", guided=False, steps=4, save_every=1, ramp_up=0)
    result = editor.edit(options)
    steps = result.state["steps"]
    assert len(steps) == 4
    assert not steps[:, 1:].any()  # nothing is confined to a region
    frames = list(editor.morph(result.state, frames=3, size=1024))
    assert difference(frames[0], result.before) < 0.1
    assert difference(frames[-1], result.picture) < 0.1
    assert difference(frames[0], frames[1]) > 1


def test_a_morph_leads_from_one_finished_face_to_another(editor, sad):
    frames = list(editor.morph(sad[0].state, editor.face(5), frames=3, size=128))
    assert difference(frames[0], sad[0].picture.reduce(8)) < 3
    assert difference(frames[-1], next(editor.morph(editor.face(5), frames=1, size=128))) < 0.5
    assert min(difference(frames[1], frames[0]), difference(frames[1], frames[2])) > 10


def test_a_drawn_face_fits_its_words_and_can_be_edited(editor):
    result = editor.draw(DrawOptions(prompt="an old sailor with a white beard", seed=1))
    assert leaning(editor, result.picture, "an old man with a white beard", "a clean-shaven man") > 0.02
    assert editor.edit(EditOptions(smile=1), start=result.state).before == result.picture


@pytest.mark.parametrize(
    ("options", "note"),
    [
        (EditOptions(prompt="smile " + "1234567890" * 9, method="direction"), "77 tokens"),
        (EditOptions(prompt="ein trauriges Gesicht mit Bärtchen", method="direction"), "English"),
        (EditOptions(smile=0.01), "changed nothing"),
    ],
)
def test_what_may_surprise_is_said(editor, options, note):
    assert any(note in sentence for sentence in editor.edit(options).notes)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (EditOptions(prompt="a face"), "Say what to change"),
        (EditOptions(direction="../tables"), "No direction is called"),
        (EditOptions(prompt="a halo", method="mapper"), "No mapper is trained"),
        (EditOptions(**dict.fromkeys(SLIDERS, np.inf)), "broke the picture"),
    ],
)
def test_refusals_name_their_cause(editor, options, cause):
    with pytest.raises(EngineError, match=cause):
        editor.edit(options)


def test_another_generators_state_is_refused(editor):
    with pytest.raises(EngineError, match="another face generator"):
        editor.edit(EditOptions(smile=1), start={"after": editor.face(1)["after"], "made by other-1": torch.zeros(1)})


def test_cancelling_stops_within_a_step_and_leaves_the_editor_sound(editor, sad):
    reports = []

    def cancel(progress):
        reports.append(progress)
        if len(reports) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        editor.edit(EditOptions(prompt="sad", steps=1000), on_progress=cancel)
    assert len(reports) == 3
    assert torch.is_grad_enabled()
    assert editor.edit(EditOptions(smile=1, seed=104)).before == sad[0].before


def test_a_dye_keeps_the_cut(editor):
    state = editor.edit(EditOptions(prompt="blond hair", method="direction", seed=101)).state
    before, after = (editor.kit.renderer.parts(state[key].to(editor.kit.generator.device.place)) for key in SIDES)
    assert (before.argmax(1) != after.argmax(1)).float().mean() < 0.04


def test_long_hair_comes_off_to_its_ends_and_leaves_the_background(editor):
    result = editor.edit(EditOptions(prompt="bald", method="direction", seed=211))
    place = editor.kit.generator.device.place
    before, after = (editor.kit.renderer.parts(result.state[key].to(place))[0, Part.HAIR, 44:].mean() for key in SIDES)
    assert before > 0.25
    assert after < 0.03
    assert difference(result.before, result.picture, CORNER) < 1.5


@pytest.mark.parametrize("seed", [202, 211, 215])
def test_glasses_are_clear(editor, seed):
    picture = editor.edit(EditOptions(prompt="glasses", method="direction", seed=seed)).picture
    assert leaning(editor, picture, "a person wearing glasses", "a person") > 0
    assert leaning(editor, picture, "a person wearing clear eyeglasses", "a person wearing dark sunglasses") > 0


def test_removing_what_is_not_there_is_reported(editor):
    (note,) = editor.edit(EditOptions(prompt="no glasses", method="direction", seed=204)).notes
    assert "changed nothing" in note
