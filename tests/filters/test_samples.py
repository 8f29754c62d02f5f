from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsum.filters.samples import choose_photos, enough_photos
from imgsum.schemas.drops import Drop, Dropped, Kind
from imgsum.schemas.samples import Photo, Sample, Span
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import Failure, Probe
from imgsum.transforms.splits import SplitSettings, split_of

CDN = "https://cdn.example/"


def usable(name, sha256, side=200):
    return {CDN + name: Probe(CDN + name, sha256, side, side, Span("pack", 0, 1))}


def sample(kind, wanted):
    urls = [[CDN + name for name in names] for names in wanted]
    return Sample(kind, "id", "page", "https://shop.example/", "Boots", wanted=urls)


def test_the_largest_usable_candidate_is_taken():
    probes = usable("s", "s", 150) | usable("m", "m", 600)
    probes[CDN + "xl"] = Probe(CDN + "xl", failure=Failure(Drop.NOT_JPEG))
    (pair,) = choose_photos(sample(Kind.PAIR, [["s", "absent", "xl", "m"]]), probes, Settings())
    assert pair.image_urls == [CDN + "m"]


@given(st.lists(st.integers(0, 99), min_size=1, max_size=90), st.booleans())
def test_each_product_is_kept_or_audited_once(numbers, strict):
    probes = {}
    for number in range(80):
        probes |= usable(str(number), sha256=str(number % 70))
    group = sample(Kind.GROUP, [[str(number)] for number in numbers])
    outcomes = list(choose_photos(group, probes, Settings(strict=strict)))
    kept = [outcome for outcome in outcomes if isinstance(outcome, Sample)]
    audited = Counter(outcome.kind for outcome in outcomes if isinstance(outcome, Dropped))
    assert len(kept) + audited[Kind.GROUP] == 1
    assert sum(len(group.photos) for group in kept) + audited[Kind.IMAGE] == len(numbers)
    assert all(5 <= len({photo.sha256 for photo in group.photos}) <= 64 for group in kept)


def test_splits_follow_their_shares_and_never_part_a_site():
    shares = SplitSettings()
    splits = [split_of(f"https://shop{n}.com/a", shares) for n in range(5000)]
    assert splits == [split_of(f"http://www.shop{n}.com/b", shares) for n in range(5000)]
    assert 70 < splits.count("test") < 130
    assert 70 < splits.count("validation") < 130


@pytest.mark.parametrize("kind", [Kind.GROUP, Kind.PAIR])
def test_a_published_row_without_pixels_goes_with_its_last_photo(kind):
    photo = Photo("https://ash.example/0.jpg", "ab", 90, 90, Span("", 0, 0))
    row = Sample(kind, "", "", "", "", wanted=[[photo.url]], photos=[photo], dataset="0")
    limits = Settings(groups={"min_images": 1}).groups
    assert not any(isinstance(o, Sample) for o in enough_photos(replace(row, photos=[]), limits))
