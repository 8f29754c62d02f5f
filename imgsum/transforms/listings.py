"""A listing is often crawled under several URLs, which sort or filter the same products."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from imgsum.engine.transform import Rows
from imgsum.filters.rule_failures import Judge
from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.samples import Outcome, Sample
from imgsum.transforms.common.outcomes import JudgeByKey, OnlyFor, Outcomes
from imgsum.transforms.common.step import Step

# These bound the memory and the time for a site with very many listings under one summary.
_MOST_KEEPERS = 10_000
_MOST_KEEPERS_A_PHOTO = 32


class OneGroupAListing(Step):
    """Keeps the largest of a site's groups that share a summary and most of their photos."""

    version = 3

    def expand(self, samples: Rows[Sample]) -> Outcomes:
        compare = JudgeByKey(listing_key, one_group_a_listing)
        return samples | OnlyFor([Kind.GROUP, Kind.PRODUCT], compare)


def listing_key(sample: Sample) -> str:
    """The same for the rows that may be one listing or product."""
    return f"{sample.kind} {site_of(sample.page_url)} {sample.text or sample.source}"


@dataclass(frozen=True, order=True)
class _Listing:
    """Sorts the largest first."""

    fewer_photos: int
    url: str
    id: str
    dataset: str
    photos: list[str] = field(compare=False)


def _listing(group: Sample) -> _Listing:
    photos = [photo.identity for photo in group.photos]
    return _Listing(-len(photos), group.page_url, group.id, group.published_in, photos)


def one_group_a_listing(groups: Iterable[Sample]) -> Judge:
    """Compares one site's groups that have the same summary. A group is dropped if a larger, kept
    group has most of its photos, so the further pages of a listing, which have other photos, stay.
    Two groups from the same published dataset are not compared again."""
    keepers: dict[str, list[_Listing]] = defaultdict(list)

    def larger_twin(group: _Listing) -> _Listing | None:
        shared = Counter(
            other
            for photo in group.photos
            for other in keepers.get(photo, ())
            if other < group and not (group.dataset and group.dataset == other.dataset)
        )
        twins = (other for other, count in shared.most_common() if 2 * count > len(group.photos))
        return next(twins, None)

    for group in heapq.nsmallest(_MOST_KEEPERS, map(_listing, groups)):
        for photo in () if larger_twin(group) else set(group.photos):
            if len(keepers[photo]) < _MOST_KEEPERS_A_PHOTO:
                keepers[photo].append(group)

    def judge(group: Sample) -> Iterable[Outcome]:
        larger = larger_twin(_listing(group))
        return group.drop(Drop.DUPLICATE, f"of {larger.url}") if larger else [group]

    return judge
