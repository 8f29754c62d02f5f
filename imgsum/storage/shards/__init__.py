"""The dataset's shards, in each format."""

import hashlib
import tarfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import BinaryIO

import pyarrow as pa

from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.languages import ENGLISH
from imgsum.schemas.manifest import AddedColumn, Shard
from imgsum.schemas.shards import PIXEL_COLUMNS, Row, shard_schema
from imgsum.storage import files
from imgsum.storage.shards.parquet import read_parquet, write_parquet
from imgsum.storage.shards.tfrecord import read_tfrecord, write_tfrecord
from imgsum.storage.shards.webdataset import read_webdataset, write_webdataset

Writer = Callable[[BinaryIO, pa.Schema, Iterable[Row]], None]

# The Hugging Face Hub refuses a folder with more.
MOST_FILES_A_FOLDER = 10_000

FORMATS: dict[str, tuple[str, Writer]] = {
    "parquet": (".parquet", write_parquet),
    "tfrecord": (".tfrecord", write_tfrecord),
    "webdataset": (".tar", write_webdataset),
    "chat": (".parquet", write_parquet),
}
_READERS = {".parquet": read_parquet, ".tfrecord": read_tfrecord, ".tar": read_webdataset}


def read_shard(
    root: str,
    shard: Shard,
    without: Sequence[str] = PIXEL_COLUMNS,
    added: Sequence[AddedColumn] = (),
    required: Sequence[str] = (),
) -> Iterator[Row]:
    """A shard's rows, the same from every format: photos as bytes, and embeddings as arrays.

    A column that the shard lacks is None, or an error if it is `required`, read or not. Formats
    1 and 2 took only English pages, so there `language` is English.
    """
    path = files.join(root, shard.path)
    schema = pa.schema(f for f in shard_schema(shard.table, added=added) if f.name not in without)
    # In those formats, a step could add a column of that name.
    fills_language = "language" in schema.names and all(c.name != "language" for c in added)
    try:
        with files.open_read(path) as file:
            for row in _READERS["." + path.rpartition(".")[2]](file, schema, required):
                if fills_language:
                    row["language"] = row["language"] or ENGLISH
                yield row
    except (OSError, EOFError, ValueError, KeyError, tarfile.TarError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise ImgsumError(f"cannot read {path}: {cause}") from error


def checksum(path: str) -> tuple[int, str]:
    """The size and SHA-256 of a file as it is stored."""
    size, digest = 0, hashlib.sha256()
    with files.open_read(path) as file:
        while chunk := file.read(2**22):
            size += len(chunk)
            digest.update(chunk)
    return size, digest.hexdigest()
