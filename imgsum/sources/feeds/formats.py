"""The rows of a feed's file. Its format is told by its bytes, and it is never read all at once."""

import gzip
import io
import re
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import IO, Any, cast
from xml.etree.ElementTree import Element, ParseError

import ijson
import pyarrow as pa
import pyarrow.parquet as pq
from defusedxml import DefusedXmlException, ElementTree

from imgsum.schemas.drops import Drop
from imgsum.schemas.errors import UsageError
from imgsum.sources.compression import GZIP_MAGIC
from imgsum.sources.feeds.cells import MAX_ROW_CHARS, BadRow, Row, nested_row
from imgsum.sources.feeds.columns import Columns
from imgsum.sources.feeds.json_rows import document_rows, is_json, json_lines, products_at
from imgsum.sources.feeds.spreadsheet import spreadsheet_rows
from imgsum.storage.user_file import user_encoding

Rows = Iterator[Row | BadRow]

_BLOCK = 64 << 10
_FIRST_LINE = 32
_NOT_ASCII = bytes(range(128, 256))
_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WEB_PAGE = re.compile(r"<(?:!doctype\s+)?html", re.IGNORECASE)
_XML_ROWS = "item", "entry", "product"
_GZIP_ERRORS = EOFError, gzip.BadGzipFile, zlib.error
_DAMAGE = *_GZIP_ERRORS, ijson.JSONError, ParseError, pa.ArrowException, ValueError, LookupError


def read_rows(file: IO[bytes], name: str, columns: Columns, encoding: str | None) -> Rows:
    """Damage that hides the rest of the file gives a last `BadRow`, as `file_damaged`."""
    try:
        yield from _rows(file, name, columns, encoding)
    except DefusedXmlException:
        raise UsageError(
            f"{name} declares XML entities, which are not expanded: write their text in place"
        ) from None
    except UsageError:
        raise
    except _DAMAGE as error:
        cause = str(error).strip().partition("\n")[0][:200]
        yield BadRow(f"the rest cannot be read: {cause}", Drop.FILE_DAMAGED)


def _rows(file: IO[bytes], name: str, columns: Columns, encoding: str | None) -> Rows:
    if _head(file).startswith(GZIP_MAGIC):
        file = cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb"))
    head = _head(file)
    if head.startswith(b"PAR1"):
        return _parquet_rows(file)
    if head.startswith(_WORKBOOKS):
        raise UsageError(f"{name} is a workbook or a ZIP file: save it as CSV, or unpack it")
    if head.startswith(b"WARC/"):
        raise UsageError(f"{name} is a web archive: give it without feed:")
    if head.lstrip().startswith(b"<?xml"):  # It states its own encoding.
        file.seek(head.index(b"<"))  # Shops' scripts often write a blank line first.
        return _xml_rows(file, name)
    if not (encoding := encoding or _encoding_of(file)):
        raise UsageError(f"cannot read {name} as text: save it as UTF-8, or set feed.encoding")
    return _text_rows(file, name, columns, encoding)


def _text_rows(file: IO[bytes], name: str, columns: Columns, encoding: str) -> Rows:
    start = _head(file).decode(encoding, "replace").lstrip("\ufeff \t\r\n")
    if _WEB_PAGE.match(start):
        raise UsageError(f"{name} is a web page, and no feed")
    if start.startswith("<"):
        return _xml_rows(file, name)
    text = io.TextIOWrapper(file, encoding, "replace")
    if not is_json(start):
        return spreadsheet_rows(_lines(text), columns)
    if (prefix := products_at(start, name, columns)) is None:
        return json_lines(_lines(text))
    return document_rows(text, prefix)


def _head(file: IO[bytes]) -> bytes:
    file.seek(0)
    head = b""
    with suppress(EOFError):  # A gzip file that is cut short still has its first rows.
        while len(head) < _BLOCK and (more := cast(io.BufferedIOBase, file).read1(_BLOCK)):
            head += more
    file.seek(0)
    return head


def _encoding_of(file: IO[bytes]) -> str | None:
    """Judges by the first lines that are not ASCII, which may come very late."""
    if (head := _head(file)).startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return "utf_16"
    if b"\0" in head[:_FIRST_LINE]:
        return None
    lines = iter(partial(file.readline, MAX_ROW_CHARS), b"")
    telling: list[bytes] = []
    with suppress(*_GZIP_ERRORS):
        telling += islice((line for line in lines if not line.isascii()), 20)
    # Most lines decide, since a line may be cut within a character, or pasted from elsewhere.
    found = [user_encoding(line.rstrip(_NOT_ASCII)) for line in telling]
    return max(["utf_8", "cp1252"], key=found.count)


def _lines(text: IO[str]) -> Iterator[str]:
    return (line.lstrip("\ufeff") for line in iter(partial(text.readline, MAX_ROW_CHARS), ""))


def _parquet_rows(file: IO[bytes]) -> Rows:
    parquet = pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 20)
    rows = (row for batch in parquet.iter_batches(128) for row in batch.to_pylist())
    try:
        yield from (nested_row(f"row {number}", row) for number, row in enumerate(rows, 1))
    except OSError as error:
        if error.errno:
            raise
        raise ValueError(error) from None  # This is how Arrow reports a corrupt page.


def _xml_rows(file: IO[bytes], name: str) -> Rows:
    """The items of RSS and the entries of Atom. Each element is let go once it has been read."""
    around: list[Element] = []
    row: Element | None = None
    number = 0
    for event, element in ElementTree.iterparse(file, ("start", "end")):
        if event == "start":
            if not around and _tag(element) == "html":  # XHTML starts like any XML.
                raise UsageError(f"{name} is a web page, and no feed")
            if row is None and _tag(element) in _XML_ROWS:
                row = element
            around.append(element)
            continue
        around.pop()
        if row is not None and element is row:
            number += 1
            yield nested_row(f"item {number}", _children(element))
            row = None
        if row is None and around:
            around[-1].remove(element)


def _children(parent: Element) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for child in parent:
        text = "".join(child.itertext())
        if _tag(child) == "link" and child.get("rel", "alternate") == "alternate":
            text = text.strip() or child.get("href", "")
        is_list = len(child) and _tag(child) in ("images", "categories")
        values = [inner.text for inner in child] if is_list else [text]
        found.setdefault(_tag(child), []).extend(values)
    return found


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2].lower()
