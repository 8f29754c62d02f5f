"""TFRecord shards of tf.Example, without TensorFlow."""

import math
import struct
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, BinaryIO

import google_crc32c
import numpy as np
import pyarrow as pa
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

from imgsum.schemas.shards import EMBEDDING_COLUMNS, Row, unnested
from imgsum.storage.shards.required import require

# tf.Example's wire format. A map is a repeated entry on the wire, and a list keeps its order.
_EXAMPLE = """
name: "example.proto"  syntax: "proto3"
message_type { name: "Bytes"
  field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_BYTES } }
message_type { name: "Floats"
  field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_FLOAT } }
message_type { name: "Ints"
  field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_INT64 } }
message_type { name: "Feature"
  field { name: "bytes_list" number: 1 type_name: "Bytes" }
  field { name: "float_list" number: 2 type_name: "Floats" }
  field { name: "int64_list" number: 3 type_name: "Ints" } }
message_type { name: "Entry"
  field { name: "key" number: 1 type: TYPE_STRING }
  field { name: "value" number: 2 type_name: "Feature" } }
message_type { name: "Features"
  field { name: "feature" number: 1 label: LABEL_REPEATED type_name: "Entry" } }
message_type { name: "Example"
  field { name: "features" number: 1 type_name: "Features" } }
"""
LABEL_SEPARATOR = "|"
# In place of a position or a length: the list itself is null.
_WHOLE = -1


def write_tfrecord(file: BinaryIO, schema: pa.Schema, rows: Iterable[Row]) -> None:
    for row in rows:
        data = _example(row, schema).SerializeToString()
        length = struct.pack("<Q", len(data))
        file.write(length + _masked_crc(length) + data + _masked_crc(data))


def read_tfrecord(file: BinaryIO, schema: pa.Schema, required: Sequence[str] = ()) -> Iterator[Row]:
    for features in read_examples(file):
        require(required, features)
        yield {field.name: _value(features, field) for field in schema}


def read_examples(file: BinaryIO) -> Iterator[dict[str, Any]]:
    """Each example's features as sequences. Raises ValueError at a damaged record."""
    while header := file.read(12):
        if _masked_crc(header[:8]) != header[8:]:
            raise ValueError("a record's length is damaged")
        data = file.read(struct.unpack("<Q", header[:8])[0])
        if _masked_crc(data) != file.read(4):
            raise ValueError("a record is damaged")
        yield {
            entry.key: next((kind.value for _, kind in entry.value.ListFields()), ())
            for entry in _example_class().FromString(data).features.feature
        }


def _example(row: Row, schema: pa.Schema) -> Any:
    example = _example_class()()
    for field in schema:
        depth, kind = unnested(field.type)
        values, notes = _flattened(field.name, row[field.name], depth)
        feature = example.features.feature.add(key=field.name).value
        if pa.types.is_floating(kind):
            feature.float_list.value.extend(math.nan if v is None else v for v in values)
        elif pa.types.is_integer(kind) or pa.types.is_boolean(kind):
            feature.int64_list.value.extend(int(v or 0) for v in values)
        else:
            feature.bytes_list.value.extend(map(_as_bytes, values))
        for note, numbers in notes.items():
            noted = example.features.feature.add(key=f"{field.name}/{note}").value
            noted.int64_list.value.extend(numbers)
    return example


def _flattened(name: str, value: Any, depth: int) -> tuple[list[Any], dict[str, list[int]]]:
    """A value as a flat list without nulls, which is all that a feature can hold, and the notes
    ("nulls", "lengths") that are needed to restore it."""
    if name in EMBEDDING_COLUMNS:
        return np.ravel(value).tolist(), {}
    if name == "labels" and depth == 2:
        return [LABEL_SEPARATOR.join(labels) for labels in value], {}
    if value is None and depth:
        return [], {"nulls": [_WHOLE]}
    values, notes = value if depth else [value], {}
    if depth == 2:
        notes["lengths"] = [_WHOLE if inner is None else len(inner) for inner in value]
        values = [item for inner in value for item in inner or ()]
    if nulls := [place for place, item in enumerate(values) if item is None]:
        notes["nulls"] = nulls
    return values, notes


def _value(features: dict[str, Any], field: pa.Field) -> Any:
    name, (depth, kind) = field.name, unnested(field.type)
    nulls = features.get(f"{name}/nulls", ())
    if name not in features or _WHOLE in nulls:
        return None
    if name in EMBEDDING_COLUMNS:
        flat, photos = np.array(features[name], np.float32), len(features.get("image_urls", ()))
        return flat.reshape(photos, len(flat) // photos) if depth == 2 else flat
    values = [_item(stored, kind) for stored in features[name]]
    if name == "labels" and depth == 2:
        return [joined.split(LABEL_SEPARATOR) if joined else [] for joined in values]
    for place in nulls:
        values[place] = None
    if depth == 2:
        rest = iter(values)
        return [None if n == _WHOLE else list(islice(rest, n)) for n in features[f"{name}/lengths"]]
    return values if depth else values[0]


def _item(stored: Any, kind: pa.DataType) -> Any:
    if kind == pa.float64():
        return float(str(np.float32(stored)))  # 19.99, not the 19.98999977 that was stored
    if kind == pa.bool_():
        return bool(stored)
    return stored.decode() if kind == pa.string() else stored


def _as_bytes(value: dict[str, bytes] | str | None) -> bytes:
    return value["bytes"] if isinstance(value, dict) else (value or "").encode()


def _masked_crc(data: bytes) -> bytes:
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


@cache
def _example_class() -> Any:
    # A pool of its own cannot clash with TensorFlow's in the same process.
    pool = descriptor_pool.DescriptorPool()
    pool.Add(text_format.Parse(_EXAMPLE, descriptor_pb2.FileDescriptorProto()))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Example"))
