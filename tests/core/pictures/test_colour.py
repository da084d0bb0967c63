import pytest
from PIL import ExifTags, Image, ImageCms

from atelier_core.pictures import read_picture
from atelier_core.pictures.colour import DISPLAY_P3, SRGB, matrix_profile, srgb_to_light
from tests.support.picture_files import encoded, quarters, shows_quarters

ORANGE = Image.new("RGB", (32, 32), (200, 100, 50))
# Worked out from each space's published matrix to linear sRGB.
P3_ORANGE, ADOBE_ORANGE, BT_2020_ORANGE = (215, 93, 31), (227, 100, 42), (241, 72, 31)
P3_PROFILE = matrix_profile(DISPLAY_P3, srgb_to_light)


def first_pixel(data):
    return read_picture(data).getpixel((0, 0))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_an_embedded_profile_is_applied(format):
    assert first_pixel(encoded(ORANGE, format, icc_profile=P3_PROFILE)) == pytest.approx(P3_ORANGE, abs=4)


def test_a_profile_applies_to_palettes_and_leaves_alpha_alone():
    translucent = Image.new("RGBA", (32, 32), (200, 100, 50, 77))
    assert first_pixel(encoded(translucent, "PNG", icc_profile=P3_PROFILE)) == pytest.approx((*P3_ORANGE, 77), abs=1)
    assert first_pixel(encoded(ORANGE.quantize(), "PNG", icc_profile=P3_PROFILE)) == pytest.approx(P3_ORANGE, abs=1)


def test_an_srgb_profile_changes_nothing():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert read_picture(encoded(quarters(), "PNG", icc_profile=profile)).tobytes() == quarters().tobytes()


def test_a_grey_profile_is_applied():
    linear = matrix_profile(SRGB, lambda signal: signal).replace(b"mntrRGB ", b"mntrGRAY").replace(b"rTRC", b"kTRC")
    data = encoded(Image.new("L", (16, 16), 128), "PNG", icc_profile=linear)
    assert first_pixel(data) == pytest.approx((188, 188, 188), abs=1)


@pytest.mark.parametrize(
    ("mode", "profile"),
    [("RGB", b"nonsense"), ("RGB", P3_PROFILE[:200]), ("CMYK", P3_PROFILE)],
    ids=["junk", "short", "misfit"],
)
def test_an_unusable_profile_is_ignored(mode, profile):
    assert shows_quarters(read_picture(encoded(quarters().convert(mode), "JPEG", icc_profile=profile)))


def test_a_camera_set_to_adobe_rgb_is_understood():
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 0xFFFF, ExifTags.IFD.Interop: {1: "R03"}}
    assert first_pixel(encoded(ORANGE, "JPEG", exif=exif)) == pytest.approx(ADOBE_ORANGE, abs=3)


def with_code_points(picture, format, primaries, transfer):
    if format == "HEIF":
        return encoded(picture, format, quality=95, color_primaries=primaries, transfer_characteristics=transfer)
    data = encoded(picture, format, quality=95)
    return data.replace(b"nclx\0\x01\0\x0d", b"nclx" + bytes([0, primaries, 0, transfer]))


@pytest.mark.parametrize("format", ["HEIF", "AVIF"])
@pytest.mark.parametrize(("primaries", "expected"), [(1, (200, 100, 50)), (12, P3_ORANGE), (9, BT_2020_ORANGE)])
def test_named_primaries_are_applied(format, primaries, expected):
    assert first_pixel(with_code_points(ORANGE, format, primaries, 13)) == pytest.approx(expected, abs=4)


@pytest.mark.parametrize("format", ["HEIF", "AVIF"])
@pytest.mark.parametrize(("transfer", "grey_card", "white"), [(16, 0.38, 0.58), (18, 0.38, 0.75)], ids=["PQ", "HLG"])
def test_hdr_reference_levels_look_as_they_should(format, transfer, grey_card, white):
    def seen(signal):
        flat = Image.new("RGB", (32, 32), (round(signal * 255),) * 3)
        return first_pixel(with_code_points(flat, format, 9, transfer))[1]

    assert seen(grey_card) == pytest.approx(100, abs=4)  # 26 of white's 203 nits
    assert 235 < seen(white) < seen(1) == 255
