"""The rules that look across the whole dataset: copies, duplicates, splits and the site cap."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import apache_beam as beam

from imgsum.engine.joins import Join
from imgsum.engine.transform import Rows, Transform
from imgsum.filters.duplicates import (
    Use,
    Verdict,
    one_group_a_listing,
    uses_by_bucket,
    verdicts,
    without_copies,
)
from imgsum.filters.rule_failures import Judge, attempt, judged, judged_together
from imgsum.filters.samples import enough_photos, split_of
from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.ids import digest
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.dataset import GroupSettings
from imgsum.schemas.work import Failure
from imgsum.transforms.outcomes import ApplyRule, Outcomes, PartOutcomes, then


class SplitBySite(Transform):
    """Gives each sample its split. Resized copies count as one photo, and training loses every
    photo that a held-out row has. Samples that are then the same are deduplicated."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    def expand(self, samples: Rows[Sample]) -> Outcomes:
        shares, limits = self._settings.split, self._settings.groups

        def assigned(sample: Sample) -> list[tuple[Sample, list[tuple[str, Use]]]]:
            sample = replace(sample, split=split_of(sample.page_url, shares))
            return [(sample, list(uses_by_bucket(sample)))]

        split = samples | "Assign" >> ApplyRule(assigned)
        return then(then(split, _RemoveCopies(limits)), Deduplicate())


class _RemoveCopies(Transform):
    """From split samples, each with its `uses_by_bucket`."""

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


class KeepSplits(Transform):
    """For the rows of one dataset, which has settled their splits and copies. A second search
    would not agree with the first, since what it finds depends on which look-alikes are left."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._limits = settings.groups

    def expand(self, samples: Rows[Sample]) -> Outcomes:
        limits = self._limits
        return then(samples | ApplyRule(lambda s: enough_photos(s, limits)), Deduplicate())


def _verdicts_by_sample(_: str, bucket: Iterable[Use]) -> Iterable[tuple[str, Verdict | Failure]]:
    """If a bucket cannot be compared, any of its samples may leak, so all of them fail."""
    found = attempt(verdicts, bucket)
    if isinstance(found, Failure):
        return ((use[3], found) for use in bucket)
    return ((use[3], found[use[0]]) for use in bucket if use[0] in found) if found else ()


class _JudgeByKey(Transform):
    """Applies a rule to the samples that share a key."""

    def key(self, sample: Sample) -> str:
        raise NotImplementedError

    def compare(self, same: Iterable[Sample]) -> Judge:
        raise NotImplementedError

    def expand(self, samples: Rows[Sample]) -> Outcomes:
        by_key = samples | "Key" >> ApplyRule(lambda sample: [(self.key(sample), sample)])
        outcomes = (by_key["kept"],) | Join(lambda _, same: judged_together(same, self.compare))
        return (outcomes, by_key["dropped"]) | beam.Flatten() | PartOutcomes()


class Deduplicate(_JudgeByKey):
    """Of samples with the same photos, keeps the one with the most pixels and then the smallest
    page URL, with an id made from those photos. Look-alikes that it was published with stay."""

    def key(self, sample: Sample) -> str:
        return digest(sample.kind, sorted(photo.identity for photo in sample.photos))

    def compare(self, same: Iterable[Sample]) -> Judge:
        first = min(same, key=lambda sample: sample.precedence)
        peers = (sample for sample in same if sample.is_published_with(first))
        by_new_id: dict[str, str] = {}
        for sample in [first, *sorted(peers, key=lambda sample: sample.precedence)]:
            originals = sorted(photo.original for photo in sample.photos)
            by_new_id.setdefault(digest(sample.kind, originals), sample.id)
        new_ids = {old: new for new, old in by_new_id.items()}

        def judge(sample: Sample) -> Iterable[Outcome]:
            if sample.id in new_ids:
                return [replace(sample, id=new_ids[sample.id])]
            return sample.drop(Drop.DUPLICATE, f"of {first.page_url}")

        return judge


class OneGroupAListing(_JudgeByKey):
    """Of a site's groups with one summary that share most photos, keeps the largest."""

    def key(self, sample: Sample) -> str:
        is_group = sample.kind is Kind.GROUP
        return f"{site_of(sample.page_url)} {sample.text}" if is_group else sample.id

    def compare(self, same: Iterable[Sample]) -> Judge:
        return one_group_a_listing(same)


class CapSites(_JudgeByKey):
    """Keeps at most `most` groups of each site, the same ones in every run."""

    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most

    def key(self, sample: Sample) -> str:
        return site_of(sample.page_url) if sample.kind is Kind.GROUP else sample.id

    def compare(self, same: Iterable[Sample]) -> Judge:
        chosen = set(heapq.nsmallest(self._most, (sample.id for sample in same)))
        return lambda sample: [sample] if sample.id in chosen else sample.drop(Drop.SITE_CAP)
