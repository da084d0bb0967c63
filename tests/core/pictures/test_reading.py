import struct

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from atelier_core.pictures import PictureInfo, inspect_picture, read_picture
from tests.support.picture_files import RED, colour_at, encoded, quarters, shows_quarters

FORMATS = {name.upper(): name for name in ("JPEG", "PNG", "WebP", "GIF", "AVIF", "TIFF", "BMP")} | {"HEIF": "HEIC"}
RAMP = np.tile(np.arange(256), (16, 1))


def stored_with_orientation(picture, orientation):
    """The pixels and EXIF that a camera held that way would write."""
    stored = picture.copy()
    stored.getexif()[ExifTags.Base.Orientation] = {6: 8, 8: 6}.get(orientation, orientation)  # the inverse turn
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return ImageOps.exif_transpose(stored), exif.tobytes()


@pytest.mark.parametrize(("format", "name"), FORMATS.items())
def test_each_format_reads_the_same(format, name):
    data = encoded(quarters(), format)
    picture = read_picture(data)
    assert inspect_picture(data) == PictureInfo(name, 96, 64)
    assert (picture.mode, picture.size) == ("RGB", (96, 64))
    assert shows_quarters(picture)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
def test_every_orientation_comes_upright(format, orientation):
    stored, exif = stored_with_orientation(quarters(), orientation)
    data = encoded(stored, format, exif=exif)
    picture, info = read_picture(data), inspect_picture(data)
    assert (info.width, info.height) == picture.size == (96, 64)
    assert shows_quarters(picture)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("exif", [b"Exif\0\0nonsense", b"Exif\0\0II*\0\x08\0\0\0\xff\xff\x12\x01", b"Exif\0\0MM"])
def test_broken_exif_is_ignored(format, exif):
    assert shows_quarters(read_picture(encoded(quarters(), format, exif=exif)))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
def test_no_metadata_is_left(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Make] = "Secret camera"
    data = encoded(quarters(), format, exif=exif.tobytes(), xmp=b"<x>Secret place</x>", comment=b"Secret remark")
    assert b"Secret" in data
    picture = read_picture(data)
    assert (picture.info, dict(picture.getexif())) == ({}, {})
    assert b"Secret" not in encoded(picture, format)


@pytest.mark.parametrize("format", FORMATS)
def test_inspecting_decodes_nothing(format, monkeypatch):
    data = encoded(quarters(), format)
    monkeypatch.setattr(Image.core, "new", lambda *arguments: pytest.fail("made room for pixels"))
    assert inspect_picture(data).width == 96


@pytest.mark.parametrize(
    ("mode", "format"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("LAB", "TIFF"), ("YCbCr", "TIFF"), ("RGBA", "PNG")]
)
def test_other_colour_modes_become_rgb(mode, format):
    picture = read_picture(encoded(quarters().convert(mode), format))
    assert picture.mode == "RGB"
    assert shows_quarters(picture)


@pytest.mark.parametrize(
    ("values", "format"),
    [
        (RAMP.astype("u1"), "PNG"),
        ((RAMP * 257).astype("<u2"), "PNG"),
        ((RAMP * 257).astype("<u2"), "TIFF"),
        ((RAMP * 257).astype(">u2"), "TIFF"),
        ((RAMP * 257).astype("i4"), "TIFF"),
        ((RAMP * 8_000_000).astype("i4"), "TIFF"),
        ((RAMP / 255).astype("f4"), "TIFF"),
        ((RAMP / 200).astype("f4"), "TIFF"),
        (RAMP.astype("f4"), "TIFF"),
    ],
)
def test_deep_greys_are_scaled_and_not_clipped(values, format):
    picture = read_picture(encoded(Image.fromarray(values), format))
    assert np.array_equal(picture, np.dstack([RAMP] * 3))


def test_a_dark_sixteen_bit_picture_stays_dark():
    assert read_picture(encoded(Image.new("I;16", (16, 16), 257), "PNG")).getpixel((0, 0)) == (1, 1, 1)


