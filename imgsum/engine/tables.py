"""Writes PCollections to units of Parquet files, and reads them back."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from uuid import uuid4

import apache_beam as beam
from apache_beam.transforms.window import GlobalWindows

from imgsum.engine.transform import DoFn, Rows, Spread, Transform
from imgsum.storage.units import Table, Unit, UnitWriter


class WriteUnits(Transform):
    """Writes rows where they are, with no shuffle, and gives the `Unit`s that hold them.

    A failed bundle gives no unit, so a retry does not duplicate rows.
    """

    def __init__(
        self, root: str, folder: str, table: Table[Any], rows_per_file: int = 50_000
    ) -> None:
        super().__init__()
        self._table, self._write = table, _WriteBundle(root, folder, table, rows_per_file)

    def default_label(self) -> str:
        return f"Write({self._table.name})"

    def expand(self, rows: Rows[Any]) -> Rows[Unit]:
        return rows | beam.ParDo(self._write)


class _WriteBundle(DoFn):
    def __init__(self, root: str, folder: str, table: Table[Any], rows_per_file: int) -> None:
        self._root, self._folder, self._table, self._most = root, folder, table, rows_per_file

    def start_bundle(self) -> None:
        self._writer: UnitWriter | None = None

    def process(self, row: Any) -> Iterator[Any]:
        if self._writer is None:
            self._writer = UnitWriter(self._root, f"{self._folder}/{uuid4().hex[:16]}")
        self._writer.add(self._table, row)
        if self._writer.counts[self._table.name] >= self._most:
            yield from self.finish_bundle()

    def finish_bundle(self) -> Iterator[Any]:
        if writer := self._writer:
            self._writer = None
            writer.close()
            yield GlobalWindows.windowed_value(writer.unit)


class CountRows(DoFn):
    """Gives `Unit`s that hold only sums. Runner metrics would count retried bundles too."""

    def __init__(self, tally: Callable[[Any], Iterable[tuple[str, int]]]) -> None:
        self._tally = tally

    def start_bundle(self) -> None:
        self._counts: Counter[str] = Counter()

    def process(self, row: Any) -> Iterable[Any]:
        for name, count in self._tally(row):
            self._counts[name] += count
        return ()

    def finish_bundle(self) -> Iterator[Any]:
        if self._counts:
            yield GlobalWindows.windowed_value(Unit("", dict(self._counts)))


class ReadUnits(Transform):
    """The rows that `Unit`s hold of one table."""

    def __init__(self, root: str, table: Table[Any]) -> None:
        super().__init__()
        self._root, self._table = root, table

    def default_label(self) -> str:
        return f"Read({self._table.name})"

    def expand(self, units: Rows[Unit]) -> Rows[Any]:
        root, table = self._root, self._table
        return (
            units
            | "Holding" >> beam.Filter(lambda unit: unit.has(table))
            | Spread()
            | "Rows" >> beam.FlatMap(lambda unit: unit.rows(root, table))
        )


class Generate(Transform):
    """Yields a function's rows on a worker. `beam.Create` would put them in the job's graph."""

    def __init__(self, rows: Callable[[], Iterable[Any]]) -> None:
        super().__init__()
        self._rows = rows

    def expand(self, pipeline: Any) -> Rows[Any]:
        rows = self._rows
        return pipeline | beam.Impulse() | "Generate" >> beam.FlatMap(lambda _: rows())
