import io

import numpy as np
import pytest
from PIL import Image, ImageSequence
from skimage import data

from atelier.encoding.animation import REST_MS, encode_gif
from atelier.filming import FILM_FRAMES, FILM_SIDE, Camera
from atelier_engine.run import Progress

ROOMY = 10 * 2**20


def played(gif):
    """Each frame as a viewer shows it, and how long it stays."""
    with Image.open(io.BytesIO(gif)) as file:
        shown = [
            (np.asarray(frame.convert("RGB"), int), frame.info["duration"]) for frame in ImageSequence.Iterator(file)
        ]
    return zip(*shown, strict=True)


@pytest.fixture(scope="module")
def fade():
    start, end = (Image.fromarray(photo).resize((200, 150)) for photo in (data.coffee(), data.astronaut()))
    return [Image.blend(start, end, step / 19) for step in range(20)]


def test_a_gif_loops_and_rests_on_its_last_frame(fade):
    gif = encode_gif(fade, ROOMY)
    frames, durations = played(gif)
    assert Image.open(io.BytesIO(gif)).info["loop"] == 0
    assert len(frames) == 20
    assert durations[-1] == REST_MS > 3 * max(durations[:-1])
    assert b"digitalsourcetype/compositeWithTrainedAlgorithmicMedia" in gif


def test_frames_are_true_to_their_sources_in_one_palette(fade):
    frames, _ = played(encode_gif(fade, ROOMY))
    errors = np.array(frames) - np.array(fade)
    assert np.abs(errors).mean(axis=(1, 2, 3)).max() < 6
    assert abs(errors.mean()) < 0.5
    assert len(np.unique(np.array(frames) @ [1, 256, 65536])) <= 256


def test_what_stands_still_does_not_flicker(fade):
    sources = [fade[-1].copy() for _ in range(6)]
    for step, source in enumerate(sources):
        source.paste((50 * step, 255, 0), (0, 0, 40, 40))
    frames, _ = played(encode_gif(sources, ROOMY))
    assert len(frames) == 6
    assert all(np.array_equal(frame[40:], frames[0][40:]) for frame in frames)


def test_a_small_strong_colour_survives():
    face = Image.fromarray(data.astronaut()).resize((256, 256))
    face.paste((20, 200, 90), (100, 100, 112, 108))
    frames, _ = played(encode_gif([face], ROOMY))
    assert frames[0][104, 106] == pytest.approx((20, 200, 90), abs=8)


@pytest.mark.parametrize(("max_bytes", "keeps_size"), [(300_000, True), (60_000, False), (12_000, False)])
def test_a_gif_fits_by_losing_frames_and_then_pixels(fade, max_bytes, keeps_size):
    gif = encode_gif(fade, max_bytes)
    frames, _ = played(gif)
    assert max_bytes / 2 < len(gif) <= max_bytes
    assert (frames[0].shape == (150, 200, 3)) == keeps_size
    for end in (0, -1):
        assert np.abs(frames[end] - fade[end].resize(frames[end].shape[1::-1])).mean() < 7


def test_the_impossible_is_an_error(fade):
    with pytest.raises(ValueError, match="100 bytes"):
        encode_gif(fade, 100)
    with pytest.raises(ValueError, match="one frame"):
        encode_gif([])


@pytest.mark.parametrize("steps", [3, 14, 15, 100, 5000])
def test_a_film_keeps_its_ends_and_an_even_spread_at_every_length(steps):
    camera = Camera()
    for step in range(steps + 1):
        camera.watch(Progress(step / steps, dict, lambda side, step=step: Image.new("I", (side, 1), step)))
    kept = [frame.getpixel((0, 0)) for frame in camera.finish(Image.new("I", (8, 1), steps))]
    assert (kept[0], kept[-1]) == (0, steps)
    assert min(steps + 1, FILM_FRAMES // 2) <= len(kept) <= FILM_FRAMES
    assert 0 < min(np.diff(kept)) <= max(np.diff(kept)) <= steps / (FILM_FRAMES - 1) + 1


def test_a_film_takes_frames_of_any_size_and_shows_transparency_as_white():
    camera = Camera()
    camera.watch(Progress(0, dict, lambda side: Image.new("RGB", (64, 32), "red")))
    frames, _ = played(encode_gif(camera.finish(Image.new("RGBA", (1024, 512), (0, 0, 0, 0)))))
    assert [frame.shape for frame in frames] == [(FILM_SIDE // 2, FILM_SIDE, 3)] * 2
    assert (frames[0] == (255, 0, 0)).all()
    assert (frames[1] == 255).all()
