import io
import re
import struct
from pathlib import Path

import datasets
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms

from imgsum.extract.images.image import fingerprint_of, read_photo, scaled_down
from imgsum.filters.copies import same_photo
from imgsum.schemas.settings.images import ImageLimits
from imgsum.schemas.work import Failure
from tests.support.pictures import difference, picture, saved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

END, SCAN = b"\xff\xd9", b"\xff\xda"
PLAIN = saved(picture())
PROGRESSIVE = saved(picture(), progressive=True)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def read(data, **limits):
    return read_photo(data, ImageLimits(**limits))


def reason(data, **limits):
    found = read(data, **limits)
    return found.reason if isinstance(found, Failure) else None


def loaded(data):
    return datasets.Image().decode_example({"bytes": data, "path": None})


def with_segment(marker, body, data=PLAIN):
    return data[:20] + bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body + data[20:]


def exif(*entries):
    """Each entry is a tag, a type, a count and four bytes."""
    rows = b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
    return b"Exif\0\0II*\0\x08\0\0\0" + struct.pack("<H", len(entries)) + rows + bytes(4)


def turned(orientation):
    return ExifTags.Base.Orientation, 3, 1, bytes([orientation])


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
    assert reason(saved(picture(size=size))) == expected


def test_a_claimed_size_is_refused_before_decoding():
    data = bytearray(PLAIN)
    frame = data.index(b"\xff\xc0")
    data[frame + 5 : frame + 9] = b"\xff\x00\xff\x00"
    assert reason(bytes(data)) == "image_too_large"


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize(
    "options",
    [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"keep_rgb": True, "subsampling": 0}],
)
def test_every_kind_of_jpeg_passes_whole_and_fails_with_a_part_missing(mode, options):
    data = saved(picture().convert(mode), **options)
    photo = read(data)
    assert (photo.jpeg, photo.width, photo.height) == (data, 200, 150)
    assert same_photo(photo.fingerprint, fingerprint_of(saved(loaded(data).convert("RGB"))))
    for cut in range(len(data) // 10, len(data) - 100, len(data) // 10):
        for damaged in data[:cut], data[:cut] + END, data[:cut].ljust(4 * len(data), b"\0") + END:
            assert reason(damaged) == "image_broken"
    middle = len(data) // 2
    assert reason(data[:middle] + data[middle + 300 :]) == "image_broken"


@pytest.mark.parametrize("size", [(200, 150), (129, 161), (128, 128)])
@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize(("mode", "subsampling"), [("L", 2), ("RGB", 1), ("RGB", 2), ("CMYK", 0)])
def test_zeros_for_lost_restart_intervals_are_no_padding(mode, subsampling, progressive, size):
    image = picture(size=size).convert(mode)
    for blocks in 1, 7:
        data = saved(
            image, subsampling=subsampling, progressive=progressive, restart_marker_blocks=blocks
        )
        assert reason(data) is reason(data[:-2] + bytes(500) + END) is None
        restarts = [found.start() for found in re.finditer(rb"\xff[\xd0-\xd7]", data)]
        for cut in restarts[len(restarts) // 2], restarts[-3], restarts[-1]:
            assert reason(data[:cut] + bytes(500)) == "image_broken"


def test_rare_sampling_factors_pass_whole_and_fail_cut():
    data = Path(__file__).with_name("sampled-3x1.jpg").read_bytes()  # by `cjpeg -sample 3x1`
    assert read(data).jpeg == data
    assert same_photo(fingerprint_of(data), fingerprint_of(saved(loaded(data), quality=95)))
    assert {reason(data[:cut] + END) for cut in range(700, len(data) - 99, 99)} == {"image_broken"}


def test_a_progressive_jpeg_cut_between_scans_is_broken():
    starts = [at for at in range(len(PROGRESSIVE)) if PROGRESSIVE.startswith(SCAN, at)]
    assert {reason(PROGRESSIVE[:start] + END) for start in starts} == {"image_broken"}


def test_a_thousand_scans_are_refused_before_decoding():
    last = PROGRESSIVE[PROGRESSIVE.rindex(SCAN) : -2]
    found = read(PROGRESSIVE[:-2] + last * 990 + END)
    assert found == Failure("image_broken", "it has 1,000 scans, and the limit is 100")


@pytest.mark.parametrize("marker", [0xD8, 0xFA])
def test_a_marker_that_loaders_refuse_is_broken(marker):
    assert reason(with_segment(marker, b"text")) == "image_broken"


def scan_parameters(data):
    at = data.index(SCAN) + 11
    return data[:at] + bytes(3) + data[at + 3 :]


HARMLESS = {
    "bytes after the end": lambda data: data + b"trailer" + PLAIN[:900],
    "padding before the end": lambda data: data[:-2] + b"a few spare bytes" + END,
    "zeros before the end": lambda data: data[:-2] + bytes(500) + END,
    "bytes between headers": lambda data: data[:20] + b"junk" + data[20:],
    "an unknown JFIF version": lambda data: data[:11] + b"\7" + data[12:],
    "wrong scan parameters": scan_parameters,
    "a whole thumbnail": lambda data: with_segment(0xE5, saved(picture(size=(8, 8))), data),
}


@pytest.mark.parametrize("oddity", HARMLESS)
def test_a_harmless_oddity_neither_spoils_a_photo_nor_hides_a_cut(oddity):
    data = HARMLESS[oddity](PLAIN)
    assert difference(read(data).jpeg, loaded(PLAIN)) == 0
    assert reason(HARMLESS[oddity](PLAIN[:-900] + END)) == "image_broken"


@pytest.mark.parametrize("data", [PLAIN, PROGRESSIVE], ids=len)
@pytest.mark.parametrize("lost", [1, 2])
def test_a_missing_end_marker_is_put_back(data, lost):
    assert difference(read(data[:-lost]).jpeg, loaded(data)) == 0


@pytest.mark.parametrize("orientation", range(10))
def test_size_and_fingerprint_follow_the_orientation(orientation):
    data = with_segment(0xE1, exif(turned(orientation)))
    photo, shown = read(data), loaded(data)
    assert (photo.width, photo.height) == shown.size
    assert loaded(photo.jpeg).tobytes() == shown.tobytes()
    assert same_photo(photo.fingerprint, fingerprint_of(saved(shown, quality=90)))
    small, *size = scaled_down(data, 100)
    assert max(size) == 100 and difference(small, shown.resize(size, Image.LANCZOS)) < 3


@pytest.mark.parametrize(
    ("marker", "body", "size"),
    [
        (0xE1, b"Exif\0\0" + bytes(40), (200, 150)),
        (0xE1, b"Exif\0\0II", (200, 150)),
        (0xE1, b"Exif\0\0II*\0\xff\xff\xff\x7f", (200, 150)),
        (0xE1, exif(turned(6), (ExifTags.Base.XResolution, 2, 4, b"abc")), (150, 200)),
        (0xE1, exif(turned(8), (ExifTags.IFD.GPSInfo, 2, 4, b"abc")), (150, 200)),
        (0xE1, exif((ExifTags.Base.Orientation, 2, 2, b"6")), (200, 150)),
        (0xE2, b"MPF\0" + bytes(20), (200, 150)),
        (0xE2, b"ICC_PROFILE\0", (200, 150)),
        (0xEE, b"Adobe", (200, 150)),
    ],
)
def test_a_photo_with_odd_metadata_is_kept_and_loads_with_the_same_pixels(marker, body, size):
    photo = read(with_segment(marker, body, saved(picture(), dpi=(72, 72))))
    assert loaded(photo.jpeg).size == (photo.width, photo.height) == size
    assert difference(photo.jpeg, loaded(PLAIN)) == 0
    assert read(photo.jpeg).jpeg == photo.jpeg


def test_a_repair_keeps_the_colour_profile():
    data = with_segment(0xE1, b"Exif\0\0" + bytes(9), saved(picture(), icc_profile=PROFILE))
    assert loaded(read(data).jpeg).info["icc_profile"] == PROFILE


TAGGED = with_segment(0xE1, exif(turned(6), (0x11A, 5, 1, b"\x08"), (0x8769, 4, 1, b"\x08")))


@given(
    st.sampled_from([TAGGED, PROGRESSIVE]),
    st.dictionaries(st.integers(3, 90) | st.integers(3, 900), st.integers(0, 255), max_size=3),
)
def test_damage_gives_a_reason_or_a_photo_that_loads_at_its_stated_size(data, changes):
    found = read(bytes(changes.get(at, byte) for at, byte in enumerate(data)), max_pixels=10**6)
    assert isinstance(found, Failure) or loaded(found.jpeg).size == (found.width, found.height)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_scaling_down(mode):
    whole = picture(size=(901, 601)).convert(mode)
    data = saved(whole, quality=95, icc_profile=PROFILE if mode == "RGB" else None)
    assert scaled_down(data, 901) == (data, 901, 601)
    small, width, height = scaled_down(data, 120)
    assert Image.open(io.BytesIO(small)).size == (width, height) == (120, 80)
    assert difference(small, whole.resize((120, 80), Image.LANCZOS)) < 3
    assert same_photo(fingerprint_of(small), fingerprint_of(data))
    assert loaded(small).info.get("icc_profile") == loaded(data).info.get("icc_profile")
