"""Whole stylisations of small pictures on the real model."""

import gc
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from PIL import Image
from skimage import data

from atelier_engine.errors import EngineError
from atelier_engine.style import stylizer as stylizer_module
from atelier_engine.style.options import StylizeOptions
from atelier_engine.style.stylizer import Style
from atelier_engine.style.vgg import Vgg
from atelier_engine.style.workspace import Workspace
from tests.support.paintings import difference, photo, pixels, stripes

pytestmark = pytest.mark.models

STARS = [Style(Image.open(Path(__file__).parents[3] / "core/atelier_core/swatches/starry-night.jpg"))]
RED_STRIPES = stripes(colours=((200, 20, 20), (60, 0, 0)))


@pytest.fixture(scope="module")
def run(stylizer):
    def run(content=None, styles=None, *, mask=None, start=None, on_progress=lambda progress: None, **options):
        options = StylizeOptions(**{"size": 96, "steps": 8, **options})
        styles = [Style(stripes())] if styles is None else styles
        return stylizer.stylize(content or photo(), styles, options, mask=mask, start=start, on_progress=on_progress)

    return run


@pytest.fixture(scope="module")
def usual(run):
    return run()


@pytest.fixture
def passes(monkeypatch):
    """The height and width of everything that goes through the network."""
    seen, forward = [], Vgg.forward

    def watched(self, picture, *rest):
        seen.append(tuple(picture.shape[1:]))
        return forward(self, picture, *rest)

    monkeypatch.setattr(Vgg, "forward", watched)
    return seen


def grain(picture, axis=1):
    return np.abs(np.diff(pixels(picture.convert("L")), axis=axis)).mean()


def mean_colour(picture):
    return pixels(picture).mean((0, 1))


def likeness(first, second):
    return np.corrcoef(*(pixels(picture.convert("L")).ravel() for picture in (first, second)))[0, 1]


@pytest.mark.parametrize(("loss", "optimiser"), [("wasserstein", "lbfgs"), ("gram", "lbfgs"), ("wasserstein", "adam")])
def test_the_result_has_the_paintings_strokes_and_colours_and_the_photos_shapes(run, loss, optimiser):
    result = run(loss=loss, optimiser=optimiser, steps=16)
    assert result.picture.size == result.before.size == (96, 64)
    assert grain(result.picture, axis=1) > 1.5 * grain(result.picture, axis=0)  # upright strokes
    assert np.abs(mean_colour(result.picture) - mean_colour(stripes())).max() < 15
    assert likeness(result.picture.reduce(8), photo().reduce(8)) > 0.3


def test_the_classic_single_scale_recipe(run, passes):
    losses = []
    layers = "relu1_1, relu2_1, relu3_1, relu4_1, relu5_3"
    recipe = {"scales": 1, "loss": "gram", "style_layers": layers, "content_layers": "relu4_2", "start_from": "photo"}
    run(size=160, on_progress=lambda progress: losses.append(progress.losses()["style"]), **recipe)
    assert {max(shape) for shape in passes} == {160}
    assert len(losses) == 8
    assert losses[-1] < 0.7 * losses[0]


def test_without_content_the_photo_plays_no_part(run):
    texture = {"content_weight": 0, "start_from": "noise", "steps": 2, "size": 160}
    assert difference(run(**texture).picture, run(photo().rotate(180), **texture).picture) == 0


def test_loss_weights_shift_the_balance(run, usual):
    for options in ({"content_weight": 30}, {"style_weight": 0.03}):
        assert likeness(run(**options).picture, photo()) > likeness(usual.picture, photo()) + 0.1


def test_strength_zero_gives_back_the_photo(run):
    assert run(strength=0, size=None).picture.tobytes() == photo().tobytes()
    assert run(strength=0, size=192).picture.size == (192, 128)


