"""Lists of archives, such as Common Crawl's warc.paths.gz."""

import gzip
import os
import zlib
from typing import IO
from urllib.parse import urljoin

from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings.input import InputSettings
from imgsum.schemas.settings.section import MB
from imgsum.sources.commoncrawl import base_of
from imgsum.sources.compression import GZIP_MAGIC
from imgsum.sources.formats import Format, format_by_name
from imgsum.sources.remote import is_http
from imgsum.storage.user_file import user_text

NO_PAGES = "a WET or WAT file, which holds no pages: use the crawl's WARC files"
NO_ARCHIVE = "is not a WARC, ARC or WACZ file, nor a list of such files (a catalogue is feed:FILE)"

_MAX_BYTES = 256 * MB
_FIRST_LOOK = 64 << 10


def read_path_list(file: IO[bytes], path: str, settings: InputSettings) -> list[str]:
    """The archives that a list names. Any other file is refused."""
    packed = file.read(3) == GZIP_MAGIC
    file.seek(0)
    source = gzip.GzipFile(fileobj=file) if packed else file
    data = b""
    try:
        data = source.read(_FIRST_LOOK)
        if not data.strip():
            raise UsageError(f"{path} is empty")
        # The sample may end within a character, but extensions are ASCII in any encoding.
        start = data.replace(b"\0", b"").decode("ascii", "ignore")
        if all(format_by_name(row) is Format.OTHER for _, row in _rows(start)):
            raise UsageError(f"{path} {NO_ARCHIVE}")
        data += source.read(_MAX_BYTES)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UsageError(f"{path} is damaged: {error}") from error
    if len(data) > _MAX_BYTES:
        raise UsageError(f"{path} is over {_MAX_BYTES // MB} MB, too long for a list of archives")
    rows = _rows(user_text(data, f"list {path}"))
    return [_resolve(_checked(row, number, path), path, settings) for number, row in rows]


def _rows(text: str) -> list[tuple[int, str]]:
    rows = (line.strip().strip("\ufeff\x1a\"',; \t") for line in text.splitlines())
    return [(number, row) for number, row in enumerate(rows, 1) if row and row[0] != "#"]


def _checked(row: str, number: int, path: str) -> str:
    kind = format_by_name(row)
    if kind is Format.DERIVED:
        raise UsageError(f"{path}, line {number}: {row[:200]!r} is {NO_PAGES}")
    if kind is Format.OTHER:
        raise UsageError(f"{path}, line {number}: {row[:200]!r} names no WARC, ARC or WACZ file")
    return row


def _resolve(row: str, path: str, settings: InputSettings) -> str:
    if "://" in row:
        return row
    row = row.replace("\\", "/")
    if row.startswith("crawl-data/"):
        return f"{base_of(settings)}/{row}"
    if is_http(path):
        return urljoin(path, row)
    if "://" in path:
        return f"{path.rpartition('/')[0]}/{row.removeprefix('./')}"
    return os.path.join(os.path.dirname(path), os.path.expanduser(row))
