import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import ExifTags, Image
from skimage import data

from atelier.encoding.sheet import side_by_side
from atelier.encoding.stills import FORMATS, check_output, renditions, save_picture
from atelier_core.errors import RefusalError
from atelier_core.pictures import read_picture
from tests.support.picture_files import colour_at, encoded, quarters, shows_quarters


def source_type(file):
    packet = ElementTree.fromstring(re.search(rb"<x:xmpmeta.*</x:xmpmeta>", file, re.DOTALL)[0])
    return packet[0][0].get("{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}DigitalSourceType").rpartition("/")[2]


def grainy(side):
    """As hard to compress as dense brushwork."""
    grain = np.random.default_rng(0).integers(0, 256, (side // 3, side // 3, 3), np.uint8)
    return Image.fromarray(grain).resize((side, side), Image.Resampling.BILINEAR)


def cut_out(picture):
    picture = picture.convert("RGBA")
    picture.paste((0, 0, 0, 0), (0, 0, picture.width // 2, picture.height))
    return picture


@pytest.mark.parametrize("extension", [*FORMATS, ".JPG"])
def test_a_picture_is_saved_by_its_extension_marked_and_without_camera_data(tmp_path, extension):
    exif = Image.Exif()
    exif[ExifTags.Base.Make] = "Secret camera"
    photo = Image.open(io.BytesIO(encoded(quarters(), "JPEG", exif=exif, xmp=b"Secret place", comment=b"Secret")))
    path = tmp_path / f"out{extension}"
    save_picture(photo, path)
    file = path.read_bytes()
    assert Image.open(io.BytesIO(file)).format == FORMATS[extension.lower()]
    assert shows_quarters(read_picture(file))
    assert b"Secret" not in file
    if extension != ".bmp":  # it has no place for metadata
        assert source_type(file) == "compositeWithTrainedAlgorithmicMedia"


def test_a_generated_picture_is_marked_as_made_and_not_edited():
    assert {source_type(each.data) for each in renditions(grainy(90), generated=True)} == {"trainedAlgorithmicMedia"}


@pytest.mark.parametrize("extension", FORMATS)
def test_transparency_is_kept_or_becomes_white(tmp_path, extension):
    path = tmp_path / f"out{extension}"
    save_picture(cut_out(quarters()), path)
    seen = colour_at(read_picture(path.read_bytes()), 0.25, 0.25)
    assert seen == (255, 255, 255) if extension in (".jpg", ".jpeg", ".bmp", ".gif") else seen[3] == 0


@pytest.mark.parametrize("action", [check_output, lambda path: save_picture(quarters(), path)], ids=["check", "save"])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("out.pdf", "must end in"),
        ("out", "must end in"),
        ("absent/out.png", "does not exist"),
        ("folder.png", "directory|denied"),
        ("x" * 300 + ".png", "too long|invalid|does not exist"),
    ],
    ids=["unknown", "bare", "no folder", "a folder", "long"],
)
def test_a_bad_output_path_is_refused(tmp_path, action, name, cause):
    (tmp_path / "folder.png").mkdir()
    with pytest.raises(RefusalError, match=cause):
        action(tmp_path / name)


def test_checking_an_output_changes_nothing(tmp_path):
    (tmp_path / "old.png").write_bytes(b"earlier result")
    check_output(tmp_path / "old.png")
    check_output(tmp_path / "new.png")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"old.png": b"earlier result"}


def test_a_result_of_ordinary_size_comes_lossless_first():
    picture = Image.fromarray(data.astronaut())
    best, light = renditions(picture)
    assert (best.extension, light.extension) == ("png", "jpg")
    assert read_picture(best.data).tobytes() == picture.tobytes()


@pytest.mark.parametrize("side", [1024, 1540, 4096])
def test_renditions_fall_in_weight_and_lose_quality_before_pixels(side):
    found = renditions(grainy(side))
    weights = [len(each.data) for each in found]
    assert len(found) in (2, 3)
    assert weights == sorted(set(weights), reverse=True)
    assert weights[0] < 10 * 2**20
    assert weights[-1] < 10**6
    assert found[0].width == side
    for each in found:
        assert Image.open(io.BytesIO(each.data)).size == (each.width, each.height)


def test_every_rendition_keeps_transparency():
    found = renditions(cut_out(grainy(1024)))
    assert [each.extension for each in found] == ["png", "webp"]
    for each in found:
        assert [colour_at(read_picture(each.data), across, 0.5)[3] for across in (0.25, 0.75)] == [0, 255]


def test_before_stands_left_of_after_at_the_same_size():
    pair = side_by_side(quarters(48, 32), cut_out(quarters()))
    assert pair.size == (194, 64)
    assert shows_quarters(pair.crop((0, 0, 96, 64)))
    assert pair.crop((98, 0, 194, 64)).tobytes() == cut_out(quarters()).tobytes()
    assert side_by_side(quarters(), quarters()).mode == "RGB"