def test_more_strength_moves_further_from_the_photo(run):
    *pictures, wildest = (run(styles=STARS, strength=strength, steps=24).picture for strength in (0.02, 0.3, 0.6, 1, 2))
    changes = [difference(picture, photo()) for picture in pictures]
    assert changes[0] < 3
    assert changes == sorted(changes)
    # Past 1 the colours are the painting's already, and it is the shapes that go.
    assert likeness(wildest, photo()) < likeness(pictures[-1], photo()) - 0.03


def test_one_strength_looks_alike_at_every_size(run):
    small, large = (run(photo((384, 128)), size=size, steps=None, quality="draft").picture for size in (192, 384))
    assert likeness(large.reduce(2), small) > 0.7
    assert grain(large.reduce(2)) == pytest.approx(grain(small), rel=0.3)


def test_one_strength_looks_alike_for_a_pale_and_a_bold_painting(run):
    bold = STARS[0].picture
    pale = Image.blend(bold, Image.new("RGB", bold.size, "grey"), 0.65)
    first, second = (likeness(run(styles=[Style(each)], steps=24).picture, photo()) for each in (pale, bold))
    assert first == pytest.approx(second, abs=0.06)


def test_a_new_size_starts_with_the_paintings_own_strokes(run):
    flat = Image.new("RGB", (128, 64), (125, 125, 100))
    result = run(flat, [Style(stripes((256, 256), period=3.3))], size=256, steps=1, start=flat).picture
    assert grain(result, axis=1) > max(20, 2 * grain(result, axis=0))


def test_a_seed_repeats_and_another_differs(run, usual):
    assert difference(run().picture, usual.picture) == 0
    assert difference(run(seed=2**63 - 1).picture, usual.picture) > 3


def test_a_larger_brush_makes_wider_strokes(run):
    def stroke_width(picture):
        spectrum = np.abs(np.fft.rfft(pixels(picture.convert("L")), axis=1)).mean(0)
        return 96 / (5 + spectrum[5:].argmax())

    usual, large = (stroke_width(run(brush_size=size, steps=20).picture) for size in (1, 2))
    assert large == pytest.approx(2 * usual, rel=0.25)


def test_smoothness_calms_the_paint(run, usual):
    assert grain(run(smoothness=10).picture) < 0.9 * grain(usual.picture)


def test_keep_colours_takes_the_strokes_and_leaves_the_palette(run):
    result = run(keep_colours=True, steps=16)
    assert np.abs(pixels(result.picture.convert("YCbCr")) - pixels(photo().convert("YCbCr")))[..., 1:].mean() < 1
    assert np.abs(mean_colour(result.picture) - mean_colour(photo())).max() < 10
    assert grain(result.picture, axis=1) > 1.3 * grain(result.picture, axis=0)
    assert result.style_states == ({},)


def test_styles_blend_by_weight(run, usual):
    blended = run(styles=[Style(stripes(), 1), Style(RED_STRIPES, 3)]).picture
    assert np.abs(mean_colour(blended) - (mean_colour(stripes()) + 3 * mean_colour(RED_STRIPES)) / 4).max() < 15
    assert difference(run(styles=[Style(stripes(), 5), Style(RED_STRIPES, 0)]).picture, usual.picture) == 0
    huge = [Style(stripes(), 2.0**1022), Style(RED_STRIPES, 3 * 2.0**1022)]  # their sum overflows
    assert difference(run(styles=huge).picture, blended) == 0


