"""A unit is a small set of files in the work folder that is committed as a whole.

Its files share a prefix: a Parquet file for each table, and a pack of bytes. Each has a checksum.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import pyarrow as pa

from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.ids import digest
from imgsum.storage import files
from imgsum.storage.checksums import is_intact
from imgsum.storage.packs import PackWriter
from imgsum.storage.tables import TableWriter, read_batches, read_table

R = TypeVar("R")

MARKER = ".done"
PACK = ".pack"


def _nothing(row: Any) -> Iterable[tuple[str, int]]:
    return ()


@dataclass(frozen=True)
class Table(Generic[R]):
    name: str
    record: type[R]
    tally: Callable[[R], Iterable[tuple[str, int]]] = _nothing
    """What a row adds to its unit's counts."""

    @property
    def suffix(self) -> str:
        return f".{self.name}.parquet"


@dataclass(frozen=True, slots=True)
class Unit:
    prefix: str
    """What its files' paths start with, relative to the output folder."""
    counts: dict[str, int]
    """Rows by table name, and whatever else its maker counted."""
    checksums: dict[str, int] = field(default_factory=dict)
    """The CRC-32 of each file, by its suffix."""

    def has(self, table: Table[Any]) -> bool:
        return self.counts.get(table.name, 0) > 0

    def path(self, root: str, table: Table[Any]) -> str:
        return files.join(root, self.prefix + table.suffix)

    def rows(self, root: str, table: Table[R]) -> Iterator[R]:
        if self.has(table):
            checksum = self.checksums.get(table.suffix)
            yield from read_table(self.path(root, table), table.record, checksum)

    def batches(
        self, root: str, table: Table[Any], columns: list[str] | None = None
    ) -> Iterator[pa.RecordBatch]:
        return read_batches(self.path(root, table), columns, 4096, self.checksums[table.suffix])


class UnitWriter(ExitStack):
    def __init__(self, root: str, prefix: str) -> None:
        super().__init__()
        self.counts: Counter[str] = Counter()
        self.root, self.prefix = root, prefix
        self.pack = self.enter_context(PackWriter(root, prefix + PACK))
        self._tables: dict[str, TableWriter[Any]] = {}

    def add(self, table: Table[R], row: R) -> None:
        self._writer(table).add(row)
        self.counts[table.name] += 1
        self.tally(table, row)

    def add_alike(self, table: Table[R], row: R, **differing: Sequence[Any]) -> None:
        """Adds rows that equal `row` except in some columns, which its tally must not read."""
        (count,) = set(map(len, differing.values()))
        self._writer(table).add_alike(row, count, differing)
        self.counts[table.name] += count
        self.tally(table, row, count)

    def tally(self, table: Table[R], row: R, times: int = 1) -> None:
        for name, count in table.tally(row):
            self.counts[name] += count * times

    def _writer(self, table: Table[R]) -> TableWriter[R]:
        if table.suffix not in self._tables:
            writer = TableWriter(files.join(self.root, self.prefix + table.suffix), table.record)
            self._tables[table.suffix] = self.enter_context(writer)
        return self._tables[table.suffix]

    @property
    def unit(self) -> Unit:
        """The unit that was written. It is complete only once the writer is closed."""
        written = {PACK: self.pack.file} | {s: table.file for s, table in self._tables.items()}
        checksums = {suffix: file.checksum for suffix, file in written.items() if file}
        return Unit(self.prefix, dict(self.counts), checksums)


def finished(root: str, prefix: str) -> Unit | None:
    """The unit, if it was committed and all its files are as they were written."""
    with suppress(FileNotFoundError, ValueError, TypeError):
        counts, checksums, seal = json.loads(files.read(files.join(root, prefix + MARKER)))
        if seal == digest(counts, checksums) and all(
            is_intact(files.join(root, prefix + suffix), crc) for suffix, crc in checksums.items()
        ):
            return Unit(prefix, counts, checksums)
    return None


def required(root: str, prefix: str) -> Unit:
    """A unit that the launching process has stored for the workers."""
    if unit := finished(root, prefix):
        return unit
    raise ImgsumError(f"{files.join(root, prefix)} is damaged: the same command makes it again")


def commit(root: str, unit: Unit) -> Unit:
    """Marks a unit as finished. The marker is written last, so a killed writer leaves none."""
    marker = [unit.counts, unit.checksums, digest(unit.counts, unit.checksums)]
    files.write(files.join(root, unit.prefix + MARKER), json.dumps(marker).encode())
    return unit


def once(root: str, prefix: str, work: Callable[[UnitWriter], None]) -> Unit:
    """Do a unit's work unless it is finished."""
    if unit := finished(root, prefix):
        return unit
    with UnitWriter(root, prefix) as writer:
        work(writer)
    return commit(root, writer.unit)


def remove_work(paths: Iterable[str]) -> None:
    """Deletes work files, markers first, so that a half-deleted unit never looks finished."""
    listed = list(paths)
    files.remove(*(path for path in listed if path.endswith(MARKER)))
    files.remove(*listed)
