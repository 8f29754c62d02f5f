import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from imgsum.extract.jpeg import inspect_jpeg
from imgsum.schemas.settings.images import ImageLimits
from imgsum.schemas.work import Failure, ImageFacts
from tests.support.crawls import photo


def reason(data, **limits):
    found = inspect_jpeg(data, ImageLimits(**limits))
    return found.reason if isinstance(found, Failure) else None


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ((101, 101), None),
        ((100, 300), "image_too_small"),
        ((303, 101), None),
        ((101, 304), "image_too_narrow"),
    ],
)
def test_shape(size, expected):
    assert reason(photo(size=size)) == expected


@pytest.mark.parametrize("format", ["PNG", "WEBP", "GIF"])
def test_other_formats(format):
    assert reason(photo(format=format)) == "not_jpeg"


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("progressive", [False, True])
def test_every_kind_of_jpeg_passes_whole_and_fails_cut(mode, progressive):
    file = io.BytesIO()
    Image.effect_noise((200, 150), 50).convert(mode).save(file, "JPEG", progressive=progressive)
    data = file.getvalue()
    assert inspect_jpeg(data, ImageLimits()) == ImageFacts(True, 200, 150)
    assert [reason(data[: len(data) * n // 10]) for n in range(1, 10)] == ["image_broken"] * 9


def test_a_claimed_size_is_refused_before_decoding():
    data = bytearray(photo(size=(160, 120)))
    frame = data.index(b"\xff\xc0")
    data[frame + 5 : frame + 9] = b"\xff\x00\xff\x00"
    assert reason(bytes(data)) == "image_too_large"


def test_a_bad_exif_block_does_not_spoil_a_photo():
    exif = b"Exif\0\0II*\0\xff\xff\xff\x7f"
    data = photo()
    assert reason(data[:2] + b"\xff\xe1" + (len(exif) + 2).to_bytes(2) + exif + data[2:]) is None


@given(st.integers(0, 700), st.binary(max_size=20))
def test_damage_is_a_reason_and_never_an_exception(place, junk):
    data = photo()
    found = inspect_jpeg(data[:place] + junk + data[place + 5 :], ImageLimits(max_pixels=10**6))
    assert isinstance(found, Failure) or min(found.width, found.height) > 100
