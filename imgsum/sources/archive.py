"""The responses in a part of a WARC, ARC or WACZ file."""

import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import IO

from imgsum.schemas.crawl import Part, Response
from imgsum.schemas.drops import Drop, Dropped, Kind
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.settings.input import InputSettings
from imgsum.sources import cuts, stamps
from imgsum.sources.compression import Damage, member_pieces, plain_pieces
from imgsum.sources.formats import ZIP_ERRORS, ZIP_MAGIC, archives_in, codec_of
from imgsum.sources.records import MAX_HEAD, Record, read_records
from imgsum.sources.remote import open_input
from imgsum.sources.responses import is_capture, response_of

_MOST_FAULTS = 100


def read_part(
    part: Part, settings: InputSettings, wanted: Callable[[Response], bool]
) -> Iterator[Response | Dropped]:
    """Each captured URL, front to back, with its body if `wanted` says so.

    A wanted record whose body is too large or cannot be decoded comes as a Dropped instead.
    """
    if part.table:
        from imgsum.sources.index.pages import read_pages  # Arrow is slow to import

        yield from read_pages(part, settings, wanted)
        return
    ordinal = faults = 0
    for item in _part_records(part, settings):
        if isinstance(item, Damage):
            faults += 1
            if faults <= _MOST_FAULTS:
                yield Dropped(Kind.RECORD, part.path, Drop.FILE_DAMAGED, item.detail)
        elif is_capture(item):
            yield response_of(item, ordinal, wanted, settings.max_body_bytes)
            ordinal += 1
    if faults > _MOST_FAULTS:
        detail = f"{faults - _MOST_FAULTS} more faults"
        yield Dropped(Kind.RECORD, part.path, Drop.FILE_DAMAGED, detail)


def _part_records(part: Part, settings: InputSettings) -> Iterator[Record | Damage]:
    max_block = settings.max_body_bytes + MAX_HEAD
    try:
        with open_input(part.secret_url or part.path, settings) as file:
            head = file.read(len(ZIP_MAGIC))
            items: Iterable[Record | Damage]
            if not head:
                items = [Damage("the file is empty")]
            elif head == ZIP_MAGIC:
                items = _zipped_records(file, max_block)
            else:
                items = _records(file, max_block, part.start, part.end)
            yield from stamps.while_unchanged(items, part, file)
    except UsageError as error:  # The file existed when the run began, so this is no usage error.
        raise ImgsumError(str(error)) from error


def _records(
    file: IO[bytes], max_block: int, start: int = 0, end: int | None = None
) -> Iterator[Record | Damage]:
    if (codec := codec_of(file)) is None:
        for item in read_records(plain_pieces(file, start), plain=True, max_block=max_block):
            if end is not None and isinstance(item, Record) and (item.offset or 0) >= end:
                return
            yield item
    elif (first := cuts.entry(file, codec, start, end) if start else 0) is not None:
        stop = None if end is None else cuts.entry(file, codec, end)
        pieces = member_pieces(file, codec, first, stop)
        yield from read_records(pieces, plain=False, max_block=max_block)


def _zipped_records(file: IO[bytes], max_block: int) -> Iterator[Record | Damage]:
    if (package := _sound_package(file)) is None:
        yield Damage("the ZIP directory is missing or corrupt")
        # A WACZ stores its archives unchanged, so their records can be found without it.
        yield from (item for item in _records(file, max_block) if isinstance(item, Record))
        return
    for name in archives_in(package):
        try:
            with package.open(name) as inner:
                if name.endswith(".gz"):
                    # gzip checks each record; a failing ZIP checksum would withhold the last ones.
                    inner._expected_crc = None  # type: ignore[attr-defined]
                for item in _records(inner, max_block):
                    yield replace(item, offset=None) if isinstance(item, Record) else item
        except ZIP_ERRORS as error:
            yield Damage(f"{name}: {error}")


def _sound_package(file: IO[bytes]) -> zipfile.ZipFile | None:
    try:
        package = zipfile.ZipFile(file)
    except ZIP_ERRORS:
        return None
    # Bytes lost from the middle shift the first member to before the file's start.
    shifted = any(member.header_offset < 0 for member in package.infolist())
    return package if archives_in(package) and not shifted else None