def half_transparent(picture, hidden):
    """The right half is transparent, over the colour `hidden`."""
    picture = picture.convert("RGBA")
    picture.paste((*hidden, 0), (picture.width // 2, 0, *picture.size))
    return picture


def test_a_cut_out_keeps_its_transparency_and_hidden_pixels_play_no_part(run):
    previews = []
    first = run(half_transparent(photo(), (0, 255, 0)), on_progress=lambda at: previews.append(at.preview(48))).picture
    assert first.getchannel("A").tobytes() == half_transparent(photo(), (0, 0, 0)).getchannel("A").tobytes()
    assert difference(first, run(half_transparent(photo(), (255, 0, 0))).picture) == 0
    assert previews[-1].getpixel((40, 16)) == (255, 255, 255)


def test_the_transparent_part_of_a_painting_is_not_taken_as_style(run, usual):
    result = run(styles=[Style(half_transparent(stripes(), (0, 255, 0)))]).picture
    assert np.abs(mean_colour(result) - mean_colour(usual.picture)).max() < 8
    # Had the empty half counted, half of the result would be flat.
    assert grain(result) == pytest.approx(grain(usual.picture), rel=0.15)


def test_a_mask_says_where_the_style_goes(run):
    mask = Image.new("RGB", (200, 200))
    mask.paste("white", (0, 0, 100, 200))
    change = np.abs(pixels(run(mask=mask).picture) - pixels(photo()))
    assert change[:, :44].mean() > 20
    assert change[:, 52:].max() == 0


def test_protection_keeps_a_face_and_not_the_rest(run, yunet):
    portrait = Image.fromarray(data.astronaut()).crop((100, 20, 356, 276)).resize((128, 128))
    plain, kept = (run(portrait, STARS, size=128, steps=40, strength=2, protect_faces=on) for on in (False, True))
    face, rest = (44, 32, 82, 76), (0, 96, 128, 128)
    assert likeness(kept.picture.crop(face), portrait.crop(face)) > 0.85
    assert likeness(plain.picture.crop(face), portrait.crop(face)) < 0.8
    assert grain(kept.picture.crop(rest)) > 0.8 * grain(plain.picture.crop(rest))
    assert kept.notes == ()


def test_protection_says_when_there_is_no_face(run, yunet):
    assert run(RED_STRIPES, steps=1, protect_faces=True).notes == ("No face was found to protect.",)


def test_only_protection_needs_opencv():
    script = "import sys, atelier_engine.style.stylizer; sys.exit('cv2' in sys.modules or 'torchvision' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("mode", ["L", "LA", "P", "CMYK"])
def test_other_modes_are_painted_as_rgb(run, mode):
    result = run(photo().convert(mode), [Style(stripes().convert(mode))], steps=1).picture
    assert (result.mode, result.size) == ("RGB", (96, 64))


@pytest.mark.parametrize(
    ("size", "painting", "long_side", "expected"),
    [((16, 256), (256, 16), 64, (4, 64)), ((16, 16), (16, 16), 64, (64, 64)), ((256, 16), (16, 256), 512, (512, 32))],
)
def test_tiny_and_narrow_pictures_work(run, size, painting, long_side, expected):
    result = run(photo(size), [Style(stripes(painting))], size=long_side, steps=3, brush_size=0.25).picture
    assert result.size == expected
    assert pixels(result).std() > 10


def test_a_flat_photo_still_gets_strokes(run):
    assert grain(run(Image.new("RGB", (96, 64)), steps=16).picture) > 5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"styles": []}, "at least one style"),
        ({"styles": [Style(stripes(), np.inf)]}, "infinite weight"),
        ({"styles": [Style(Image.new("RGBA", (64, 64)))]}, "wholly transparent"),
        ({"styles": [Style(Image.new("RGB", (64, 64), "grey"))]}, "one flat colour"),
        ({"mask": Image.new("L", (8, 8))}, "nothing to paint"),
    ],
)
def test_refusals_name_the_cause(run, arguments, cause):
    with pytest.raises(EngineError, match=cause):
        run(**arguments)


def test_a_non_finite_picture_is_never_returned(run, monkeypatch):
    backward = Vgg.backward
    monkeypatch.setattr(Vgg, "backward", lambda *arguments: backward(*arguments) * torch.nan)
    with pytest.raises(EngineError, match="fell apart"):
        run(steps=3)


def test_a_saved_state_spares_measuring_the_style_and_changes_nothing(run, usual, passes):
    saved = safetensors.torch.save(dict(usual.style_states[0]))
    assert len(saved) < 1e6
    again = run(styles=[Style(stripes(), state=safetensors.torch.load(saved))])
    assert (96, 96) not in passes
    assert difference(again.picture, usual.picture) == 0


