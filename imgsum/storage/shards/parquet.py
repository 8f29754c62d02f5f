"""Parquet shards, with row groups sized by bytes, since one row may hold 64 photos."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from imgsum.schemas.shards import EMBEDDING_COLUMNS, PIXEL_COLUMNS, Row
from imgsum.storage.shards.required import require

# Writing a row group takes some eight times its size, and every core writes one.
_ROW_GROUP_BYTES = 8 * 2**20
# Limits a row group's size when it holds embeddings and few or no pixels.
_ROW_GROUP_PHOTOS = 1024
_ROWS_A_READ = 256
_GROUPS_OF_PHOTOS_A_READ = 4


def write_parquet(file: BinaryIO, schema: pa.Schema, rows: Iterable[Row]) -> None:
    # JPEGs and embeddings never repeat, so a dictionary or statistics would only cost memory.
    plain = [field.name for field in schema if not pa.types.is_nested(field.type)]
    with pq.ParquetWriter(
        file, schema, compression="zstd", use_dictionary=plain, write_statistics=plain
    ) as writer:
        batch: list[Row] = []
        size = photos = 0
        for row in rows:
            batch.append(row)
            images = row.get("images") or ([row["image"]] if "image" in row else [])
            size += sum(len(image["bytes"]) for image in images)
            photos += len(row["image_urls"]) if "image_urls" in row else 1
            # Hugging Face datasets joins row groups of one row by the hundred, and overflows.
            if len(batch) > 1 and (size >= _ROW_GROUP_BYTES or photos >= _ROW_GROUP_PHOTOS):
                writer.write_table(pa.Table.from_pylist(batch, schema))
                batch, size, photos = [], 0, 0
        if batch:
            writer.write_table(pa.Table.from_pylist(batch, schema))


def read_parquet(file: BinaryIO, schema: pa.Schema, required: Sequence[str] = ()) -> Iterator[Row]:
    parquet = pq.ParquetFile(file, pre_buffer=False)
    stored = parquet.schema_arrow.names
    require(required, stored)
    # The chat format has a pair's photo in a list of one.
    names = {
        name: "images" if name == "image" and name not in stored else name for name in schema.names
    }
    names = {name: column for name, column in names.items() if column in stored}
    rows = _GROUPS_OF_PHOTOS_A_READ if "images" in names else _ROWS_A_READ
    for batch in parquet.iter_batches(rows, columns=list(names.values()), use_threads=False):
        for row in zip(
            *(_values(name, batch[column]) for name, column in names.items()), strict=True
        ):
            yield dict.fromkeys(schema.names) | dict(zip(names, row, strict=True))


def _values(name: str, column: pa.Array) -> list[Any]:
    if name == "image" and pa.types.is_list(column.type):
        column = column.flatten()
    if name in PIXEL_COLUMNS:
        return [
            [image["bytes"] for image in value] if name == "images" else value["bytes"]
            for value in column.to_pylist()
        ]
    if name not in EMBEDDING_COLUMNS:
        return list(column.to_pylist())
    arrays = column.to_numpy(zero_copy_only=False)
    return [np.stack(array) if array.dtype == object else array for array in arrays]
