"""Writes tasks/. The rules that make its rows are in chat_tasks/."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import apache_beam as beam

from imgsum.chat_tasks.pool import POOL_PHOTOS, Pool
from imgsum.chat_tasks.questions import task_rows
from imgsum.engine.joins import Join
from imgsum.engine.transform import Rows
from imgsum.filters.rule_failures import attempt
from imgsum.schemas.drops import Drop
from imgsum.schemas.ids import bucket
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings.dataset import OutputSettings
from imgsum.schemas.task_rows import TaskRow
from imgsum.schemas.work import Failure
from imgsum.storage.packs import read_vector
from imgsum.storage.shards.task_rows import row_of_task
from imgsum.storage.work_tables import SHARDS, kept
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.outcomes import PartOutcomes
from imgsum.transforms.common.sharding import ShardRows, SumByKey
from imgsum.transforms.common.step import Step
from imgsum.transforms.shards import staging


class WriteTasks(Step):
    """With `output.tasks`, turns the rows into questions and answers, and writes only those.

    Samples are dealt into pools by a hash, and photos are compared only within a pool.
    """

    reads = ("output",)
    reasons = {Drop.NO_TASK: "no row of the chosen tasks could be made from it"}

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [cls(build.settings)] if build.settings.output.tasks else []

    def run(self, flow: Flow) -> None:
        root, output = flow.root, self.settings.output
        photos = flow.rows | "PoolSizes" >> SumByKey(lambda s: (_series(s), len(s.photos)))
        pooled = flow.rows | "Pools" >> beam.Map(_in_pool, beam.pvalue.AsList(photos))
        made = (pooled,) | "Tasks" >> Join(lambda _, same: _tasks_of(list(same), root, output))
        tasks: Rows[TaskRow] = made | "TaskRows" >> beam.Filter(_is_task)
        outcomes = made | "TaskSources" >> beam.Filter(lambda row: not _is_task(row))
        flow.take(outcomes | "TaskOutcomes" >> PartOutcomes())

        folder, as_row = staging(flow.plan.checkpoint), partial(row_of_task, root=root)
        flow.plan.write(SHARDS, tasks | ShardRows(folder, output, lambda _: "tasks", as_row))
        flow.plan.count("Tasks", tasks, lambda row: [(f"task/{row.task}", 1)])
        flow.plan.count("Kept", flow.rows, kept)
        flow.table = None


def _series(sample: Sample) -> str:
    """Rows never mix splits, nor languages, whose words could not be compared."""
    return f"{sample.split}/{sample.language}"


def _in_pool(sample: Sample, photos: list[dict[str, int]]) -> tuple[str, Sample]:
    pools = math.ceil(photos[0][_series(sample)] / POOL_PHOTOS)
    # A product meets the pair that has its main photo and caption, so that no question is repeated.
    pool = bucket(f"pool {sample.photos[0].identity} {sample.text}", pools)
    return f"{_series(sample)}/{pool}", sample


def _tasks_of(
    samples: Iterable[Sample], root: str, output: OutputSettings
) -> Iterator[TaskRow | Outcome]:
    """A pool's task rows, the samples that they use, and audit rows for the other samples."""
    rows = attempt(lambda: list(task_rows(Pool(samples, partial(read_vector, root)), output)))
    rows, failure = ([], rows) if isinstance(rows, Failure) else (rows, Failure(Drop.NO_TASK))
    yield from rows
    used = {source for row in rows for source in row.source_ids}
    for sample in samples:
        yield from [sample] if sample.id in used else sample.drop(failure.reason, failure.detail)


def _is_task(row: Any) -> bool:
    return isinstance(row, TaskRow)
