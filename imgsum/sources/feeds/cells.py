"""A row of a feed in any format, as texts by column."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from imgsum.schemas.drops import Drop

MAX_ROW_CHARS = 4 << 20
_MAX_DEPTH = 4
NO_VALUE = re.compile(r"0(?:\.0+)?|-1?|null|none|nan|n/?a|false|\\N", re.IGNORECASE)
"""What databases and data frames write in place of an empty cell. Model-written."""


class Row(NamedTuple):
    place: str
    """Where it is in the file, such as "line 7"."""
    cells: dict[str, list[str]]
    """A column has several texts if it is a list, or if its name is repeated."""


class BadRow(NamedTuple):
    detail: str
    reason: Drop = Drop.RECORD_UNREADABLE


def nested_row(place: str, value: Any) -> Row | BadRow:
    """An object as a row. `{"images": [{"src": "a"}]}` has the column "images.src"."""
    if not isinstance(value, dict):
        return BadRow(f"{place} is no object")
    cells: dict[str, list[str]] = {}
    for column, text in _leaves(value, ()):
        cells.setdefault(column, []).append(text)
    return Row(place, cells)


def _leaves(value: Any, path: tuple[str, ...], depth: int = 0) -> Iterator[tuple[str, str]]:
    if depth > _MAX_DEPTH:
        return
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, (*path, _text(key)), depth + 1)
    elif isinstance(value, list) and value:
        for inner in value:
            yield from _leaves(inner, path, depth + 1)
    else:
        yield ".".join(path), _text(value)


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # JSON can spell half a character.
    if isinstance(value, float | Decimal):
        # With three decimals, a price would look as if it had a separator of thousands.
        return "" if value != value else f"{float(value):.4f}".removesuffix(".0000")
    return str(value) if type(value) is int else ""
