"""Writes the dataset. Photos go from packs to shards inside one step, never through a shuffle."""

import math
import pickle
from collections.abc import Iterable
from functools import partial
from typing import Any

import apache_beam as beam

from imgsum.schemas.ids import bucket
from imgsum.schemas.manifest import Shard
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.dataset import OutputSettings
from imgsum.schemas.shards import TABLES, shard_schema
from imgsum.storage import files
from imgsum.storage.packs import PackReader
from imgsum.storage.shards import FORMATS, checksum
from imgsum.storage.shards.rows import row_bytes, row_of
from imgsum.transforms.base import Rows, Transform
from imgsum.transforms.pools import NO_POOL, MapUnits, Pool
from imgsum.transforms.shuffle import Shuffle


class WriteShards(Transform):
    """Writes split `Sample`s under `root`, and gives a `Shard` for each file.

    The samples are needed twice, first for their size. Given two readings of them in a tuple, the
    runner need not hold them meanwhile.
    """

    def __init__(self, root: str, settings: Settings, *, pool: Pool = NO_POOL) -> None:
        super().__init__()
        self._root, self._output, self._pool = root, settings.output, pool

    def expand(self, samples: Rows) -> Rows:
        output = self._output
        samples, to_size = samples if isinstance(samples, tuple) else (samples, samples)

        def place(sample: Sample, sizes: dict[str, int]) -> tuple[str, tuple[str, bytes]]:
            series = _series(sample)
            count = math.ceil(sizes[series] / (output.shard_megabytes * 1e6))
            # A shard's samples are all held to be sorted, and take far less room pickled.
            return f"{series}-{bucket(sample.id, count):05}", (sample.id, pickle.dumps(sample))

        sizes = (
            to_size
            | "Size" >> beam.Map(lambda s: (_series(s), row_bytes(s, output.pixels)))
            | beam.CombinePerKey(sum)
        )
        placing = beam.Map(place, beam.pvalue.AsDict(sizes))
        return (
            samples
            | "Place" >> placing.with_output_types(tuple[str, Any])
            | Shuffle()
            | MapUnits(partial(_write_shard, self._root, output), self._pool, already_spread=True)
        )


def _series(sample: Sample) -> str:
    return f"{TABLES[sample.kind]}/{sample.split}"


def _write_shard(
    root: str, output: OutputSettings, shard: tuple[str, Iterable[tuple[str, bytes]]]
) -> Shard:
    name, in_order = shard[0], [sample for _, sample in sorted(shard[1])]
    suffix, write = FORMATS[output.format]
    first = pickle.loads(in_order[0])
    table, path = TABLES[first.kind], files.join(root, name + suffix)
    with PackReader(root) as packs, files.create(path) as file:
        rows = (row_of(pickle.loads(sample), packs, output.pixels) for sample in in_order)
        write(file, shard_schema(table, output.pixels), rows)
    return Shard(name + suffix, table, first.split, len(in_order), *checksum(path))
