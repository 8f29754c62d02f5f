"""A job is one Beam pipeline. Its result is stored in a checkpoint: a folder that is named by a
hash of everything that affects the result."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import uuid4

import apache_beam as beam

from imgsum.engine.joins import Collect
from imgsum.engine.progress import Gauge, showing
from imgsum.engine.runners import Runner
from imgsum.engine.tables import CountRows, Generate, ReadUnits, WriteUnits
from imgsum.engine.transform import Rows
from imgsum.schemas.errors import DamagedWorkError, ImgsumError
from imgsum.schemas.ids import digest
from imgsum.storage import files
from imgsum.storage.units import Table, Unit, UnitWriter, commit, finished, remove_work

CHECKPOINTS = "work/stages"
_UNITS = Table("units", Unit)


@dataclass(frozen=True)
class Checkpoint:
    root: str
    name: str
    key: str

    @classmethod
    def fresh(cls, root: str, name: str) -> "Checkpoint":
        """A checkpoint with a random key, which no later run will reuse."""
        return cls(root, name, uuid4().hex[:12])

    @property
    def folder(self) -> str:
        return f"{CHECKPOINTS}/{self.name}-{self.key}"

    def path(self, name: str = "") -> str:
        return files.join(self.root, self.folder, name)

    @property
    def is_done(self) -> bool:
        return finished(self.root, f"{self.folder}/job") is not None

    @cached_property
    def _listing(self) -> Unit:
        if listing := finished(self.root, f"{self.folder}/job"):
            return listing
        raise DamagedWorkError(f"{self.path()} is damaged")

    @property
    def counts(self) -> Counter[str]:
        return Counter(self._listing.counts)

    @property
    def result_key(self) -> str:
        """Changes with the stored files, which differ when a job is done again under one `key`."""
        return digest(self.key, self._listing.checksums)

    def units(self) -> Iterable[Unit]:
        return self._listing.rows(self.root, _UNITS)

    def finish(self, units: Iterable[Unit]) -> Iterable[Any]:
        """Marks the job as done, by storing the list of its units and the sum of their counts."""
        with UnitWriter(self.root, f"{self.folder}/job") as listing:
            for unit in units:
                listing.counts.update(unit.counts)
                if unit.prefix:
                    listing.add(_UNITS, unit)
        commit(self.root, listing.unit)
        return ()

    def remove(self) -> None:
        remove_work(files.listing(self.path()))
        files.remove_folder(self.path().rstrip("/"))


class Plan:
    """A job's pipeline while it is being built, with the units that will be its result."""

    def __init__(self, pipeline: beam.Pipeline, checkpoint: Checkpoint) -> None:
        self.pipeline, self.checkpoint = pipeline, checkpoint
        self._units: list[Rows[Unit]] = []

    def units_of(self, label: str, *sources: Checkpoint) -> Any:
        units = Generate(lambda: (unit for source in sources for unit in source.units()))
        return self.pipeline | f"Units({label})" >> units

    def read(self, table: Table[Any], *sources: Checkpoint) -> Any:
        label = f"{'+'.join(source.name for source in sources)}.{table.name}"
        rows = f"Read({label})" >> ReadUnits(self.checkpoint.root, table)
        return self.units_of(label, *sources) | rows

    def write(self, table: Table[Any], rows: Rows[Any], rows_per_file: int = 20_000) -> Any:
        root, folder = self.checkpoint.root, self.checkpoint.folder
        return self.keep(rows | WriteUnits(root, folder, table, rows_per_file))

    def count(
        self, label: str, rows: Rows[Any], tally: Callable[[Any], Iterable[tuple[str, int]]]
    ) -> None:
        self.keep(rows | f"Count({label})" >> beam.ParDo(CountRows(tally)))

    def keep(self, units: Rows[Unit]) -> Any:
        """Make units part of the job's result."""
        self._units.append(units)
        return units

    def close(self) -> None:
        _ = self._units | "AllUnits" >> beam.Flatten() | "Finish" >> Collect(self.checkpoint.finish)


def run_job(
    runner: Runner,
    checkpoint: Checkpoint,
    label: str,
    lay_out: Callable[[Plan], None],
    gauge: Gauge | None = None,
) -> Checkpoint:
    with showing(label, gauge):
        pipeline = runner.pipeline(f"{checkpoint.name}-{checkpoint.key[:6]}", checkpoint.root)
        lay_out(plan := Plan(pipeline, checkpoint))
        plan.close()
        runner.run(pipeline)
    if not checkpoint.is_done:
        raise ImgsumError(
            f"the {checkpoint.name} job ended without leaving its result in {checkpoint.root}: "
            "did it run, and can the workers write there?"
        )
    return checkpoint
