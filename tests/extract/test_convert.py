import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageFilter, PngImagePlugin

from benchmarks import placeholders
from imgsum.extract.images.image import fingerprint_of, read_photo
from imgsum.schemas.settings.images import ImageLimits
from imgsum.schemas.work import Failure
from tests.support.pictures import difference, picture, saved

FORMATS = {"PNG": {}, "WebP": {"lossless": True}, "AVIF": {"quality": 90, "speed": 10}}
every_format = pytest.mark.parametrize("format", FORMATS)


def converted(image, format="PNG", **options):
    return read_photo(saved(image, format, **FORMATS[format] | options), ImageLimits(convert=True))


@every_format
def test_a_photo_is_stored_as_a_jpeg_that_depends_on_its_pixels_alone(format):
    photo = converted(picture(), format)
    assert (photo.width, photo.height) == (200, 150)
    assert photo.jpeg.startswith(b"\xff\xd8") and difference(photo.jpeg, picture()) < 4
    assert photo.fingerprint == fingerprint_of(photo.jpeg)
    text = PngImagePlugin.PngInfo()
    text.add_text("comment", "made today")
    assert converted(picture(), format, pnginfo=text, xmp=b"<x/>", dpi=(9, 9)) == photo


@pytest.mark.parametrize(
    ("data", "name", "would_be_taken"),
    [
        *((saved(picture(), format), format, 1.0) for format in FORMATS),
        (saved(picture(size=(90, 90)), "PNG"), "PNG", None),
        (saved(picture(), "PNG")[:-999], "PNG", None),
        (saved(placeholders.graphic(0), "PNG"), "PNG", None),
        *((saved(picture(), format), format, None) for format in ("GIF", "BMP", "TIFF", "ICO")),
        (b'<?xml version="1.0"?>\n<svg xmlns="x"/>', "SVG", None),
        (b"<!DOCTYPE HTML><p>Not found <svg>", "HTML", None),
        (b"", "empty", None),
        (b"\0\1\2", "unknown", None),
    ],
    ids=lambda value: len(value) if isinstance(value, bytes) else None,
)
def test_without_the_flag_the_format_is_named(data, name, would_be_taken):
    assert read_photo(data, ImageLimits()) == Failure("not_jpeg", name, would_be_taken)
    assert isinstance(read_photo(data, ImageLimits(convert=True)), Failure) != bool(would_be_taken)


@pytest.mark.parametrize(
    ("format", "mode"), [*((format, "RGBA") for format in FORMATS), ("PNG", "LA")]
)
def test_transparency_is_white_whatever_colour_it_hides(format, mode):
    image = picture().convert(mode)
    alpha = Image.linear_gradient("L").resize(image.size).point(lambda level: 3 * level - 200)
    image.putalpha(alpha)
    opacity = np.asarray(alpha)[..., None] / 255
    expected = np.asarray(image.convert("RGB")) * opacity + 255 * (1 - opacity)
    assert difference(converted(image, format).jpeg, Image.fromarray(expected.astype("u1"))) < 3


@pytest.mark.parametrize("mode", ["P", "L", "RGB", "I;16"])
def test_a_colour_that_stands_for_transparent_is_white(mode):
    shown = picture().quantize() if mode == "P" else picture().convert(mode.replace("I;16", "L"))
    image = Image.fromarray(np.asarray(shown).astype("u2") * 257) if mode == "I;16" else shown
    shown, clear = shown.convert("RGB"), (0, 0, 0) if mode == "RGB" else 0
    image.paste(clear, (0, 0, 80, 150))
    shown.paste("white", (0, 0, 80, 150))
    assert difference(converted(image, transparency=clear).jpeg, shown) < 4


@every_format
def test_a_colour_profile_is_applied(format):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    stored = Image.merge("RGB", picture().split()[::-1])
    for mode in "RGB", "RGBA":
        photo = converted(stored.convert(mode), format, icc_profile=swapped)
        assert difference(photo.jpeg, picture()) < 4
    assert difference(converted(stored, format, icc_profile=b"damaged").jpeg, stored) < 4


@every_format
def test_the_orientation_is_applied(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    photo = converted(picture().transpose(Image.Transpose.ROTATE_90), format, exif=exif)
    assert (photo.width, photo.height) == (200, 150) and difference(photo.jpeg, picture()) < 4


@pytest.mark.parametrize("format", ["PNG", "WebP"])
def test_odd_exif_is_ignored(format):
    assert converted(picture(), format, exif=b"Exif\0\0" + bytes(9)) == converted(picture(), format)


@every_format
def test_an_animation_gives_its_first_frame(format):
    photo = converted(picture(), format, save_all=True, append_images=[picture(1)])
    assert difference(photo.jpeg, picture()) < 4


@every_format
def test_a_cut_or_huge_file_is_refused(format):
    data = saved(picture(), format)
    assert read_photo(data[: len(data) // 2], ImageLimits(convert=True)).reason == "image_broken"
    assert read_photo(data, ImageLimits(convert=True, max_pixels=999)).reason == "image_too_large"


def test_a_photo_too_long_for_a_jpeg_is_a_reason_and_no_exception(monkeypatch):
    monkeypatch.setattr("imgsum.extract.images.image.placeholder_failure", lambda image: None)
    data = saved(Image.new("L", (66_000, 2)), "PNG")
    limits = ImageLimits(convert=True, min_side=0, max_aspect=10**5)
    assert read_photo(data, limits).reason == "image_broken"


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    st.sampled_from([saved(picture(), format) for format in FORMATS]),
    st.dictionaries(st.integers(0, 400), st.integers(0, 255), min_size=1, max_size=3),
)
def test_damage_is_a_reason_and_never_an_exception(data, changes):
    damaged = bytes(changes.get(at, byte) for at, byte in enumerate(data))
    found = read_photo(damaged, ImageLimits(convert=True, max_pixels=10**6))
    assert isinstance(found, Failure) or min(found.width, found.height) > 100


@pytest.mark.parametrize(
    ("image", "detail"),
    [
        (Image.new("RGBA", (200, 200)), "blank"),
        (Image.new("RGB", (200, 200), "teal"), "blank"),
        (Image.linear_gradient("L"), "blurred"),
        (picture().filter(ImageFilter.GaussianBlur(4)), "blurred"),
        *((placeholders.graphic(seed), "flat colours") for seed in range(4)),
    ],
)
def test_a_graphic_or_placeholder_is_not_converted_but_a_jpeg_is_not_judged(image, detail):
    found = converted(image)
    assert (found.reason, found.detail) == ("not_a_photo", detail)
    assert read_photo(saved(image.convert("RGB")), ImageLimits(convert=True)).jpeg


def test_real_photos_stay_and_their_placeholders_go(shared):
    shares = placeholders.shares_dropped(shared, every=20)
    assert all(share <= 0.03 for name, share in shares.items() if name.startswith("Photos"))
    assert shares["Blurred placeholders"] >= 0.98 and shares["Drawn graphics"] >= 0.9
