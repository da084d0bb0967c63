from dataclasses import replace

import pytest
import torch

from atelier_engine.faces.library import Library
from atelier_engine.photos.encoder import Encoder
from atelier_engine.photos.frame import Frame
from atelier_engine.photos.maps import as_picture
from atelier_engine.photos.network import DRIFT_UNIT
from atelier_engine.training.degrade import displace
from atelier_engine.training.encoder import train_encoder


def test_taking_the_drift_out_of_a_frame_undoes_what_training_does():
    steps = torch.linspace(0, 1, 128)
    aligned = torch.stack([*torch.meshgrid(steps, steps, indexing="ij"), torch.zeros(128, 128)])[None]
    drift = torch.tensor([[1.5, -2.0, 1.0, 0.5]])
    photo = as_picture(displace(aligned, drift)[0].permute(1, 2, 0).numpy())
    stretch, turn, across, down = (DRIFT_UNIT * drift[0]).tolist()
    frame = Frame(64 + 64j, 64).without_drift(complex(1 + stretch, turn), complex(across, down))
    error = frame.crop(photo, 128) - aligned[0].permute(1, 2, 0).numpy()
    assert abs(error[32:96, 32:96]).max() < 0.01


@pytest.mark.models
def test_a_newly_trained_encoder_is_used_in_place_of_the_shipped_one(faces, tmp_path):
    kit = replace(faces.kit, library=Library(tmp_path, faces.kit.generator.name))
    pictures = torch.zeros(1, 3, 128, 128, device=kit.generator.device.place)
    shipped, reports = Encoder(kit).read(pictures).coordinates, []

    path = train_encoder(
        kit, minutes=0.02, on_progress=lambda report: reports.append((report.fraction, report.losses()))
    )

    assert path.is_relative_to(tmp_path)
    assert path.stat().st_size < 10_000_000
    assert reports[-1][0] == 1
    assert reports[-1][1]["latent"] > 0
    trained = Encoder(kit).read(pictures).coordinates
    assert trained.isfinite().all()
    assert not torch.allclose(trained, shipped)
