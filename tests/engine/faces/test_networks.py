"""The fast networks agree with plain ones."""

import pytest
import torch
import torch.nn.functional as F

from atelier_engine.device import Device
from atelier_engine.faces.clip import Clip
from atelier_engine.faces.mobile_stylegan import InverseHaar, MobileStyleGan
from atelier_engine.models.catalogue import CLIP, MOBILE_STYLEGAN
from benchmarks.yardstick.mobilestylegan import Generator

EXACT = Device.choose("cpu", "float32")


def test_the_haar_transform_has_the_right_gradient():
    bands = torch.randn(2, 8, 3, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    assert torch.autograd.gradcheck(InverseHaar.apply, bands.requires_grad_())


@pytest.mark.models
def test_the_generator_matches_the_reference(model_store):
    reference = Generator(model_store.published_path(MOBILE_STYLEGAN))
    generator = MobileStyleGan(model_store.path(MOBILE_STYLEGAN), EXACT)
    z = torch.randn(1, 512, generator=torch.Generator().manual_seed(0))
    picture = generator.synthesise(generator.to_styles(generator.to_w(z)))
    torch.testing.assert_close(picture, reference(reference.to_w(z)), atol=2e-3, rtol=0)


@pytest.mark.models
def test_clip_matches_open_clip(model_store):
    open_clip = pytest.importorskip("open_clip")
    reference = open_clip.create_model("ViT-B-32-quickgelu", pretrained=str(model_store.path(CLIP)))
    clip = Clip(model_store.path(CLIP), EXACT)
    texts = ["A really sad face", "un visage très fâché 😠", "word " * 100]
    pictures = F.interpolate(torch.rand(2, 3, 8, 8, generator=torch.Generator().manual_seed(0)), 224)
    mean, deviation = torch.tensor([open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD])[:, :, None, None]
    with torch.no_grad():
        read = reference.encode_text(open_clip.tokenize(texts), normalize=True)
        seen = reference.encode_image((pictures - mean) / deviation, normalize=True)
    torch.testing.assert_close(clip.read(texts), read, atol=1e-4, rtol=0)
    torch.testing.assert_close(clip.see(pictures * 2 - 1), seen, atol=1e-4, rtol=0)


@pytest.mark.gpu
@pytest.mark.models
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_replayed_kernels_give_the_same_embedding_and_gradient(model_store):
    clip = Clip(model_store.path(CLIP), Device.choose("cuda"))
    for _ in range(2):
        picture = torch.rand(1, 3, 240, 240, device="cuda", requires_grad=True)
        plain, replayed = clip.see(picture)[0], clip.see_one(picture)
        torch.testing.assert_close(replayed, plain)
        torch.testing.assert_close(*(torch.autograd.grad(seen[0], picture) for seen in (replayed, plain)))
