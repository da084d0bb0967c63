import random
import struct

import pytest
from PIL import ExifTags, Image

from atelier_core.errors import RefusalError
from atelier_core.pictures import MAX_PICTURE_BYTES, MAX_PICTURE_PIXELS, inspect_picture, read_picture
from atelier_core.pictures.colour import DISPLAY_P3, matrix_profile, srgb_to_light
from tests.support.picture_files import encoded, png_chunk, quarters

FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "HEIF", "AVIF", "TIFF", "BMP"]
both_readers = pytest.mark.parametrize("reader", [inspect_picture, read_picture])


def refusal(reader, data):
    with pytest.raises(RefusalError) as caught:
        reader(data)
    sentence = str(caught.value)
    assert sentence.endswith(".")
    assert ". " not in sentence
    return sentence


def claiming_size(format, side):
    """A small file whose header promises a huge picture."""
    data = encoded(quarters(), format, lossless=True)
    match format:
        case "PNG":
            return data[:8] + png_chunk(b"IHDR", struct.pack(">II", side, side) + data[24:29]) + data[33:]
        case "JPEG":
            return data.replace(struct.pack(">HH", 64, 96), struct.pack(">HH", side, side), 1)
        case "GIF":
            return data.replace(struct.pack("<HH", 96, 64), struct.pack("<HH", side, side))
        case "BMP":
            return data.replace(struct.pack("<II", 96, 64), struct.pack("<II", side, side), 1)
        case "WEBP":
            return data[:21] + struct.pack("<I", (side - 1) << 14 | (side - 1)) + data[25:]


@both_readers
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"BMW is a make of car, and this is text", "not a picture"),
        (b"%PDF-1.7\n", "PDF"),
        (b'<svg xmlns="http://www.w3.org/2000/svg"/>', "SVG"),
        (b'\xef\xbb\xbf<?xml version="1.0"?>\r\n<!-- drawn -->\r\n<svg/>', "SVG"),
        (b"<!DOCTYPE html><html><svg/>", "web page"),
        (b"\0\0\0\x20ftypisom\0\0\2\0isomiso2avc1mp41", "video"),
        (b"\0\0\0\x14ftypqt  \0\0\0\0qt  ", "video"),
        (b"\x1aE\xdf\xa3\x9fB\x86\x81", "video"),
        (b"ID3\4\0\0", "sound"),
        (b"8BPS\0\1", "Photoshop"),
        (b"\xff\x0a\xfa\x7f", "JPEG XL"),
        (b"PK\3\4\x14\0", "archive"),
        (b"\0\0\0\x18ftypcrx \0\0\0\1crx isom", "RAW"),
        (b"FUJIFILMCCD-RAW 0201", "RAW"),
        (b"II*\0\x10\0\0\0CR\2\0\0\0\0\0\0\0\0\0\0\0", "RAW"),
    ],
)
def test_other_kinds_of_file_are_named(reader, data, cause):
    assert cause in refusal(reader, data).partition(":")[0]


@both_readers
@pytest.mark.parametrize(
    "tags",
    [{ExifTags.Base.DNGVersion: b"\1\4\0\0"}, {ExifTags.Base.NewSubfileType: 1, ExifTags.Base.SubIFDs: 8}],
    ids=["DNG", "NEF"],
)
def test_the_thumbnail_of_a_raw_file_is_not_taken_for_the_photo(reader, tags):
    assert "RAW" in refusal(reader, encoded(quarters(), "TIFF", tiffinfo=tags))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_a_truncated_file_is_refused(format, share):
    data = encoded(Image.frombytes("RGB", (64, 64), random.Random(0).randbytes(64 * 64 * 3)), format)
    assert "cut short" in refusal(read_picture, data[: int(len(data) * share)])


@pytest.mark.parametrize("long_side", [None, 32])
@pytest.mark.parametrize(("mode", "progressive"), [("RGB", False), ("L", False), ("CMYK", False), ("RGB", True)])
def test_a_jpeg_cut_anywhere_in_its_pixels_is_refused(mode, progressive, long_side):
    noise = Image.frombytes("RGB", (250, 250), random.Random(0).randbytes(250 * 250 * 3))
    data = encoded(noise.convert(mode), "JPEG", progressive=progressive)
    for length in range(1000, len(data) - 500, 997):
        assert "cut short" in refusal(lambda cut: read_picture(cut, long_side=long_side), data[:length])


