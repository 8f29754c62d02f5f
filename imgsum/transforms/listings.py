"""A listing is often crawled under several URLs, which sort or filter the same products."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from imgsum.engine.transform import Rows
from imgsum.filters.rule_failures import Judge
from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.samples import Outcome, Sample
from imgsum.transforms.common.outcomes import JudgeByKey, Outcomes
from imgsum.transforms.common.step import Step


class OneGroupAListing(Step):
    """Keeps the largest of a site's groups that share a summary and most of their photos."""

    version = 2

    def expand(self, samples: Rows[Sample]) -> Outcomes:
        return samples | JudgeByKey(listing_key, one_group_a_listing)


def listing_key(sample: Sample) -> str:
    """The same for the rows that may be one listing or product. Each pair has its own key."""
    if sample.kind is Kind.PAIR:
        return sample.id
    return f"{sample.kind} {site_of(sample.page_url)} {sample.text}"


def one_group_a_listing(groups: Iterable[Sample]) -> Judge:
    """Compares one site's groups that have the same summary. A group is dropped if a larger, kept
    group has most of its photos, so the further pages of a listing, which have other photos, stay.
    Two groups from the same published dataset are not compared again."""
    largest_first = sorted(
        (-len(g.photos), g.page_url, g.id, g.dataset, [photo.identity for photo in g.photos])
        for g in groups
    )
    holders: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
    same_as: dict[str, str] = {}
    for _, url, name, dataset, photos in largest_first:
        holding = (holder for photo in photos for holder in holders[photo])
        shared = Counter(holder for holder in holding if not dataset or holder[2] != dataset)
        if shared and 2 * (most := shared.most_common(1)[0])[1] > len(photos):
            same_as[name] = most[0][0]
        else:
            for photo in dict.fromkeys(photos):
                holders[photo].append((url, name, dataset))

    def judge(group: Sample) -> Iterable[Outcome]:
        larger = same_as.get(group.id)
        return group.drop(Drop.DUPLICATE, f"of {larger}") if larger else [group]

    return judge
