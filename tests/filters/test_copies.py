import numpy as np
import pytest
from PIL import Image, ImageDraw

from benchmarks import copies
from benchmarks.product_photos import product_photos
from imgsum.extract.image import fingerprint_of
from imgsum.filters.copies import bucket_keys, copies_among, same_photo
from imgsum.schemas.fingerprint import FINGERPRINT
from tests.support.pictures import picture, saved


def of(image, **options):
    return fingerprint_of(saved(image, **options))


def on_white(colour, label=""):
    image = Image.new("RGB", (400, 400), "white")
    shading = picture(size=(60, 200)).convert("L").convert("RGB")
    image.paste(Image.blend(shading, Image.new("RGB", shading.size, colour), 0.7), (170, 100))
    ImageDraw.Draw(image).text((176, 190), label, "white", font_size=13)
    return image


@pytest.mark.parametrize("seed", range(10))
def test_a_copy_shares_a_bucket_and_another_photo_does_not(seed):
    image = picture(seed, (801, 533))
    one, copy, other = of(image), of(image.resize((200, 133)), quality=60), of(picture(seed + 1))
    assert len(one) <= 200 and 1 <= len(bucket_keys(one)) <= 8
    assert set(bucket_keys(one)) & set(bucket_keys(copy))
    assert not set(bucket_keys(one)) & set(bucket_keys(other))
    assert copies_among([one, other, copy]) == [[0, 2]]


@pytest.mark.parametrize(
    "colours", [("black", "#000030"), ("#c04040", "#40a040"), ("#808080", "#989898")]
)
def test_colour_variants_are_different(colours):
    assert not same_photo(*(of(on_white(colour)) for colour in colours))


def test_a_stretched_or_mirrored_photo_is_different():
    assert not same_photo(of(picture()), of(picture(size=(200, 200))))
    assert not same_photo(of(picture()), of(picture().transpose(Image.Transpose.FLIP_LEFT_RIGHT)))


def test_one_sites_products_that_differ_by_a_word_stay_apart():
    zinc, iron = on_white("gray", "Zinc 10"), on_white("gray", "Iron 25")
    photos = [of(zinc), of(iron), of(iron, comment="saved again"), of(zinc.reduce(2))]
    assert copies_among(photos, ["a", "a", "a", "a"]) == [[1, 2]]
    assert copies_among(photos, ["a", "a", "a", "b"]) == [[0, 3], [1, 2]]
    assert copies_among(photos[:2], ["a", "b"]) == [[0, 1]]


def test_a_hot_bucket_gives_whole_sets():
    rng = np.random.default_rng(0)
    records = np.frombuffer(of(picture(0)) + of(picture(1)), FINGERPRINT)[np.arange(3_000) % 2]
    records["coarse"] += rng.integers(-2, 3, records["coarse"].shape, np.int16)
    found = copies_among([record.tobytes() for record in records])
    assert found == [list(range(0, 3_000, 2)), list(range(1, 3_000, 2))]


def test_copies_are_found_in_a_hot_bucket_of_photos_that_look_alike():
    rng = np.random.default_rng(0)
    records = np.frombuffer(of(on_white("silver")), FINGERPRINT)[np.zeros(10_000, int)]
    records["fine"] = rng.normal(0, 12, records["fine"].shape).round()
    records["fine"][1:400:2] = records["fine"][:400:2] + rng.integers(-1, 2, (200, 116))
    found = copies_among([record.tobytes() for record in records])
    assert len(found) >= 196 and all(one + 1 == other < 400 for one, other in found)


@pytest.mark.parametrize("count", [0, 1])
def test_no_pair_has_no_copies(count):
    assert copies_among([of(picture())] * count, ["a"] * count) == []


def test_the_figures_on_real_photos(shared):
    photos = product_photos(shared)
    assert copies.joined_products(photos) < 0.001 * len({photo.product for photo in photos})
    found = copies.shares_found(photos[::12])
    assert found.pop("Half size, nearest neighbour") >= 0.85
    assert min(found.values()) >= 0.95
