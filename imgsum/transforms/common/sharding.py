"""Deals rows into shards. Photos are read from packs as a shard is written, and never shuffled."""

import math
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import apache_beam as beam

from imgsum.engine.joins import Collect, Join
from imgsum.engine.tables import CountRows
from imgsum.engine.transform import Rows, Transform
from imgsum.schemas.ids import bucket
from imgsum.schemas.manifest import AddedColumn, Shard
from imgsum.schemas.samples import Split
from imgsum.schemas.settings.dataset import OutputSettings
from imgsum.schemas.shards import Row, TableName, shard_schema
from imgsum.storage import files
from imgsum.storage.shards import FORMATS, MOST_FILES_A_FOLDER, checksum
from imgsum.storage.shards.rows import row_bytes
from imgsum.storage.units import Unit


class ShardRows(Transform):
    """Takes records with an `id`, a `split` and `photos`, and gives a `Shard` for each file."""

    def __init__(
        self,
        folder: str,
        output: OutputSettings,
        table_of: Callable[[Any], TableName],
        as_row: Callable[[Any], Row],
        added: Sequence[AddedColumn] = (),
    ) -> None:
        super().__init__()
        self._folder, self._output, self._added = folder, output, added
        self._table_of, self._as_row = table_of, as_row

    def expand(self, records: Rows[Any]) -> Rows[Shard]:
        folder, output, added = self._folder, self._output, self._added
        table_of, as_row = self._table_of, self._as_row

        def series(record: Any) -> str:
            return f"{table_of(record)}/{record.split}"

        def place(record: Any, sizes: list[dict[str, int]]) -> tuple[str, tuple[str, bytes]]:
            count = shard_count(series(record), sizes[0], output.shard_megabytes)
            name = f"{series(record)}-{bucket(record.id, count):05}"
            # All of a shard's records are held in memory for sorting, and are smaller pickled.
            return name, (record.id, pickle.dumps(record))

        def write(name: str, same: Iterable[tuple[str, bytes]]) -> Iterator[Shard]:
            in_order = [record for _, record in sorted(same)]
            first, (suffix, write_rows) = pickle.loads(in_order[0]), FORMATS[output.format]
            table, path = table_of(first), files.join(folder, name + suffix)
            schema = shard_schema(table, output.pixels, added, output.format == "chat")
            with files.create(path) as file:
                write_rows(file, schema, (as_row(pickle.loads(record)) for record in in_order))
            yield Shard(name + suffix, table, first.split, len(in_order), *checksum(path))

        sizes = records | SumByKey(lambda r: (series(r), row_bytes(r.photos, output.pixels)))
        return (records | "Place" >> beam.Map(place, beam.pvalue.AsList(sizes)),) | Join(write)


class SumByKey(Transform):
    """Gives one dict, with the sum of the rows' amounts for each of a few keys."""

    def __init__(self, key_and_amount: Callable[[Any], tuple[str, int]]) -> None:
        super().__init__()
        self._key_and_amount = key_and_amount

    def expand(self, rows: Rows[Any]) -> Any:
        key_and_amount = self._key_and_amount
        return rows | beam.ParDo(CountRows(lambda row: [key_and_amount(row)])) | Collect(_total)


def shard_count(series: str, sizes: Mapping[str, int], megabytes: float) -> int:
    """The number of shards for `series` (TABLE/SPLIT), given the bytes of each series. Shards are
    made larger than `megabytes` if a folder would otherwise hold too many files."""
    table = series.partition("/")[0]
    total = sum(sizes.get(f"{table}/{split}", 0) for split in Split)
    # Each split may round up by one shard.
    least_bytes = total / (MOST_FILES_A_FOLDER - len(Split))
    return math.ceil(sizes[series] / max(megabytes * 1e6, least_bytes))


def _total(units: Iterable[Unit]) -> list[dict[str, int]]:
    return [dict(sum((Counter(unit.counts) for unit in units), Counter()))]
