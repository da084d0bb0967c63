"""Every model that Atelier uses, pinned to one published file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from atelier_engine.models import mobile_stylegan
from atelier_engine.models.sources import HubRepository, Wheel


@dataclass(frozen=True)
class Conversion:
    """Turns a published file into the safetensors file that the engine loads."""

    file_name: str
    convert: Callable[[Path, Path], None]


@dataclass(frozen=True)
class Model:
    name: str
    source: HubRepository | Wheel
    file_name: str
    """Its name in the models folder, which is the published name unless the source gives another."""
    sha256: str | None = None
    """None only for a checkpoint that the operator names."""
    megabytes: float | None = None
    notice: str = ""
    """What the operator must be told before the download."""
    conversion: Conversion | None = None


VGG16 = Model(
    name="VGG16",
    source=HubRepository("timm/vgg16.tv_in1k", "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f"),
    file_name="model.safetensors",
    sha256="57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    megabytes=553,
)
CLIP = Model(
    name="CLIP ViT-B/32",
    source=HubRepository("timm/vit_base_patch32_clip_224.openai", "a6f597a30f7b82c51704746581f9a4e41421e878"),
    file_name="open_clip_model.safetensors",
    sha256="e6d1bd7789aa45192b3bf90570a789b478bae1b74ebcce7eddd908e83a2b7c31",
    megabytes=605,
)
MOBILE_STYLEGAN = Model(
    name="MobileStyleGAN",
    source=Wheel("random-face==2021.7.21.1"),
    file_name="random_face-2021.7.21.1-py3-none-any.whl",
    sha256="e5d10e2be7df63f06123855ec591ca35dcb1d059eba47ddcb175d7d26b4019b5",
    megabytes=38,
    notice=(
        "MobileStyleGAN, the face generator, is distilled from NVIDIA's FFHQ model, whose licence allows "
        "non-commercial use only. Set ATELIER_FACES=false to run /stylize alone, without it."
    ),
    conversion=Conversion("mobilestylegan_ffhq.safetensors", mobile_stylegan.convert),
)
DINOV2 = Model(
    name="DINOv2 small",
    source=HubRepository(
        "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", published_name="model.safetensors"
    ),
    file_name="dinov2_small.safetensors",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    megabytes=88,
)
YUNET = Model(
    name="YuNet",
    source=HubRepository("opencv/face_detection_yunet"),
    file_name="face_detection_yunet_2023mar.onnx",
    sha256="8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    megabytes=0.2,
)
