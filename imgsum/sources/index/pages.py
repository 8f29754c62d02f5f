"""The records that the index chose, each read by its byte range."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from io import BytesIO
from typing import NamedTuple

from imgsum.filters.urls import url_key
from imgsum.schemas.crawl import Part, Response
from imgsum.schemas.drops import Drop, Dropped, Kind
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.settings.input import InputSettings
from imgsum.sources.commoncrawl import base_of
from imgsum.sources.compression import GZIP, member_pieces
from imgsum.sources.index.candidates import read_candidates
from imgsum.sources.ranges import RangeReader
from imgsum.sources.records import MAX_HEAD, Record, read_records
from imgsum.sources.responses import is_capture, response_of


class _Location(NamedTuple):
    url: str
    file: str
    offset: int
    length: int


def read_pages(
    part: Part, settings: InputSettings, wanted: Callable[[Response], bool]
) -> Iterator[Response | Dropped]:
    """One item for each row. Its ordinal is the row's number, however the table is cut into
    parts."""
    if (table := read_candidates(part.table)) is None:
        raise ImgsumError(f"{part.table} is missing or damaged: the same command makes it again")
    base, max_block = base_of(settings), settings.max_body_bytes + MAX_HEAD
    locations = [
        _Location(row["url"], f"{base}/{row['file']}", row["offset"], row["length"])
        for row in table[part.start : part.end].to_pylist()
    ]
    with RangeReader(settings) as reader:

        def download(at: _Location) -> bytes | None:
            return reader.read(at.file, at.offset, at.length) if at.length <= max_block else None

        downloads = zip(locations, reader.map(download, locations), strict=True)
        for ordinal, (at, data) in enumerate(downloads, part.start):
            if data is None:
                detail = f"over {settings.max_body_bytes} bytes"
                yield Dropped(Kind.RECORD, at.url, Drop.RECORD_TOO_LARGE, detail)
            else:
                yield _response(at, data, ordinal, settings, wanted)


def _response(
    at: _Location,
    data: bytes,
    ordinal: int,
    settings: InputSettings,
    wanted: Callable[[Response], bool],
) -> Response | Dropped:
    pieces = member_pieces(BytesIO(data), GZIP, 0, 1)
    max_body = settings.max_body_bytes
    record = next(read_records(pieces, plain=False, max_block=max_body + MAX_HEAD), None)
    if isinstance(record, Record) and is_capture(record) and not record.cut:
        item = response_of(record, ordinal, wanted, max_body)
        if url_key(item.url) == url_key(at.url):
            return (
                item if isinstance(item, Dropped) else replace(item, offset=at.offset, file=at.file)
            )
    detail = f"{at.file} has no sound record of it at byte {at.offset}"
    return Dropped(Kind.RECORD, at.url, Drop.RECORD_UNREADABLE, detail)
