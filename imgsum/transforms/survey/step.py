"""Reads a whole build, within its last job, and leaves the findings in one small unit.

Each bundle is folded on its own. Counted values, and the audit rows of a page, meet in partitions
chosen by their hash, so counts are exact though no worker holds them all.
The partitions' findings then merge into one.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import uuid4

import apache_beam as beam
from apache_beam.transforms.window import GlobalWindows
from pydantic import TypeAdapter

from imgsum.engine.joins import Collect, Join
from imgsum.engine.transform import DoFn, Rows, Spread, Transform
from imgsum.filters.urls import site_of, url_key
from imgsum.schemas.ids import bucket
from imgsum.schemas.samples import Sample
from imgsum.schemas.work import Blob
from imgsum.storage.units import Unit, UnitWriter
from imgsum.storage.work_tables import FINDINGS
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.step import Step
from imgsum.transforms.survey.findings import Example, Findings
from imgsum.transforms.survey.folds import Fold, Scope, urls_in
from imgsum.transforms.survey.gains import GAINS, Losses, count_gains
from imgsum.transforms.survey.scores import scores_of

_PARTITIONS = 64
_COUNTS_HELD = 100_000

Counts = dict[tuple[str, str], int]
Withheld = list[str]
ShopNames = set[tuple[str, str]]


class Survey(Step):
    """Gathers what the report shows."""

    version = 2

    def run(self, flow: Flow) -> None:
        build = flow.build
        scores = list(scores_of(build.added_columns))
        scope = Scope(
            build.root, build.block, self.settings, build.thresholds, build.advice, scores
        )
        survey = GatherFindings(scope, flow.plan.checkpoint.folder)
        flow.plan.keep((flow.units("survey"), flow.rows) | survey)


class GatherFindings(Transform):
    """Takes every unit of the build and the kept samples, and writes the findings in `folder`."""

    def __init__(self, scope: Scope, folder: str) -> None:
        super().__init__()
        self._scope, self._folder = scope, folder

    def expand(self, units_and_kept: tuple[Rows[Unit], Rows[Sample]]) -> Rows[Unit]:
        (units, kept), scope = units_and_kept, self._scope
        parts = (
            units | Spread() | "Units" >> beam.ParDo(_FoldBundle(scope)),
            kept | "Kept" >> beam.ParDo(_FoldBundle(scope)),
        )
        return (
            (parts | beam.Flatten(),)
            | Join(lambda _, some: _merge_partition(some, scope))
            | Collect(partial(_finish, scope.root, self._folder))
        )


def read_findings(root: str, units: Iterable[Unit]) -> Findings:
    (stored,) = (row for unit in units for row in unit.rows(root, FINDINGS))
    return TypeAdapter(Findings).validate_json(stored.data)


class _FoldBundle(DoFn):
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def start_bundle(self) -> None:
        self._fold = Fold(self._scope)

    def process(self, row: Unit | Sample) -> Iterator[Any]:
        self._fold.unit(row) if isinstance(row, Unit) else self._fold.kept(row)
        fold = self._fold
        held = fold.counts, fold.withheld, fold.losses.by_page, fold.shop_names
        if sum(map(len, held)) > _COUNTS_HELD:
            yield from self.finish_bundle()

    def finish_bundle(self) -> Iterator[Any]:
        fold, partitions = self._fold, defaultdict[int, Counts](dict)
        self.start_bundle()
        for (tally, value), count in fold.counts.items():
            partitions[bucket(value, _PARTITIONS)][tally, value] = count
        losses = defaultdict[int, Losses](Losses)
        for page_url, loss in fold.losses.by_page.items():
            losses[bucket(page_url, _PARTITIONS)].by_page[page_url] = loss
        anywhere = bucket(uuid4().hex, _PARTITIONS)
        parts: list[tuple[int, Any]] = [(anywhere, fold.findings), (anywhere, list(fold.withheld))]
        parts += [(anywhere, fold.shop_names), *partitions.items(), *losses.items()]
        yield from (GlobalWindows.windowed_value((str(number), part)) for number, part in parts)


def _merge_partition(
    parts: Iterable[Findings | Counts | Losses | Withheld | ShopNames], scope: Scope
) -> Iterator[Findings | Withheld | ShopNames]:
    findings, tallies = Findings(), defaultdict[str, Counter[str]](Counter)
    losses = Losses()
    for part in parts:
        if isinstance(part, Findings):
            findings.merge(part)
        elif isinstance(part, Losses):
            for page_url, loss in part.by_page.items():
                losses.of(page_url).merge(loss)
        elif isinstance(part, dict):
            for (tally, value), count in part.items():
                tallies[tally][value] += count
        else:
            yield part
    for tally, counts in tallies.items():
        if tally.startswith(GAINS):
            findings.sums[tally] += len(counts)
        else:
            findings.sums[f"distinct/{tally}"] += len(counts)
            findings.rank_counts(tally, counts.items())
    for loss in losses.by_page.values():
        count_gains(loss, scope.advice, scope.settings, findings.sums)
    yield findings


def _finish(root: str, folder: str, parts: Iterable[Findings | Withheld | ShopNames]) -> list[Unit]:
    """Merges and stores the findings. `parts` is read several times, since the URLs of withheld
    photos and the names of all shops may not fit in memory."""
    findings = Findings()
    for part in parts:
        if isinstance(part, Findings):
            findings.merge(part)
    _withhold(findings, (entry for part in parts if isinstance(part, list) for entry in part))
    _name_shops(findings, (entry for part in parts if isinstance(part, set) for entry in part))
    with UnitWriter(root, f"{folder}/report") as writer:
        writer.add(FINDINGS, Blob(TypeAdapter(Findings).dump_json(findings)))
        writer.counts.update({key: n for key, n in findings.sums.items() if key.startswith(GAINS)})
    return [writer.unit]


def _withhold(findings: Findings, withheld: Iterable[str]) -> None:
    every = (example for entries in findings.examples.values() for _, example in entries)
    hidden = {key for example in every for key in _keys(example)}.intersection(withheld)
    for entries in findings.examples.values():
        entries[:] = [
            (rank, replace(example, photos=[replace(p, fingerprint=b"") for p in example.photos]))
            for rank, example in entries
            if hidden.isdisjoint(_keys(example))
        ]


def _name_shops(findings: Findings, names: Iterable[tuple[str, str]]) -> None:
    """Keeps a name for each site that is shown. Of several it takes the shortest, since the longer
    ones often add a slogan."""
    every = (example for entries in findings.examples.values() for _, example in entries)
    shown = {site_of(example.page_url or example.url) for example in every}
    for tally, counts in findings.commonest.items():
        shown.update(site for site, _ in counts if tally.endswith("/sites"))
    for site, name in names:
        if site in shown:
            known = findings.shop_names.get(site, name)
            findings.shop_names[site] = min(name, known, key=lambda text: (len(text), text))


def _keys(example: Example) -> Iterator[str]:
    return map(url_key, [*urls_in(example), *(photo.url for photo in example.photos)])
