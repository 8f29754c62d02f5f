"""Writes the dataset. Photos go from packs to shards inside one step, never through a shuffle."""

import math
import pickle
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import apache_beam as beam

from imgsum.engine.joins import Collect, Join
from imgsum.engine.tables import CountRows
from imgsum.engine.transform import Rows, Transform
from imgsum.schemas.ids import bucket
from imgsum.schemas.manifest import AddedColumn, Shard
from imgsum.schemas.samples import Sample, Split
from imgsum.schemas.settings import Settings
from imgsum.schemas.shards import TABLES, shard_schema
from imgsum.storage import files
from imgsum.storage.shards import FORMATS, MOST_FILES_A_FOLDER, checksum
from imgsum.storage.shards.rows import as_chat, row_bytes, row_of
from imgsum.storage.units import Unit


class WriteShards(Transform):
    """Writes split samples under `root`, or under `folder` if given, and gives a `Shard` for each
    file. `added` are the columns of users' steps."""

    def __init__(
        self,
        root: str,
        settings: Settings,
        *,
        pool: object = None,
        folder: str | None = None,
        added: Sequence[AddedColumn] = (),
    ) -> None:
        super().__init__()
        self._root, self._folder, self._output = root, folder or root, settings.output
        self._added = added

    def expand(self, samples: Any) -> Rows[Shard]:
        samples = samples[0] if isinstance(samples, tuple) else samples
        root, folder, output, added = self._root, self._folder, self._output, self._added

        def place(sample: Sample, sizes: list[dict[str, int]]) -> tuple[str, tuple[str, bytes]]:
            series = _series(sample)
            count = shard_count(series, sizes[0], output.shard_megabytes)
            # A shard's samples are all held to be sorted, and take far less room pickled.
            return f"{series}-{bucket(sample.id, count):05}", (sample.id, pickle.dumps(sample))

        def write(name: str, same: Iterable[tuple[str, bytes]]) -> Iterator[Shard]:
            in_order = [sample for _, sample in sorted(same)]
            first, (suffix, write_rows) = pickle.loads(in_order[0]), FORMATS[output.format]
            table, path = TABLES[first.kind], files.join(folder, name + suffix)
            with files.create(path) as file:
                rows = (row_of(pickle.loads(s), root, output.pixels, added) for s in in_order)
                chat = output.format == "chat"
                schema = shard_schema(table, output.pixels, added, chat)
                write_rows(file, schema, (as_chat(row, output) for row in rows) if chat else rows)
            yield Shard(name + suffix, table, first.split, len(in_order), *checksum(path))

        sizes = (
            samples
            | "Size" >> beam.ParDo(CountRows(lambda s: [(_series(s), row_bytes(s, output.pixels))]))
            | "Sum" >> Collect(_total)
        )
        return (samples | "Place" >> beam.Map(place, beam.pvalue.AsList(sizes)),) | Join(write)


def shard_count(series: str, sizes: Mapping[str, int], megabytes: float) -> int:
    """`sizes` has the bytes of each TABLE/SPLIT. Shards grow where a folder would hold too many."""
    table = series.partition("/")[0]
    total = sum(sizes.get(f"{table}/{split}", 0) for split in Split)
    # Each split may round up by one shard.
    least_bytes = total / (MOST_FILES_A_FOLDER - len(Split))
    return math.ceil(sizes[series] / max(megabytes * 1e6, least_bytes))


def _series(sample: Sample) -> str:
    return f"{TABLES[sample.kind]}/{sample.split}"


def _total(units: Iterable[Unit]) -> list[dict[str, int]]:
    return [dict(sum((Counter(unit.counts) for unit in units), Counter()))]
