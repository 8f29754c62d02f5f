"""Puts each site in one split, and lets no photo leak between the splits."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Self

import apache_beam as beam
from pydantic import model_validator

from imgsum.engine.joins import Join
from imgsum.engine.transform import Rows, Transform
from imgsum.filters.duplicates import (
    Use,
    Verdict,
    best_of,
    uses_by_bucket,
    verdicts,
    without_copies,
)
from imgsum.filters.rule_failures import Judge, attempt, judged
from imgsum.filters.samples import enough_photos
from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Drop
from imgsum.schemas.ids import digest, fraction
from imgsum.schemas.samples import Outcome, Sample, Split
from imgsum.schemas.settings.dataset import GroupSettings, Site
from imgsum.schemas.settings.section import Section, Share
from imgsum.schemas.work import Failure
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.outcomes import ApplyRule, JudgeByKey, Outcomes, PartOutcomes, then
from imgsum.transforms.common.step import Step


class SplitSettings(Section):
    validation: Share = 0.02
    """The share of sites in the validation split."""
    test: Share = 0.02
    """The share of sites in the test split."""
    validation_sites: list[Site] = []
    """Sites that are in the validation split, whatever the shares."""
    test_sites: list[Site] = []
    """Sites that are in the test split, whatever the shares."""

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if both := set(self.validation_sites) & set(self.test_sites):
            raise ValueError(f"{min(both)} is in both validation_sites and test_sites")
        if self.validation + self.test > 1:
            raise ValueError("validation and test add up to more than 1")
        return self


class SplitBySite(Step):
    """Splits by site or feed category, keeps held-out photos out of training, and deduplicates."""

    version = 5
    section = "split"
    options: SplitSettings
    reads = ("groups.min_images",)
    reasons = {
        Drop.HELD_OUT_PHOTO: "a validation or test row holds the photo, or a copy",
    }

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        is_settled = build.export and build.export.keeps_splits
        return [(KeepSplits if is_settled else SplitBySite)(build.settings)]

    def expand(self, samples: Rows[Sample]) -> Outcomes:
        shares, limits = self.options, self.settings.groups

        def assigned(sample: Sample) -> list[tuple[Sample, list[tuple[str, Use]]]]:
            sample = replace(sample, split=split_of(sample.page_url, shares, sample.split_key))
            return [(sample, list(uses_by_bucket(sample)))]

        split = samples | "Assign" >> ApplyRule(assigned)
        return then(then(split, _RemoveCopies(limits)), Deduplicate())


class KeepSplits(SplitBySite):
    """Keeps the existing splits, when a single dataset is exported.

    Copies are not searched for again. The result of a search depends on which similar photos are
    present, so a second one could drop rows that the first kept.
    """

    def expand(self, samples: Rows[Sample]) -> Outcomes:
        limits = self.settings.groups
        return then(samples | ApplyRule(lambda s: enough_photos(s, limits)), Deduplicate())


def split_of(page_url: str, shares: SplitSettings, key: str | None = None) -> Split:
    """Chooses a split by a hash of the site, so a site never moves as the crawl grows. Test and
    validation take opposite ends of the hash range, so enlarging one never moves the other's
    sites. A `key`, such as a feed's category, is hashed in place of the site."""
    site = site_of(page_url)
    for split, named in (
        (Split.TEST, shares.test_sites),
        (Split.VALIDATION, shares.validation_sites),
    ):
        if named and site in _sites_of(tuple(named)):
            return split
    place = fraction(key or site)
    if place < shares.test:
        return Split.TEST
    return Split.VALIDATION if place >= 1 - shares.validation else Split.TRAIN


@lru_cache(maxsize=4)
def _sites_of(domains: tuple[str, ...]) -> frozenset[str]:
    """The sites of these domains. A subdomain means its whole site, since a site has one split."""
    return frozenset(site_of(f"https://{domain}/") for domain in domains)


class _RemoveCopies(Transform):
    """Takes (sample, its `uses_by_bucket`) pairs. Drops the photos that repeat within a group, or
    that would leak from a held-out split."""

    def __init__(self, limits: GroupSettings) -> None:
        super().__init__()
        self._limits = limits

    def expand(self, rows: Rows[Any]) -> Outcomes:
        limits = self._limits

        def unleaked(_: str, same: Iterable[Sample], found: Iterable[Any]) -> Iterator[Outcome]:
            failure = next((verdict for verdict in found if isinstance(verdict, Failure)), None)
            for sample in same:
                yield from judged(sample, failure or (lambda s: without_copies(s, found, limits)))

        uses = rows | "Buckets" >> beam.FlatMapTuple(lambda _, uses: uses)
        by_id = rows | "ById" >> beam.MapTuple(lambda sample, _: (sample.id, sample))
        copies = (uses,) | "Copies" >> Join(_verdicts_by_sample)
        return (by_id, copies) | "Leaks" >> Join(unleaked) | PartOutcomes()


def _verdicts_by_sample(_: str, bucket: Iterable[Use]) -> Iterable[tuple[str, Verdict | Failure]]:
    """If a bucket cannot be compared, any of its samples may leak, so all of them fail."""
    found = attempt(verdicts, bucket)
    if isinstance(found, Failure):
        return ((use[3], found) for use in bucket)
    return ((use[3], found[use[0]]) for use in bucket if use[0] in found) if found else ()


class Deduplicate(JudgeByKey):
    """Among samples with the same photos, keeps the one with the best text, then the most pixels,
    and gives it an id made from those photos. Samples that an exported dataset had published side
    by side all stay."""

    def __init__(self) -> None:
        super().__init__(
            lambda s: digest(s.kind, sorted(p.identity for p in s.photos)), _first_only
        )


def _first_only(same: Iterable[Sample]) -> Judge:
    first = best_of(same)
    peers = (sample for sample in same if sample.is_published_with(first))
    by_new_id: dict[str, str] = {}
    for sample in [first, *sorted(peers, key=lambda sample: sample.precedence)]:
        originals = sorted(photo.original for photo in sample.photos)
        by_new_id.setdefault(digest(sample.kind, originals), sample.id)
    new_ids = {old: new for new, old in by_new_id.items()}

    def judge(sample: Sample) -> Iterable[Outcome]:
        if sample.id in new_ids:
            return [replace(first if sample.id == first.id else sample, id=new_ids[sample.id])]
        return sample.drop(Drop.DUPLICATE, f"of {first.page_url}")

    return judge