def test_black_and_white_becomes_rgb():
    assert read_picture(encoded(Image.new("1", (16, 16), 1), "TIFF")).getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize(
    ("mode", "format"), [("LA", "PNG"), *(("RGBA", format) for format in ("PNG", "WEBP", "TIFF", "AVIF", "HEIF"))]
)
def test_an_alpha_channel_is_kept(mode, format):
    cut_out = quarters().convert("RGBA")
    cut_out.paste((0, 0, 0, 0), (0, 0, 48, 64))
    picture = read_picture(encoded(cut_out.convert(mode), format))
    assert picture.mode == "RGBA"
    assert [colour_at(picture, across, 0.25)[3] for across in (0.25, 0.75)] == pytest.approx([0, 255], abs=2)


@pytest.mark.parametrize(("mode", "format"), [("P", "GIF"), ("P", "PNG"), ("RGB", "PNG"), ("L", "PNG")])
def test_a_transparent_colour_becomes_alpha(mode, format):
    source = quarters().quantize(4) if mode == "P" else quarters().convert(mode)
    picture = read_picture(encoded(source, format, transparency=source.getpixel((0, 0))))
    assert [colour_at(picture, across, 0.25)[3] for across in (0.25, 0.75)] == [0, 255]


def test_a_bmp_with_an_unused_alpha_byte_is_opaque():
    masks = struct.pack("<4I", 0xFF0000, 0xFF00, 0xFF, 0xFF000000)
    header = struct.pack("<IiiHHI20x", 56, 96, -64, 1, 32, 3) + masks
    data = b"BM" + struct.pack("<8xI", 14 + len(header)) + header + quarters().tobytes("raw", "BGRX")
    picture = read_picture(data)
    assert picture.mode == "RGB"
    assert shows_quarters(picture)


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF", "TIFF", "MPO"])
def test_the_first_of_several_frames_is_taken(format):
    data = encoded(quarters(), format, save_all=True, append_images=[Image.new("RGB", (96, 64), RED)])
    assert shows_quarters(read_picture(data))


def test_only_the_first_of_ten_thousand_frames_is_touched():
    single = encoded(quarters(), "GIF")
    frame = single[single.index(b",\0\0\0\0") : -1]
    assert shows_quarters(read_picture(single[:-1] + frame * 9_999 + b",and then damage"))


def test_a_jpeg_that_lacks_only_its_end_marker_reads_the_same():
    data = encoded(quarters(), "JPEG")
    assert read_picture(data[:-2]).tobytes() == read_picture(data).tobytes()


def test_the_video_behind_a_motion_photo_is_ignored():
    assert shows_quarters(read_picture(encoded(quarters(), "JPEG") + b"\0\0\0\x18ftypmp42" + bytes(1000)))


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize("long_side", [16, 100, 250, 251, 1001, 2001, 5000])
def test_a_size_hint_shrinks_but_never_below_itself(format, long_side):
    stored, exif = stored_with_orientation(quarters(2001, 1203), 6)
    picture = read_picture(encoded(stored, format, exif=exif), long_side=long_side)
    assert min(long_side, 2001) <= picture.width <= 4 * long_side
    assert picture.height == pytest.approx(picture.width * 1203 / 2001, abs=1)
    assert shows_quarters(picture)


def test_shrinking_does_not_bleed_hidden_colour():
    pixels = np.zeros((256, 256, 4), "u1")
    pixels[::2], pixels[1::2] = (255, 0, 0, 255), (0, 255, 0, 0)
    picture = read_picture(encoded(Image.fromarray(pixels), "PNG"), long_side=32)
    assert picture.getpixel((8, 8)) == pytest.approx((255, 0, 0, 128), abs=2)


def test_a_108_megapixel_photo_is_read():
    data = encoded(Image.new("L", (12_000, 9_000), 90), "JPEG")
    assert inspect_picture(data) == PictureInfo("JPEG", 12_000, 9_000)
    assert read_picture(data, long_side=1024).getcolors() == [(1500 * 1125, (90, 90, 90))]
