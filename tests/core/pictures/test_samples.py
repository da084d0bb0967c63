"""Files from real phones, cameras and editors."""

import csv
import functools

import numpy as np
import pytest
from PIL import Image

from atelier_core.pictures import inspect_picture, read_picture
from tests.support.picture_files import colour_at

# Where to look in each file, as shares of its width and height, and the colour that a viewer shows there.
RED, GREEN, BLUE, WHITE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255), (0, 0, 0)
GRADIENT = {(0, 0): BLUE, (0.99, 0): RED, (0, 0.99): (0, 255, 255), (0.99, 0.99): (255, 255, 0)}
COLOURS = {
    "cmyk.jpg": {(0.05, 0.02): RED, (0.5, 0.9): BLACK},
    "grey_16bit.png": {(0.5, 0): WHITE, (0.5, 0.5): (128, 128, 128), (0.5, 0.99): BLACK},
    "icc_swapped_primaries.jpg": {(0.5, 0.02): RED, (0.02, 0.78): GREEN, (0.98, 0.78): BLUE},
    "large_icc_profile.jpg": {(0.5, 0.05): (0, 70, 140), (0.9, 0.97): (240, 240, 235)},
    "rgb_10bit.heif": GRADIENT,
    "rgb_16bit.png": GRADIENT,
}
TWINS = [
    *(("exif_orientation_1.jpg", f"exif_orientation_{number}.jpg") for number in range(2, 9)),
    ("animated.gif", "animated.webp"),
    ("animated.gif", "animated_apng.png"),
    ("rgb24.bmp", "lzw.tif"),
    ("rgb24.bmp", "plain.avif"),
    ("rgba.png", "alpha.webp"),
]


@pytest.fixture(scope="module")
def sample(shared_inputs):
    return functools.cache(lambda name: read_picture((shared_inputs / "formats" / name).read_bytes(), long_side=256))


def distance(first, second):
    first, second = (np.asarray(picture.resize((64, 64)).convert("RGB"), float) for picture in (first, second))
    return np.abs(first - second).mean()


def test_every_file_has_its_listed_size_and_transparency(shared_inputs):
    with (shared_inputs / "SOURCES.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["file"].startswith("formats/")]
    assert len(rows) == len(list((shared_inputs / "formats").iterdir()))
    for row in rows:
        data = (shared_inputs / row["file"]).read_bytes()
        info, picture = inspect_picture(data), read_picture(data)
        assert f"{info.width}x{info.height}" == f"{picture.width}x{picture.height}" == row["upright_size"], row["file"]
        assert picture.mode == ("RGBA" if "transparent" in row["must_be_seen"] else "RGB"), row["file"]


@pytest.mark.parametrize("name", COLOURS)
def test_colours_are_as_a_viewer_shows_them(sample, name):
    for place, colour in COLOURS[name].items():
        assert colour_at(sample(name), *place) == pytest.approx(colour, abs=30), place


@pytest.mark.parametrize(("first", "second"), TWINS)
def test_two_files_of_one_picture_read_alike(sample, first, second):
    assert distance(sample(first), sample(second)) < 5


@pytest.mark.parametrize("name", ["progressive.jpg", "greyscale.jpg", "lossy.webp", "stereo_camera.mpo", "rgb24.bmp"])
def test_a_plain_file_reads_as_it_is_stored(sample, shared_inputs, name):
    with Image.open(shared_inputs / "formats" / name) as stored:
        assert distance(sample(name), stored) < 1


def test_the_p3_bars_vanish_in_srgb(sample, shared_inputs):
    def steps(picture):
        return (np.abs(np.diff(np.asarray(picture.resize((250, 200)), int)[130:], axis=0)).max(2) > 12).mean()

    with Image.open(shared_inputs / "formats" / "wide_gamut_p3.jpg") as unmanaged:
        assert steps(sample("wide_gamut_p3.jpg")) < steps(unmanaged) / 10


def test_the_phones_arrow_points_up(sample):
    ink = np.asarray(sample("phone_rotated_display_p3.heic").convert("L").resize((150, 200))) < 80
    rows = ink.nonzero()[0]
    tip, foot = (np.ptp(ink[edge].nonzero()[1]) for edge in (np.s_[: rows.min() + 8], np.s_[rows.max() - 8 :]))
    assert tip < foot / 2


def test_the_mirrored_avif_has_its_sky_on_top_and_its_track_on_the_left(sample):
    picture = sample("rotated_mirrored.avif").resize((8, 8), Image.Resampling.BOX)
    assert picture.getpixel((1, 0))[2] > 180
    assert picture.getpixel((2, 6))[1] < picture.getpixel((5, 6))[1]
