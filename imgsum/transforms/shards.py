"""Writes the shards. Photos are read from packs as each shard is written, and never shuffled."""

import math
import pickle
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import apache_beam as beam

from imgsum.engine.jobs import Checkpoint
from imgsum.engine.joins import Collect, Join
from imgsum.engine.tables import CountRows
from imgsum.engine.transform import Rows
from imgsum.schemas.ids import bucket
from imgsum.schemas.manifest import AddedColumn, Shard
from imgsum.schemas.samples import Sample, Split
from imgsum.schemas.settings import Settings
from imgsum.schemas.shards import TABLES, shard_schema
from imgsum.storage import files
from imgsum.storage.shards import FORMATS, MOST_FILES_A_FOLDER, checksum
from imgsum.storage.shards.rows import as_chat, row_bytes, row_of
from imgsum.storage.units import Unit
from imgsum.storage.work_tables import SHARDS, kept
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.step import Step


class WriteShards(Step):
    """Writes the shards.

    Takes samples that have a split, and gives a `Shard` for each file. The files go under `folder`,
    or under `root` by default. `added` are the columns that steps have added.
    """

    reads = ("output",)

    def __init__(
        self,
        root: str,
        settings: Settings,
        *,
        folder: str | None = None,
        added: Sequence[AddedColumn] = (),
    ) -> None:
        super().__init__(settings)
        self.root, self.folder, self.added = root, folder or root, added

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [cls(build.root, build.settings)]

    def run(self, flow: Flow) -> None:
        self.folder, self.added = staging(flow.plan.checkpoint), flow.build.added_columns
        flow.plan.write(SHARDS, flow.rows | self)
        flow.plan.count("Kept", flow.rows, kept)
        flow.table = None

    def expand(self, samples: Rows[Sample]) -> Rows[Shard]:
        root, folder, output, added = self.root, self.folder, self.settings.output, self.added

        def place(sample: Sample, sizes: list[dict[str, int]]) -> tuple[str, tuple[str, bytes]]:
            series = _series(sample)
            count = shard_count(series, sizes[0], output.shard_megabytes)
            # All of a shard's samples are held in memory for sorting, and are smaller pickled.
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


def staging(job: Checkpoint) -> str:
    """The folder in which the new dataset is written before it replaces the old one."""
    return job.path("dataset")


def shard_count(series: str, sizes: Mapping[str, int], megabytes: float) -> int:
    """The number of shards for `series` (TABLE/SPLIT), given the bytes of each series. Shards are
    made larger than `megabytes` if a folder would otherwise hold too many files."""
    table = series.partition("/")[0]
    total = sum(sizes.get(f"{table}/{split}", 0) for split in Split)
    # Each split may round up by one shard.
    least_bytes = total / (MOST_FILES_A_FOLDER - len(Split))
    return math.ceil(sizes[series] / max(megabytes * 1e6, least_bytes))


def _series(sample: Sample) -> str:
    return f"{TABLES[sample.kind]}/{sample.split}"


def _total(units: Iterable[Unit]) -> list[dict[str, int]]:
    return [dict(sum((Counter(unit.counts) for unit in units), Counter()))]
