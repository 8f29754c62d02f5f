import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import IFDRational

from examples.place import write_photo
from imgsum.places.exif import find_photos, read_camera
from imgsum.places.records import Camera
from imgsum.schemas.errors import ImgsumError, UsageError

HERE = {1: "N", 2: (10.0, 30.0, 0.0), 3: "E", 4: (20.0, 0.0, 0.0)}
UNDEFINED = IFDRational(0, 0)


def tagged(folder, gps, focal_length=None, orientation=1, size=(8, 8), suffix="jpg"):
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = gps
    exif[ExifTags.Base.Orientation] = orientation
    if focal_length:
        exif[ExifTags.IFD.Exif] = {ExifTags.Base.FocalLengthIn35mmFilm: focal_length}
    Image.new("RGB", size).save(folder / f"a.{suffix}", exif=exif.tobytes())
    return str(folder / f"a.{suffix}")


def test_real_photos_match_their_expected_position_and_heading(shared):
    folder = shared / "data/places"
    expected = json.loads((folder / "expected.json").read_text())
    assert len(expected) == 7
    for name, facts in expected.items():
        camera = read_camera(str(folder / name))
        assert (camera.lat, camera.lon) == pytest.approx((facts["lat"], facts["lon"]), abs=2e-7)
        assert camera.heading == pytest.approx(facts["heading"], abs=1e-4)
        assert camera.heading_ref == facts["heading_ref"]


@given(st.floats(-90, 90), st.floats(1, 180), st.sampled_from([1, -1]), st.integers(0, 359))
def test_positions_come_back_in_every_hemisphere(tmp_path_factory, lat, lon, sign, heading):
    path = tmp_path_factory.getbasetemp() / "round-trip.jpg"
    write_photo(path, lat, lon * sign, heading)
    camera = read_camera(str(path))
    assert (camera.lat, camera.lon) == pytest.approx((lat, lon * sign), abs=1e-6)
    assert camera.heading == heading


@pytest.mark.parametrize("suffix", ["png", "webp", "tif"])
def test_other_formats(tmp_path, suffix):
    exif = Image.open(tagged(tmp_path, HERE)).getexif()
    Image.new("RGB", (8, 8)).save(tmp_path / f"a.{suffix}", exif=exif.tobytes())
    assert read_camera(str(tmp_path / f"a.{suffix}")) == Camera(10.5, 20)


def test_a_photo_past_pillows_pixel_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 4)
    assert read_camera(tagged(tmp_path, HERE)) == Camera(10.5, 20)


def test_heic(request):
    assert read_camera(str(request.path.parent / "tagged.heic")) == Camera(-33.5, 151.25, 90, "T")


def test_flags_override_each_value_on_its_own(tmp_path):
    photo = tagged(tmp_path, HERE | {16: "M", 17: 45.0})
    assert read_camera(photo, position=(1, 2)) == Camera(1, 2, 45, "M")
    assert read_camera(photo, heading=-90) == Camera(10.5, 20, 270, "T")


@pytest.mark.parametrize(
    "gps",
    [
        {0: b"\2\2\0\0"},
        HERE | {2: (0.0, 0.0, 0.0), 4: (0.0, 0.0, 0.0)},
        HERE | {2: (UNDEFINED,) * 3},
        HERE | {2: (95.0, 0.0, 0.0)},
        HERE | {9: "V"},
    ],
)
def test_no_fix_is_no_position(tmp_path, gps):
    with pytest.raises(ImgsumError, match="no GPS position"):
        read_camera(tagged(tmp_path, gps))


def test_an_undefined_heading_is_no_heading(tmp_path):
    assert read_camera(tagged(tmp_path, HERE | {17: UNDEFINED})).heading is None


def test_a_void_position_can_be_overridden_and_an_active_one_is_read(tmp_path):
    assert read_camera(tagged(tmp_path, HERE | {9: "V"}), position=(1, 2)) == Camera(1, 2)
    assert read_camera(tagged(tmp_path, HERE | {9: "A"})) == Camera(10.5, 20)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize(
    ("size", "orientation", "portrait"),
    [((12, 8), 1, False), ((12, 8), 6, True), ((8, 12), 1, True), ((8, 12), 8, False)],
)
def test_field_of_view_follows_the_shape_as_shown(tmp_path, suffix, size, orientation, portrait):
    camera = read_camera(tagged(tmp_path, HERE, 18, orientation, size, suffix))
    assert (camera.portrait, camera.field_of_view) == (portrait, 67.4 if portrait else 90)


@given(st.dictionaries(st.integers(0, 250), st.integers(0, 255), max_size=6))
def test_damaged_exif_gives_a_position_on_earth_or_our_error(town, changes):
    data = bytearray((town / "photo.jpg").read_bytes())
    for offset, byte in changes.items():
        data[offset] = byte
    (town / "damaged").write_bytes(data)
    with suppress(ImgsumError):
        camera = read_camera(str(town / "damaged"))
        assert abs(camera.lat) <= 90 and abs(camera.lon) <= 180


def test_folders_are_searched_for_photos(tmp_path):
    (tmp_path / "sub").mkdir()
    with pytest.raises(UsageError, match="no photos in"):
        find_photos([str(tmp_path)])
    for name in ("b.JPG", "sub/a.heic", "._b.JPG", "notes.txt"):
        (tmp_path / name).touch()
    assert find_photos([str(tmp_path)]) == [f"{tmp_path}/b.JPG", f"{tmp_path}/sub/a.heic"]