@both_readers
def test_too_many_bytes_are_refused(reader):
    assert "64 MB" in refusal(reader, encoded(quarters(), "JPEG").ljust(MAX_PICTURE_BYTES + 1))


@both_readers
@pytest.mark.parametrize("format", ["PNG", "JPEG", "GIF", "BMP", "WEBP"])
@pytest.mark.parametrize("side", [11_000, 16_000])
def test_a_decompression_bomb_is_refused_before_decoding(reader, format, side, monkeypatch):
    assert side * side > MAX_PICTURE_PIXELS
    data = claiming_size(format, side)
    monkeypatch.setattr(Image.core, "new", lambda *arguments: pytest.fail("made room for pixels"))
    assert f"{52 if format == 'WEBP' else 120} megapixels" in refusal(reader, data)


def test_webp_has_a_lower_limit():
    assert inspect_picture(claiming_size("PNG", 8000)).width == 8000
    assert "WebP limit of 52 megapixels" in refusal(inspect_picture, claiming_size("WEBP", 8000))


@both_readers
def test_a_header_of_endless_pieces_is_refused(reader):
    data = encoded(quarters(), "PNG")
    assert "damaged" in refusal(reader, data[:33] + png_chunk(b"teSt", b"") * 200_000 + data[33:])


@both_readers
def test_a_jpeg_of_endless_scans_is_refused(reader):
    data = encoded(quarters(), "JPEG", progressive=True)
    reader(data)
    assert "damaged" in refusal(reader, data[:-2] + data[data.rindex(b"\xff\xda") : -2] * 200 + data[-2:])


@both_readers
@pytest.mark.parametrize(
    ("size", "limit"),
    [((1, 1), "16 pixels"), ((200, 15), "16 pixels"), ((16, 257), "16 times"), ((4000, 100), "16 times")],
)
def test_tiny_and_narrow_pictures_are_told_the_limit(reader, size, limit):
    sentence = refusal(reader, encoded(Image.new("RGB", size), "PNG"))
    assert limit in sentence
    assert "{}×{}".format(*size) in sentence


@pytest.mark.parametrize("size", [(16, 16), (256, 16), (16, 256)])
def test_pictures_at_the_limits_are_read(size):
    assert read_picture(encoded(Image.new("RGB", size), "PNG")).size == size


def test_a_picture_with_nothing_visible_is_refused():
    assert "transparent" in refusal(read_picture, encoded(Image.new("RGBA", (32, 32)), "PNG"))


def mutated(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        start = int(len(data) * chance.random() ** 3)  # mostly in the header, where a byte changes most
        length = chance.choice([1, 1, 2, 4])
        data[start : start + chance.choice([length, length, length, 0, 16])] = chance.randbytes(length)
    return bytes(data)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.filterwarnings("ignore::UserWarning")  # Pillow remarks on each broken tag
def test_a_mutated_file_gives_a_picture_or_a_refusal(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    metadata = {"exif": exif.tobytes(), "icc_profile": matrix_profile(DISPLAY_P3, srgb_to_light)}
    originals = [encoded(quarters(32, 24), format, **metadata), encoded(quarters(32, 24).convert("L"), format)]
    chance, outcomes = random.Random(format), set()
    for _ in range(300):
        try:
            picture = read_picture(mutated(chance.choice(originals), chance), long_side=chance.choice([None, 8]))
        except RefusalError:
            outcomes.add("refused")
        else:
            outcomes.add("read")
            assert picture.mode in ("RGB", "RGBA")
            assert not picture.info
    assert outcomes == {"read", "refused"}


def test_a_heic_that_decodes_smaller_than_it_says_meets_the_same_limits():
    data = encoded(quarters(24, 24), "HEIF")
    offset = data.index(b"clap") + 20
    shifted = data[:offset] + struct.pack(">ii", -40, 1) + data[offset + 8 :]
    assert inspect_picture(shifted).width == 24
    assert "too small" in refusal(read_picture, shifted)
