from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from imgsum.models.siglip.pixels import UnreadablePhotoError, square

RED, BLUE = (220, 20, 20), (20, 20, 220)


def saved(image, kind, **options):
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def red_above_blue():
    image = Image.new("RGB", (300, 200), BLUE)
    image.paste(RED, (0, 0, 300, 100))
    return image


def on_its_side(kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return saved(red_above_blue().transpose(Image.Transpose.ROTATE_90), kind, exif=exif)


def top_and_bottom(data):
    image = square(data, 32)
    assert (image.mode, image.size) == ("RGB", (32, 32))
    return np.array([image.getpixel((16, 4)), image.getpixel((16, 28))])


@pytest.mark.parametrize(
    "data",
    [
        *(saved(red_above_blue(), kind) for kind in ("JPEG", "PNG", "WEBP", "GIF", "BMP")),
        *(on_its_side(kind) for kind in ("JPEG", "PNG", "WEBP", "TIFF")),
        saved(red_above_blue().convert("CMYK"), "JPEG"),
        saved(red_above_blue(), "JPEG", exif=b"Exif\0\0" + bytes(40), dpi=(72, 72)),
    ],
    ids=len,
)
def test_every_form_of_a_photo_gives_the_same_pixels(data):
    assert top_and_bottom(data) == pytest.approx(np.array([RED, BLUE]), abs=6)


@pytest.mark.parametrize(
    ("mode", "colour", "options", "level"),
    [
        ("L", 90, {}, 90),
        ("I;16", 90 * 257, {}, 90),
        ("RGBA", (0, 0, 0, 0), {}, 255),
        ("LA", (0, 128), {}, 127),
        ("P", 0, {"transparency": 0}, 255),
    ],
)
def test_grey_keeps_its_level_and_transparency_is_white(mode, colour, options, level):
    data = saved(Image.new(mode, (40, 40), colour), "PNG", **options)
    assert top_and_bottom(data) == pytest.approx(np.full((2, 3), level), abs=1)


@pytest.mark.parametrize("data", [b"", b"<html>", on_its_side("JPEG")[:-300]], ids=len)
def test_a_broken_file_is_refused(data):
    with pytest.raises(UnreadablePhotoError):
        square(data, 32)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    st.sampled_from([on_its_side(kind) for kind in ("JPEG", "PNG", "WEBP")]),
    st.dictionaries(st.integers(0, 90), st.integers(0, 255), min_size=1, max_size=4),
)
def test_a_damaged_header_gives_pixels_or_a_refusal(data, changes):
    damaged = bytes(changes.get(at, byte) for at, byte in enumerate(data))
    try:
        assert square(damaged, 32).size == (32, 32)
    except UnreadablePhotoError as error:
        assert str(error)
