"""WebDataset shards: a tar in which the files of one row share their id."""

import io
import json
import tarfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from imgsum.schemas.shards import EMBEDDING_COLUMNS, NAMINGS, PIXEL_COLUMNS, Row, kind_of
from imgsum.storage.shards.required import require

IN_OWN_FILE = (*PIXEL_COLUMNS, *EMBEDDING_COLUMNS)
_COLUMNS_BY_SUFFIX = {"jpg": PIXEL_COLUMNS, "npy": EMBEDDING_COLUMNS}


def write_webdataset(file: BinaryIO, schema: pa.Schema, rows: Iterable[Row]) -> None:
    with tarfile.open(fileobj=file, mode="w|") as tar:
        for row in rows:
            for suffix, data in _members(row, schema).items():
                member = tarfile.TarInfo(f"{row['id']}.{suffix}")
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))


def read_webdataset(
    file: BinaryIO, schema: pa.Schema, required: Sequence[str] = ()
) -> Iterator[Row]:
    embedded = [name for name in schema.names if name in EMBEDDING_COLUMNS]
    with tarfile.open(fileobj=file, mode="r:") as tar:
        for _, members in groupby(tar, lambda member: member.name.partition(".")[0]):
            row: Row = {}
            in_files: list[str] = []
            for member in members:
                in_files += _COLUMNS_BY_SUFFIX.get(member.name.rpartition(".")[2], ())
                if member.name.endswith(".json"):
                    row |= json.load(_opened(tar, member))
                elif member.name.endswith(".npy") and embedded:
                    row[embedded[0]] = np.load(_opened(tar, member))
                elif member.name.endswith(".jpg") and "image" in schema.names:
                    row["image"] = _opened(tar, member).read()
                elif member.name.endswith(".jpg") and "images" in schema.names:
                    row.setdefault("images", []).append(_opened(tar, member).read())
            require(required, {*row, *in_files})
            yield {name: row.get(name) for name in schema.names}


def photo_suffix(place: int) -> str:
    return f"{place:03}.jpg"


def _opened(tar: tarfile.TarFile, member: tarfile.TarInfo) -> io.BytesIO:
    content = tar.extractfile(member)
    return io.BytesIO(content.read() if content else b"")


def _members(row: Row, schema: pa.Schema) -> dict[str, bytes]:
    embeddings = io.BytesIO()
    np.save(embeddings, np.asarray(row.get("embeddings", row.get("embedding")), np.float32))
    described = {name: row[name] for name in schema.names if name not in IN_OWN_FILE}
    members = {
        "json": json.dumps(described, ensure_ascii=False).encode(),
        "txt": (row[NAMINGS[kind_of(row)].text] or "").encode(),
        "npy": embeddings.getvalue(),
    }
    if "image" in row:
        members["jpg"] = row["image"]["bytes"]
    for place, image in enumerate(row.get("images", [])):
        members[photo_suffix(place)] = image["bytes"]
    return members
