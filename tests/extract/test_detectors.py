"""Finding and blurring faces, and measuring writing."""

import io
import random
import subprocess
import sys

import numpy as np
import pytest
from PIL import ExifTags, Image

from imgsum.extract.images.faces import blurred, count_faces, why_no_detector
from imgsum.extract.images.jpeg import Jpeg
from imgsum.extract.images.writing import text_share
from tests.support.crawls import notice
from tests.support.pictures import banner, difference, picture, saved, with_face

needs_faces = pytest.mark.skipif(bool(why_no_detector()), reason="there is no face detector")
COUPLE = with_face(with_face(picture(1, (400, 300)), (20, 40, 150)), (250, 150, 110))


def faces_left(jpeg):
    return blurred(jpeg).faces


@needs_faces
def test_faces_are_counted():
    assert count_faces(COUPLE) == 2
    assert [count_faces(image) for image in (picture(1), picture(2), banner())] == [0, 0, 0]


@needs_faces
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_blurring_hides_the_faces_and_keeps_the_rest(mode):
    given = saved(COUPLE.convert(mode), quality=95, exif=notice("Ann"))
    jpeg, faces = blurred(given)
    assert (faces, faces_left(jpeg)) == (2, 0)
    image = Image.open(io.BytesIO(jpeg))
    assert (image.size, image.getexif()[ExifTags.Base.Copyright]) == ((400, 300), "Ann")
    away = 0, 220, 200, 300
    assert difference(saved(image.crop(away), "PNG"), COUPLE.convert(mode).crop(away)) < 2


@needs_faces
def test_a_photo_stored_on_its_side_is_searched_upright():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    jpeg, faces = blurred(saved(COUPLE.transpose(Image.Transpose.ROTATE_90), exif=exif))
    assert (faces, faces_left(jpeg), Jpeg(jpeg).shown_size) == (2, 0, (400, 300))


@needs_faces
@pytest.mark.parametrize("box", [(1100, 700, 90), (300, 0, 1000), (-60, -20, 400)])
def test_small_large_and_cut_off_faces_on_a_plain_ground_are_blurred(box):
    jpeg, faces = blurred(saved(with_face(Image.new("RGB", (1500, 1000), "white"), box)))
    assert (faces, faces_left(jpeg)) == (1, 0)


@needs_faces
def test_a_crowd_fails_if_the_detector_cannot_list_all_its_faces():
    head = with_face(picture(1, (240, 240)), (0, 0, 240)).resize((20, 20))
    crowd = Image.fromarray(np.tile(head, (32, 32, 1)))
    assert blurred(saved(crowd, quality=95)).reason == "faces_unchecked"


@needs_faces
def test_a_photo_without_faces_keeps_its_bytes_and_a_broken_one_fails():
    assert blurred(saved(picture())) == (saved(picture()), 0)
    assert blurred(saved(COUPLE)[:100]).reason == "faces_unchecked"


def test_the_share_of_text_grows_with_the_writing():
    none, one, four = (text_share(banner(lines)) for lines in (0, 1, 4))
    assert none == 0 < one < 0.15 < four < 0.6
    assert max(text_share(picture(seed)) for seed in range(5)) == 0


@needs_faces
def test_any_size_and_pattern_gives_a_result():
    rng = random.Random(0)
    for _ in range(25):
        size = rng.choice([1, 2, 7, 33, 300]), rng.choice([1, 3, 31, 64, 700])
        cells = np.random.default_rng(rng.randrange(99)).random((rng.choice([1, 4, 60]),) * 2)
        image = Image.fromarray(cells > 0.5).convert("RGB").resize(size, Image.NEAREST)
        assert 0 <= text_share(image) <= 1
        assert Jpeg(blurred(saved(image)).jpeg).shown_size == size


@needs_faces
def test_the_detector_starts_no_threads_beside_pytorch():
    """Its threads would spin, and take eight times the CPU on a busy machine."""
    program = """
import psutil, torch
from imgsum.extract.images.faces import count_faces, why_no_detector
from tests.support.pictures import picture
why_no_detector()
before = psutil.Process().num_threads()
count_faces(picture())
assert psutil.Process().num_threads() == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)
