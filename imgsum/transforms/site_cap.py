"""Stops a few large sites from making up most of the dataset."""

import heapq
from collections.abc import Iterable, Iterator, Sequence

from imgsum.engine.transform import Rows
from imgsum.filters.rule_failures import Judge
from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings import Settings
from imgsum.transforms.common.advice import DEFAULTS, Change, Threshold
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.outcomes import JudgeByKey, Outcomes
from imgsum.transforms.common.step import Step


class CapSites(Step):
    """Keeps at most `sites.max_groups` groups of each site, and as many products."""

    reads = ("sites.max_groups",)
    reasons = {
        Drop.SITE_CAP: "the limit on groups or products for one site was reached",
    }
    thresholds = {Drop.SITE_CAP: Threshold("sites.max_groups")}

    def __init__(self, most: int) -> None:
        super().__init__(DEFAULTS)
        self.most = most

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [cls(most)] if (most := build.settings.sites.max_groups) else []

    def expand(self, samples: Rows[Sample]) -> Outcomes:
        return samples | JudgeByKey(_site_and_kind, self._first_few)

    def _first_few(self, same_site: Iterable[Sample]) -> Judge:
        """An id is a hash, so the same rows are chosen in every run."""
        chosen = set(heapq.nsmallest(self.most, (sample.id for sample in same_site)))
        return lambda sample: [sample] if sample.id in chosen else sample.drop(Drop.SITE_CAP)

    @classmethod
    def advice(cls, settings: Settings) -> Iterator[Change]:
        if settings.sites.max_groups:
            yield Change(
                "sites.max_groups",
                "Keep all the groups of each site",
                f"A site now gives at most {settings.sites.max_groups:,}. Large ones weigh more.",
                (Drop.SITE_CAP,),
                setting=("sites.max_groups", None),
                keeps_group=lambda row, photos: True,
            )


def _site_and_kind(sample: Sample) -> str:
    return sample.id if sample.kind is Kind.PAIR else f"{sample.kind} {site_of(sample.page_url)}"
