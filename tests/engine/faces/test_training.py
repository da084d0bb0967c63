from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

from atelier_engine.errors import EngineError, ModelError
from atelier_engine.faces.editor import FaceEditor
from atelier_engine.faces.library import SHIPPED
from atelier_engine.faces.options import DrawOptions, EditOptions
from atelier_engine.training import mapper
from atelier_engine.training.direction import train_direction
from atelier_engine.training.tables import train_tables
from tests.support.faces import difference, leaning
from tests.support.stylegan2 import random_checkpoint


def stop_after(fraction):
    def stop(progress):
        if progress.fraction > fraction:
            raise KeyboardInterrupt

    return stop


def test_what_ships_is_under_15_megabytes():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.rglob("*.safetensors")) < 15e6


@pytest.mark.models
def test_a_running_editor_finds_a_new_direction(editor):
    train_direction(editor.kit, "Curls", "curly hair", "straight hair")
    less, more = (editor.edit(EditOptions(direction="curls", amount=amount, seed=104)).picture for amount in (-2, 2))
    assert (
        leaning(editor, more, "curly hair", "straight hair") > 0 > leaning(editor, less, "curly hair", "straight hair")
    )


@pytest.mark.models
@pytest.mark.parametrize(
    "words", [("Age", "old", "young"), ("same", "red hair", "Red  hair"), ("half", "red hair", "")]
)
def test_a_direction_needs_its_own_name_and_two_phrases(editor, words):
    with pytest.raises(EngineError, match="Give"):
        train_direction(editor.kit, *words)


@pytest.mark.models
def test_a_stopped_mapper_resumes_to_the_same_weights_and_is_then_used(editor, monkeypatch):
    monkeypatch.setattr(mapper, "SAVE_EVERY", 2)
    with pytest.raises(KeyboardInterrupt):
        mapper.train_mapper(editor.kit, "worried", steps=6, on_progress=stop_after(0.4))
    options = EditOptions(prompt="Make her look worried", method="mapper")
    with pytest.raises(EngineError, match="No mapper"):
        editor.edit(options)

    reports = []
    (path,) = mapper.train_mapper(editor.kit, "worried", steps=6, on_progress=reports.append)
    assert len(reports) == 4
    resumed = {name: tensor.clone() for name, tensor in load_file(path).items()}
    mapper.train_mapper(editor.kit, "worried", steps=6)
    torch.testing.assert_close(resumed, load_file(path), atol=0.02, rtol=0)

    mapped = editor.edit(options).picture
    assert editor.edit(replace(options, method="auto")).picture == mapped
    direct = editor.edit(replace(options, method="direction", disentanglement=0)).picture
    assert leaning(editor, mapped, "a worried face", "a calm face") > leaning(
        editor, direct, "a worried face", "a calm face"
    )


@pytest.mark.models
def test_every_method_runs_on_stylegan2_once_its_tables_are_built(own_models, device, tmp_path):
    checkpoint = str(tmp_path / "random.pt")
    random_checkpoint(checkpoint, size=256)
    with pytest.raises(ModelError, match="atelier train tables"):
        FaceEditor(own_models, device, checkpoint)

    with pytest.raises(KeyboardInterrupt):
        train_tables(own_models, device, checkpoint, faces=64, on_progress=stop_after(0.3))
    reports = []
    train_tables(own_models, device, checkpoint, faces=64, on_progress=reports.append)
    assert reports[0].fraction >= 0.2  # the draft head was kept

    editor = FaceEditor(own_models, device, checkpoint)
    assert editor.STATE_VERSION.startswith("stylegan2-")
    mapper.train_mapper(editor.kit, "sad", steps=2)
    sad = EditOptions(prompt="sad", region="picture", steps=2)
    for result in (
        editor.edit(sad),
        editor.edit(replace(sad, guided=False)),
        editor.edit(replace(sad, method="direction")),
        editor.edit(EditOptions(prompt="sad", method="mapper")),
        editor.edit(EditOptions(age=1, turn=1)),
        editor.draw(DrawOptions(prompt="sad")),
    ):
        assert result.picture.size == (256, 256)
        assert difference(result.before, result.picture) > 0
