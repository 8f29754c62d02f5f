"""Finds the groups that show one set of goods under several summaries.

Groups are compared only within buckets, and there only with the few best, so the work grows in step
with the number of groups.
"""

import heapq
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from imgsum.filters.shortening import short_fit, short_summary, shortened, unseen_in
from imgsum.filters.text.splitting import keys_of
from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Drop
from imgsum.schemas.ids import fraction
from imgsum.schemas.samples import Outcome, Sample

SAME_SET = 0.8
"""Two groups are one set if each has this share of its photos in the other."""

_COMPARED_WITH = 32
_MINHASHES = 12
_PHOTOS_A_MINHASH = 3


class Outline(NamedTuple):
    """What is compared of a group. Of two, the one that sorts first is the better."""

    misfit: float
    fewer_photos: int
    url: str
    id: str
    dataset: str
    site: str
    language: str
    summary: str
    short: str
    """The summary without the words that the photos give no evidence for."""
    only_purposes: bool
    """Whether all those words say what the goods are for, and the image model saw none of them."""
    photos: frozenset[str]


Verdict = Outline | None
"""The better group that takes a group's place, or None if the group must shorten its summary."""


def outlines_by_bucket(group: Sample) -> Iterator[tuple[str, Outline]]:
    """Each photo is a bucket. Those of a large shop's photos can be crowded with other sets, so
    each MinHash is one too: a few photos that similar groups are likely to choose alike."""
    photos = frozenset(photo.identity[:16] for photo in group.photos)
    suits_purpose = group.grounding and group.grounding.suits_purpose
    outline = Outline(
        -short_fit(group),
        -len(photos),
        group.page_url,
        group.id,
        group.published_in,
        site_of(group.page_url),
        group.language,
        group.text or "",
        short_summary(group),
        all(qualifier.is_purpose for qualifier in unseen_in(group)) and not suits_purpose,
        photos,
    )
    yield from ((photo, outline) for photo in photos)
    for seed in range(_MINHASHES):
        ranked = sorted((fraction(f"{seed} {photo}"), photo) for photo in photos)
        yield " ".join([str(seed), *(photo for _, photo in ranked[:_PHOTOS_A_MINHASH])]), outline


def verdicts_in(bucket: Iterable[Outline]) -> Iterator[tuple[str, Verdict]]:
    """The verdicts on a bucket's groups, by id."""
    best = heapq.nsmallest(_COMPARED_WITH, bucket)
    shortening: set[str] = set()
    for group in bucket if len(best) > 1 else ():
        rivals = [other for other in best if other < group and _overlap(other, group)]
        if winner := next((other for other in rivals if _replaces(other, group)), None):
            yield group.id, winner
        elif any(_is_in_doubt(group, other) for other in rivals):
            yield group.id, None
        shortening.update(other.id for other in rivals if _is_in_doubt(other, group))
    yield from ((name, None) for name in shortening)


def after_verdicts(group: Sample, verdicts: Iterable[Verdict]) -> Iterable[Outcome]:
    if winner := min(filter(None, verdicts), default=None):
        return group.drop(Drop.DUPLICATE, f"of {winner.url}")
    return [shortened(group) if any(verdict is None for verdict in verdicts) else group]


def _is_within(group: Outline, other: Outline) -> bool:
    return len(group.photos & other.photos) / len(group.photos) >= SAME_SET


def _overlap(group: Outline, other: Outline) -> bool:
    """Two groups from the same published dataset are not compared again."""
    is_settled = bool(group.dataset) and group.dataset == other.dataset
    return not is_settled and (_is_within(group, other) or _is_within(other, group))


def _replaces(better: Outline, group: Outline) -> bool:
    """Of one site's groups that come to the same summary, `OneGroupAListing` keeps the largest."""
    is_one_listing = (better.site, better.short) == (group.site, group.short)
    return not is_one_listing and _is_within(group, better) and _is_within(better, group)


def _is_in_doubt(group: Outline, other: Outline) -> bool:
    """Whether the other group shows that this one's qualifiers did not choose its photos."""
    if group.summary == other.summary or group.language != other.language:
        return False
    if _is_within(group, other) and _is_within(other, group):
        return True
    part, whole = (group, other) if _is_within(group, other) else (other, group)
    # Evidence for a colour or a material is often missed, and a subset's photos were chosen by it.
    if not (part.only_purposes and group.only_purposes):
        return False
    return part.short == whole.short or (
        group is part and set(keys_of(part.short)) <= set(keys_of(whole.summary))
    )
