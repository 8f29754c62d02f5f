"""Units: the small sets of Parquet files in which every stage leaves its work."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from imgsum.schemas.crawl import Part
from imgsum.schemas.drops import Dropped
from imgsum.schemas.fetch import FetchOutcome
from imgsum.schemas.manifest import Shard
from imgsum.schemas.pages import Page
from imgsum.schemas.samples import Sample
from imgsum.schemas.work import (
    Alias,
    Capture,
    FetchRequest,
    PhotoAnswer,
    Probe,
    Question,
    TextAnswer,
)
from imgsum.storage import files
from imgsum.storage.tables import TableWriter, read_table

R = TypeVar("R")

MARKER = ".done"


@dataclass(frozen=True)
class Table(Generic[R]):
    name: str
    record: type[R]

    @property
    def suffix(self) -> str:
        return f".{self.name}.parquet"


PARTS = Table("parts", Part)
SHOP_PAGES = Table("shops", Page)
OTHER_PAGES = Table("others", Page)
CAPTURES = Table("captures", Capture)
ALIASES = Table("aliases", Alias)
PROBES = Table("probes", Probe)
SAMPLES = Table("samples", Sample)
REQUESTS = Table("requests", FetchRequest)
FETCH_LOG = Table("log", FetchOutcome)
QUESTIONS = Table("questions", Question)
TEXT_ANSWERS = Table("texts", TextAnswer)
PHOTO_ANSWERS = Table("photos", PhotoAnswer)
SHARDS = Table("shards", Shard)
AUDIT = Table("audit", Dropped)


@dataclass(frozen=True, slots=True)
class Unit:
    prefix: str
    """What its files' paths start with, relative to the output folder."""
    counts: dict[str, int]
    """Rows by table name, and whatever else its maker counted."""

    def has(self, table: Table[Any]) -> bool:
        return self.counts.get(table.name, 0) > 0

    def path(self, root: str, table: Table[Any]) -> str:
        return files.join(root, self.prefix + table.suffix)

    def rows(self, root: str, table: Table[R]) -> Iterator[R]:
        if self.has(table):
            yield from read_table(self.path(root, table), table.record)


class UnitWriter(ExitStack):
    def __init__(self, root: str, prefix: str) -> None:
        super().__init__()
        self.counts: Counter[str] = Counter()
        self.root, self.prefix = root, prefix
        self._writers: dict[str, TableWriter[Any]] = {}

    def add(self, table: Table[R], row: R) -> None:
        if table.name not in self._writers:
            writer = TableWriter(self.unit.path(self.root, table), table.record)
            self._writers[table.name] = self.enter_context(writer)
        self._writers[table.name].add(row)
        self.counts[table.name] += 1
        self.tally(row)

    def tally(self, row: object) -> None:
        """Count a row towards the funnel."""
        if isinstance(row, Dropped):
            self.counts[f"dropped/{row.kind}/{row.reason}"] += 1
        elif isinstance(row, Sample):
            self.counts[f"kept/{row.kind}"] += 1
            self.counts[f"photos/{row.kind}"] += len(row.image_urls)
        elif isinstance(row, Page) and row.drop_reason is None:
            self.counts["kept/page"] += 1

    @property
    def unit(self) -> Unit:
        return Unit(self.prefix, dict(self.counts))


def once(root: str, prefix: str, work: Callable[[UnitWriter], None]) -> Unit:
    """Do a unit's work unless its marker is there. The marker is written after its data."""
    marker = files.join(root, prefix + MARKER)
    if files.exists(marker):
        return Unit(prefix, json.loads(files.read(marker)))
    with UnitWriter(root, prefix) as writer:
        work(writer)
    files.write(marker, json.dumps(writer.counts).encode())
    return writer.unit
