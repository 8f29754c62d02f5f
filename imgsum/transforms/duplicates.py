"""The rules that look across the whole dataset: copies, duplicates, splits and the site cap."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import apache_beam as beam

from imgsum.engine.joins import Join, keyed
from imgsum.engine.transform import Rows, Transform
from imgsum.filters.duplicates import (
    Verdict,
    one_group_a_listing,
    uses_by_bucket,
    verdicts,
    without_copies,
)
from imgsum.filters.samples import enough_photos, split_of
from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.ids import digest
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings import Settings
from imgsum.transforms.outcomes import ApplyRule, Outcomes, then


class SplitBySite(Transform):
    """Gives each sample its split. Resized copies count as one photo, and training loses every
    photo that a held-out row has. Samples that are then the same are deduplicated."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    def expand(self, samples: Rows[Sample]) -> Outcomes:
        shares, limits = self._settings.split, self._settings.groups

        def unleaked(
            _: str, same: Iterable[Sample], copies: Iterable[Verdict]
        ) -> Iterator[Outcome]:
            for sample in same:
                yield from without_copies(sample, copies, limits)

        split = samples | "Assign" >> beam.Map(
            lambda s: replace(s, split=split_of(s.page_url, shares))
        )
        uses = split | "Buckets" >> beam.FlatMap(uses_by_bucket)
        copies = (uses,) | "Copies" >> Join(lambda _, bucket: verdicts(bucket))
        judged = (keyed(split, "ById", lambda s: s.id), copies) | "Leaks" >> Join(unleaked)
        return then(judged | ApplyRule(), Deduplicate())


class KeepSplits(Transform):
    """For the rows of one dataset, which has settled their splits and copies. A second search
    would not agree with the first, since what it finds depends on which look-alikes are left."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._limits = settings.groups

    def expand(self, samples: Rows[Sample]) -> Outcomes:
        limits = self._limits
        return then(samples | ApplyRule(lambda s: enough_photos(s, limits)), Deduplicate())


class _ByKey(Transform):
    """Applies a rule to the samples that share a key."""

    def _applied(
        self,
        samples: Rows[Sample],
        key: Callable[[Sample], str],
        rule: Callable[[Iterable[Sample]], Iterable[Outcome]],
    ) -> Outcomes:
        return (keyed(samples, "Key", key),) | Join(lambda _, same: rule(same)) | ApplyRule()


class Deduplicate(_ByKey):
    """Of samples with the same photos, keeps the one with the most pixels and then the smallest
    page URL, with an id made from those photos. Look-alikes that it was published with stay."""

    def expand(self, samples: Rows[Sample]) -> Outcomes:
        return self._applied(
            samples, lambda s: digest(s.kind, sorted(p.identity for p in s.photos)), _first_only
        )


def _first_only(same: Iterable[Sample]) -> Iterator[Outcome]:
    first = min(same, key=lambda sample: sample.precedence)
    peers = (sample for sample in same if sample.is_published_with(first))
    kept: dict[str, Sample] = {}
    for sample in [first, *sorted(peers, key=lambda sample: sample.precedence)]:
        kept.setdefault(digest(sample.kind, sorted(p.original for p in sample.photos)), sample)
    yield from (replace(sample, id=name) for name, sample in kept.items())
    staying = {sample.id for sample in kept.values()}
    for sample in same:
        if sample.id not in staying:
            yield from sample.drop(Drop.DUPLICATE, f"of {first.page_url}")


class OneGroupAListing(_ByKey):
    """Of a site's groups with one summary that share most photos, keeps the largest."""

    def expand(self, samples: Rows[Sample]) -> Outcomes:
        def key(sample: Sample) -> str:
            is_group = sample.kind is Kind.GROUP
            return f"{site_of(sample.page_url)} {sample.text}" if is_group else sample.id

        return self._applied(samples, key, one_group_a_listing)


class CapSites(_ByKey):
    """Keeps at most `most` groups of each site, the same ones in every run."""

    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most

    def expand(self, samples: Rows[Sample]) -> Outcomes:
        most = self._most

        def capped(same_site: Iterable[Sample]) -> Iterator[Outcome]:
            chosen = set(heapq.nsmallest(most, (sample.id for sample in same_site)))
            for sample in same_site:
                yield from [sample] if sample.id in chosen else sample.drop(Drop.SITE_CAP)

        return self._applied(
            samples, lambda s: site_of(s.page_url) if s.kind is Kind.GROUP else s.id, capped
        )
