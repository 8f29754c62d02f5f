import io
import struct

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw

from benchmarks import copies
from benchmarks.product_photos import product_photos
from imgsum.extract.images.image import fingerprint_of, read_photo
from imgsum.filters.copies import bucket_keys, copies_among, same_photo
from imgsum.filters.true_copies import is_true_copy
from imgsum.schemas.fingerprint import records_of, without_sketches
from imgsum.schemas.settings.images import ImageLimits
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
    assert len(without_sketches(one)) <= 200 and 1 <= len(bucket_keys(one)) <= 8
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
    photos = [of(zinc), of(iron), of(iron, comment="saved again"), of(zinc.reduce(2), quality=95)]
    assert copies_among(photos, ["a", "a", "a", "a"]) == [[1, 2]]
    assert copies_among(photos, ["a", "a", "a", "b"]) == [[0, 3], [1, 2]]


@pytest.mark.xfail(
    strict=True, raises=AssertionError, reason="between sites, a word differs less than a copy may"
)
def test_two_sites_products_that_differ_by_a_word_stay_apart():
    photos = [of(on_white("gray", label)) for label in ("Zinc 10", "Iron 25")]
    assert copies_among(photos, ["a", "b"]) == []


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def lookup_profile(space, colour_of):
    """An ICC profile whose one table gives a colour for each corner of the space."""
    channels = {b"GRAY": 1, b"RGB ": 3, b"CMYK": 4}[space]
    corners = np.array(list(np.ndindex(*[2] * channels)))
    colours = Image.fromarray(np.uint8([[colour_of(corner) for corner in corners]]))
    lab = ImageCms.profileToProfile(
        colours, ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB"), outputMode="LAB"
    )
    grid = np.stack([np.asarray(band) for band in lab.split()], axis=2).tobytes()
    matrix, ramp = (np.eye(3) * 65536).astype(">i4").tobytes(), bytes(range(256))
    table = b"mft1" + bytes([0] * 4 + [channels, 3, 2, 0]) + matrix + ramp * channels + grid
    table += ramp * 3
    header = struct.pack(
        ">I4xI4s4s4s12x4s", 144 + len(table), 2 << 24, b"scnr", space, b"Lab ", b"acsp"
    )
    return header.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


PROFILES = {
    "RGB": lookup_profile(b"RGB ", lambda lights: 30 + 210 * lights),
    "L": lookup_profile(b"GRAY", lambda light: [60 + 195 * light[0]] * 3),
    "CMYK": lookup_profile(b"CMYK", lambda inks: (250 - 200 * inks[:3]) * (1 - inks[3])),
}


@pytest.mark.parametrize("mode", PROFILES)
def test_a_copy_may_keep_apply_or_drop_the_colour_profile(mode):
    whole, profile = picture(3, (801, 533)).convert(mode), PROFILES[mode]
    small = whole.resize((400, 266))
    in_srgb = ImageCms.profileToProfile(
        small, io.BytesIO(profile), io.BytesIO(SRGB), outputMode="RGB"
    )
    files = [saved(small, icc_profile=profile), saved(in_srgb, icc_profile=SRGB), saved(small)]
    if mode != "CMYK":
        files.append(saved(small, "PNG", icc_profile=profile))
    one = of(whole, icc_profile=profile)
    other = of(picture(4, (801, 533)).convert(mode), icc_profile=profile)
    assert not same_photo(of(in_srgb), of(small)) and not same_photo(one, other)
    for file in files:
        copy = read_photo(file, ImageLimits(convert=True)).fingerprint
        assert same_photo(one, copy) and set(bucket_keys(one)) & set(bucket_keys(copy))
        assert is_true_copy(one, copy)
        assert copies_among([other, one, copy], ["a"] * 3) == [[1, 2]]


@pytest.mark.parametrize("profile", [SRGB, b"damaged", PROFILES["CMYK"]], ids=len)
def test_a_profile_that_changes_nothing_leaves_the_fingerprint(profile):
    assert of(picture(), icc_profile=profile) == of(picture())


def test_a_hot_bucket_gives_whole_sets():
    rng = np.random.default_rng(0)
    records = np.concatenate([records_of(of(picture(n))) for n in (0, 1)])[np.arange(3_000) % 2]
    records["coarse"] += rng.integers(-2, 3, records["coarse"].shape, np.int16)
    found = copies_among([record.tobytes() for record in records])
    assert found == [list(range(0, 3_000, 2)), list(range(1, 3_000, 2))]


def test_copies_are_found_in_a_hot_bucket_of_photos_that_look_alike():
    rng = np.random.default_rng(0)
    records = records_of(of(on_white("silver")))[np.zeros(10_000, int)]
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
    lenient, strict = found.pop("Half size, nearest neighbour")
    assert lenient >= 0.85 and strict >= 0.8
    assert min(map(min, found.values())) >= 0.95
