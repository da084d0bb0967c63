from dataclasses import replace

import pytest
import torch

from atelier_engine.errors import ModelError
from atelier_engine.faces.kit import Kit
from atelier_engine.faces.library import Library
from atelier_engine.faces.regions import Part
from atelier_engine.models.catalogue import CLIP, DINOV2
from atelier_engine.models.store import ModelStore
from atelier_engine.photos.dino import PATCH, Dino
from atelier_engine.photos.encoder import ENCODER, Encoder
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.maps import as_picture
from atelier_engine.photos.network import DRIFT_UNIT
from atelier_engine.photos.segmenter import GRID, Segment, Segmenter
from atelier_engine.training.degrade import Degrader, displace, drifted_places
from atelier_engine.training.encoder import UNFINISHED, train_encoder
from atelier_engine.training.segmenter import train_segmenter
from atelier_engine.training.tables import FEWEST_FACES, train_tables
from tests.support.stylegan2 import random_checkpoint


def test_taking_the_drift_out_of_a_frame_undoes_what_training_does():
    steps = torch.linspace(0, 1, 128)
    aligned = torch.stack([*torch.meshgrid(steps, steps, indexing="ij"), torch.zeros(128, 128)])[None]
    drift = torch.tensor([[1.5, -2.0, 1.0, 0.5]])
    photo = as_picture(displace(aligned, drifted_places(drift))[0].permute(1, 2, 0).numpy())
    stretch, turn, across, down = (DRIFT_UNIT * drift[0]).tolist()
    frame = Frame(64 + 64j, 64).without_drift(complex(1 + stretch, turn), complex(across, down))
    error = frame.crop(photo, 128) - aligned[0].permute(1, 2, 0).numpy()
    assert abs(error[32:96, 32:96]).max() < 0.01


def test_a_face_s_parts_move_with_its_degraded_picture():
    torch.manual_seed(0)
    parts = torch.zeros(16, 4, 64, 64)
    parts[:, Part.FACE, 20:44, 20:44] = 1
    white = torch.nn.functional.interpolate(parts[:, [Part.FACE] * 3], 128)
    degraded = Degrader(torch.device("cpu"), 16, aligned=4)(2 * white - 1, parts)

    assert degraded.drift.any(1).tolist() == [False] * 4 + [True] * 12
    bright = torch.nn.functional.avg_pool2d(degraded.scenes.mean(1), 2) > -0.3
    moved, unmoved = ((maps[:, Part.FACE] > 0.5) != bright for maps in (displace(parts, degraded.places), parts))
    assert moved.sum((1, 2)).median() < unmoved.sum((1, 2)).median() / 4


@pytest.mark.models
def test_a_newly_trained_encoder_is_used_in_place_of_the_shipped_one(faces, model_store, tmp_path):
    kit = replace(faces.kit, library=Library(tmp_path, faces.kit.generator.name))
    pictures = torch.zeros(1, 3, 128, 128, device=kit.generator.device.place)
    shipped, reports = Encoder(kit).read(pictures).coordinates, []

    path = train_encoder(
        kit, model_store, minutes=0.02, on_progress=lambda report: reports.append((report.fraction, report.losses()))
    )

    assert path.is_relative_to(tmp_path)
    assert path.stat().st_size < 10_000_000
    assert reports[-1][0] == 1
    assert any(losses.get("latent", 0) > 0 for _, losses in reports)
    trained = Encoder(kit).read(pictures).coordinates
    assert trained.isfinite().all()
    assert all(part.isfinite().all() and part.any() for part in Encoder(kit).correction)
    assert not torch.allclose(trained, shipped)


@pytest.mark.models
def test_a_segmenter_trained_on_generated_faces_finds_real_hair(faces, model_store, device, astronaut, tmp_path):
    kit = replace(faces.kit, library=Library(tmp_path, faces.kit.generator.name))
    dino, pixels = Dino(model_store.path(DINOV2), device), Frame(224 + 170j, 170).crop(astronaut, PATCH * GRID)
    shipped, _ = Segmenter(dino, kit.library).read(pixels)
    train_segmenter(kit, model_store, faces=8)
    trained, _ = Segmenter(dino, kit.library).read(pixels)
    assert (trained != shipped).any()
    for scores in (shipped, trained):
        found = [scores[place].argmax() for place in ((6, 24), (18, 24), (8, 40))]
        assert found == [Segment.HAIR, Segment.BODY, Segment.BACKGROUND]


@pytest.mark.models
def test_a_stopped_run_on_stylegan2_goes_on_where_it_was(model_store, device, tmp_path, monkeypatch):
    monkeypatch.setattr("atelier_engine.training.encoder.SURVEY_SHARE", 0)
    own_models, checkpoint = ModelStore(tmp_path), str(tmp_path / "random.pt")
    (tmp_path / CLIP.file_name).symlink_to(model_store.path(CLIP).resolve())
    random_checkpoint(checkpoint, size=256)
    train_tables(own_models, device, checkpoint, faces=FEWEST_FACES)
    kit = Kit.load(own_models, device, checkpoint)

    def stop_after_a_step(report):
        if report.losses():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_encoder(kit, model_store, minutes=60, on_progress=stop_after_a_step)
    with pytest.raises(ModelError, match="atelier train encoder"):
        Encoder(kit)
    stopped = kit.library.load(UNFINISHED)
    kit.library.save(UNFINISHED, stopped | {"seconds": torch.tensor(3600.0)})

    reports = []
    train_encoder(kit, model_store, minutes=60, on_progress=reports.append)

    assert {report.fraction for report in reports} == {1}
    assert kit.library.load(UNFINISHED) is None
    finished = kit.library.load(ENCODER)
    for name in ("space.projection", "network.stem.0.matrix"):
        torch.testing.assert_close(finished[name], stopped[name], atol=0.001, rtol=0)
    encoder = Encoder(kit)
    guess = encoder.read(torch.zeros(1, 3, 128, 128, device=device.place)).coordinates
    assert kit.generator.synthesise(encoder.space.styles(guess)).isfinite().all()