def test_larger_goes_on_from_the_finished_result(run):
    small, reports = run(size=128, seed=5).picture, []
    large = run(size=192, steps=4, start=small, on_progress=reports.append).picture
    assert len(reports) == 4
    assert large.size == (192, 128)
    assert likeness(large.resize(small.size), small) > 0.9


def test_progress_rises_to_one_with_previews_and_losses(run):
    reports = []
    result = run(size=160, steps=3, on_progress=lambda at: reports.append((at.fraction, at.losses(), at.preview(160))))
    fractions, losses, previews = zip(*reports, strict=True)
    assert len(reports) == 6
    assert all(earlier < later for earlier, later in pairwise((0, *fractions)))
    assert fractions[-1] == 1
    assert list(losses[0]) == ["style", "content", "roughness"]
    assert {preview.size for preview in previews} == {result.picture.size}
    assert difference(previews[-1], result.picture) == 0


SHALLOW = {"size": 256, "scales": 1, "steps": 3, "style_layers": "relu1_1, relu2_1", "content_layers": "relu2_1"}


class CancelledError(Exception):
    pass


def test_progress_and_cancelling_work_tile_by_tile(run, usual, passes, monkeypatch):
    monkeypatch.setattr(stylizer_module, "default_tile_pixels", lambda device: 20_000)
    fractions = []

    def cancel_in_the_first_step(progress):
        fractions.append(progress.fraction)
        if len(set(fractions)) == 4:
            raise CancelledError

    with pytest.raises(CancelledError):
        run(on_progress=cancel_in_the_first_step, **SHALLOW)
    assert len(passes) == len(fractions)
    assert fractions[-1] < 1 / 3
    assert difference(run().picture, usual.picture) == 0


def test_another_job_can_run_inside_a_report(run, usual):
    assert difference(run(on_progress=lambda progress: run(size=64, steps=1)).picture, usual.picture) == 0


@pytest.mark.gpu
def test_graphs_change_nothing_and_hold_no_more_memory_with_each_job(run, usual, stylizer, device, monkeypatch):
    if device.place.type != "cuda":
        pytest.skip("needs CUDA")
    reserved = []
    for _ in range(4):
        run(size=256)
        reserved.append(torch.cuda.memory_reserved())
    assert reserved[-1] - reserved[1] < 20e6  # a pool for each graph would add several times that
    monkeypatch.setattr(stylizer, "_recorder", None)
    assert difference(run().picture, usual.picture) == 0


def test_a_jobs_buffers_go_as_soon_as_it_ends(run):
    gc.collect()
    gc.disable()
    try:
        before = sum(type(thing) is Workspace for thing in gc.get_objects())
        run(steps=3)
        assert sum(type(thing) is Workspace for thing in gc.get_objects()) == before
    finally:
        gc.enable()


def limit_memory(monkeypatch, most_pixels):
    backward = Vgg.backward

    def limited(self, activations, *rest):
        if next(iter(activations.features.values())).shape[:2].numel() > most_pixels:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return backward(self, activations, *rest)

    monkeypatch.setattr(Vgg, "backward", limited)


def test_out_of_memory_goes_on_in_smaller_tiles_without_seams(run, passes, monkeypatch):
    whole = run(**SHALLOW).picture
    with monkeypatch.context() as patch:
        limit_memory(patch, 35_000)
        tiled = run(**SHALLOW).picture
    assert np.abs(pixels(tiled) - pixels(whole)).mean((0, 2)).max() < 1.5  # no column stands out
    assert np.prod(passes[-1]) < 35_000
    run(**SHALLOW)
    assert passes[-1] == (171, 256)


def test_hopeless_lack_of_memory_is_one_sentence_and_the_next_job_runs(run, usual, monkeypatch):
    with monkeypatch.context() as patch:
        limit_memory(patch, 0)
        with pytest.raises(EngineError, match="not enough memory"):
            run()
    assert difference(run().picture, usual.picture) == 0
