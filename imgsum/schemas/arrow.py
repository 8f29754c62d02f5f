"""The Arrow schema of a record, from its type hints."""

from dataclasses import is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

import pyarrow as pa

from imgsum.schemas.manifest import FORMAT_VERSION

VERSION_KEY = b"imgsum.format_version"
METADATA = {VERSION_KEY: str(FORMAT_VERSION).encode()}

_SCALARS = {
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    str: pa.string(),
    bytes: pa.binary(),
}


def schema_of(record: type) -> pa.Schema:
    return pa.schema(list(_type_of(record)), metadata=METADATA)


@cache
def _type_of(hint: Any) -> pa.DataType:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is UnionType:
        (inner,) = (argument for argument in arguments if argument is not NoneType)
        return _type_of(inner)
    if origin is Literal:
        return pa.string()
    if origin is list:
        return pa.list_(_type_of(arguments[0]))
    if origin is dict:
        return pa.map_(*map(_type_of, arguments))
    if is_dataclass(hint):
        return pa.struct([(name, _type_of(part)) for name, part in get_type_hints(hint).items()])
    return next(arrow for scalar, arrow in _SCALARS.items() if issubclass(hint, scalar))
