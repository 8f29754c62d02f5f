"""The rows of a JSON document, or of JSON lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

import ijson

from imgsum.schemas.errors import UsageError
from imgsum.sources.feeds.cells import BadRow, Row, nested_row
from imgsum.sources.feeds.columns import Columns

# Comment lines, and the code fence that comes along when JSON is copied from a chat or a page.
_REMARKS = re.compile(r"(?:(?://|#|```).*+\s*+|/\*(?s:.*?)\*/\s*+)*+")
_JSON_START = re.compile(r"""\{\s*(?:["'}]|$)|\[\s*(?:[{\]]|$)""")
_OBJECT_ON_A_LINE = re.compile(r"\{.*\}[ \t\r]*\n\s*+\S")
_USUAL_LISTS = "products", "items", "data", "results"
_MAX_KEY_CHARS = 500


def is_json(start: str) -> bool:
    return bool(_JSON_START.match(_without_remarks(start)))


def products_at(start: str, name: str, columns: Columns) -> str | None:
    """Where a JSON document has its products, as a prefix for ijson. None for JSON lines."""
    text = _without_remarks(start)
    prefix = "item" if text.startswith("[") else _list_in_object(text, columns)
    if prefix is None and text.partition("\n")[0].strip() == "{":
        prefix = ""  # Each object is a product, on several lines.
    if prefix is not None and text != start:
        raise UsageError(f"{name} has a comment or a code fence around its JSON: delete that")
    return prefix


def _without_remarks(start: str) -> str:
    return _REMARKS.sub("", start, count=1)


def _list_in_object(text: str, columns: Columns) -> str | None:
    """The list of products in the first object. None if that object is itself a product."""
    own_keys: dict[str, None] = {}
    listed_keys: dict[str, None] = {}
    sizes, open_list = Counter[str](), None
    with suppress(ijson.JSONError):
        for prefix, event, _ in ijson.parse(text.encode()):
            if len(prefix) > _MAX_KEY_CHARS:
                break
            if open_list is not None and prefix != open_list:
                listed_keys[prefix.replace(".item", "")] = None
                sizes[open_list] += event == "map_key"
            elif event == "start_array":
                open_list, sizes[prefix] = prefix, 0
            else:
                open_list, own_keys[prefix] = None, None
    is_one_of_many = bool(_OBJECT_ON_A_LINE.match(text))
    # A name alone may be the shop's or the catalogue's.
    if "name" in columns.of(tuple(own_keys)) and (
        is_one_of_many or "photos" in columns.of(tuple(own_keys | listed_keys))
    ):
        return None
    usual = [key for key in sizes if key.rpartition(".")[2].lower() in _USUAL_LISTS]
    others = [] if is_one_of_many else [key for key in sizes if sizes[key]]
    largest = max(usual or others, key=sizes.__getitem__, default=None)
    return None if largest is None else f"{largest}.item"


def document_rows(text: IO[str], prefix: str) -> Iterator[Row | BadRow]:
    products = ijson.items(_Utf8(text), prefix, multiple_values=True)
    return (nested_row(f"product {number}", row) for number, row in enumerate(products, 1))


def json_lines(lines: Iterator[str]) -> Iterator[Row | BadRow]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield nested_row(f"line {number}", json.loads(line))
            except (ValueError, RecursionError):
                yield BadRow(f"line {number} is no JSON")


class _Utf8:
    """A text as the bytes that ijson reads."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text

    def read(self, size: int) -> bytes:
        return self._text.read(size // 4).replace("\ufeff", "").encode()
