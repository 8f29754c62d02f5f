"""Streams the embeddings and texts of a build."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.manifest import Shard
from imgsum.schemas.vision import Vector
from imgsum.storage import files
from imgsum.storage.manifest import read_manifest, refuse_tasks

_COLUMNS = {
    "groups": ["id", "summary", "embeddings", "image_sha256s"],
    "alt_text": ["id", "caption", "embedding", "image_sha256"],
}
_ROWS_A_READ = 256


class Example(NamedTuple):
    id: str
    text: str
    photos: Vector
    """One embedding a row. An alt-text pair has one row."""
    sha256s: Sequence[str | None] = ()


class Examples:
    """One split of the groups or of the alt-text pairs."""

    def __init__(self, folder: str, shards: Sequence[Shard]) -> None:
        self._folder = folder
        self._shards = sorted(shards, key=lambda shard: shard.path)

    def __len__(self) -> int:
        return sum(shard.rows for shard in self._shards)

    def __iter__(self) -> Iterator[Example]:
        return self._rows(self._shards)

    def texts(self) -> Iterator[str]:
        """Reads no embeddings. Rows lie in the order of a hash, so the first are a fair sample."""
        for shard in self._shards:
            for batch in self._batches(shard, _COLUMNS[shard.table][1:2]):
                yield from batch.column(0).to_pylist()

    def shuffled(self, seed: int, window: int, start: int = 0) -> Iterator[Example]:
        """An endless stream that the seed fixes, from its example number `start`.

        Each epoch takes the shards in a new order, and shuffles `window` rows at a time.
        """
        whole = list(self) if len(self) <= window else None
        first_epoch, skip = divmod(start, len(self))
        for epoch in count(first_epoch):
            first_window, skip = divmod(skip, window)
            order = np.random.default_rng([seed, epoch]).permutation(len(self._shards))
            shards = [self._shards[i] for i in order]
            rows = iter(whole) if whole else self._rows(shards, skip=first_window * window)
            for number in count(first_window + 1):
                if not (held := list(islice(rows, window))):
                    break
                mixed = np.random.default_rng([seed, epoch, number]).permutation(len(held))
                yield from (held[i] for i in mixed[skip:])
                skip = 0
                del held

    def _rows(self, shards: Sequence[Shard], skip: int = 0) -> Iterator[Example]:
        for shard in shards:
            if skip < shard.rows:
                batches = self._batches(shard, _COLUMNS[shard.table])
                yield from islice((row for b in batches for row in _examples(b)), skip, None)
            skip = max(skip - shard.rows, 0)

    def _batches(self, shard: Shard, columns: list[str]) -> Iterator[pa.RecordBatch]:
        path = files.join(self._folder, shard.path)
        try:
            with files.open_read(path) as file:
                parquet = pq.ParquetFile(file, pre_buffer=False)
                if parquet.metadata.num_rows != shard.rows:
                    raise ValueError("its rows are not those of the manifest")
                for batch in parquet.iter_batches(_ROWS_A_READ, columns=columns, use_threads=False):
                    yield batch.select(columns)
        except (OSError, ValueError, KeyError) as error:
            cause = getattr(error, "strerror", None) or str(error).splitlines()[0]
            raise ImgsumError(f"cannot read {path} (try `imgsum verify`): {cause}") from error


def _examples(batch: pa.RecordBatch) -> Iterator[Example]:
    ids, texts, photos, hashes = batch.columns
    sizes, sha256s = [1] * len(batch), [[sha256] for sha256 in hashes.to_pylist()]
    if batch.schema.names == _COLUMNS["groups"]:
        sizes, photos = photos.value_lengths().to_pylist(), photos.flatten()
        sha256s = [each or [] for (each,) in sha256s]
    embeddings = photos.flatten().to_numpy().reshape(len(photos), -1)
    groups = np.split(embeddings, np.cumsum(sizes)[:-1])
    return map(Example, ids.to_pylist(), texts.to_pylist(), groups, sha256s)


class Dataset:
    """A finished build that a summarizer can learn from."""

    def __init__(self, folder: str) -> None:
        manifest = read_manifest(folder)
        refuse_tasks(folder, manifest)
        if manifest.format not in ("parquet", "chat"):
            raise UsageError(
                f"{folder} holds {manifest.format} shards, and the summarizer reads Parquet: "
                "build it with --format parquet"
            )
        if manifest.embedding is None:
            raise UsageError(f"{folder} holds no embeddings: build it with a back end that embeds")
        self.folder = folder
        self.embedding = manifest.embedding
        self._shards = manifest.shards

    def groups(self, split: str) -> Examples:
        return self._table("groups", split)

    def pairs(self, split: str) -> Examples:
        return self._table("alt_text", split)

    def training_fingerprint(self) -> str:
        """Of all that training reads, wherever the build has been copied to."""
        sums = sorted(shard.sha256 for shard in self._shards if shard.split != "test")
        return hashlib.sha256(" ".join(sums).encode()).hexdigest()

    def _table(self, table: str, split: str) -> Examples:
        return Examples(
            self.folder, [s for s in self._shards if (s.table, s.split) == (table, split)]
        )
