"""What kind of file an input is."""

import re
import zipfile
import zlib
from enum import Enum
from io import BytesIO
from itertools import islice
from typing import IO

from imgsum.sources.compression import (
    GZIP,
    ZSTD,
    Codec,
    Damage,
    Piece,
    codec_by_magic,
    member_pieces,
    plain_pieces,
)
from imgsum.sources.records import MAX_HEAD, WARC_START, Record, read_records
from imgsum.sources.remote import is_http

ZIP_MAGIC = b"PK\x03\x04"
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)

_ARCHIVE_NAME = re.compile(r"\.(?:w?arc(?:\.gz|\.zstd?)?(?:\.open)?|wacz)$", re.IGNORECASE)
_DERIVED_NAME = re.compile(r"\.w[ae]t(?:\.gz|\.zstd?)?$", re.IGNORECASE)
_PLAIN_STARTS = (b"WARC/", b"filedesc")
_SNIFFED_BYTES = 1 << 20
_SNIFFED_PIECES = 8


class Format(Enum):
    PLAIN = "a plain WARC file"
    BY_RECORD = "a WARC file that is compressed record by record"
    SEALED = "an archive that is read from its start"
    DERIVED = "a WET or WAT file"
    OTHER = "no archive"


ARCHIVES = frozenset({Format.PLAIN, Format.BY_RECORD, Format.SEALED})


def format_by_name(path: str) -> Format:
    name = (path.partition("?")[0] if is_http(path) else path)[-20:]
    if _DERIVED_NAME.search(name):
        return Format.DERIVED
    return Format.SEALED if _ARCHIVE_NAME.search(name) else Format.OTHER


def format_by_bytes(file: IO[bytes], path: str) -> Format:
    """The file's format by its content. Its name counts only if the start is damaged."""
    named = format_by_name(path)
    head = file.read(8)
    if head.startswith(ZIP_MAGIC):
        try:
            return Format.SEALED if archives_in(zipfile.ZipFile(file)) else Format.OTHER
        except ZIP_ERRORS:
            return named
    if named is Format.OTHER and not (head.startswith(_PLAIN_STARTS) or codec_by_magic(file, head)):
        return Format.OTHER
    codec = codec_of(file)
    pieces = _first_pieces(file, codec)
    items = list(islice(read_records(iter(pieces), plain=not codec, max_block=MAX_HEAD), 4))
    records = [item for item in items if isinstance(item, Record)]
    if not records or (isinstance(items[0], Damage) and named is Format.OTHER):
        return Format.OTHER
    if _is_derived(records):
        return Format.DERIVED
    if not _starts_warc(pieces) or any(record.offset is None for record in records):
        return Format.SEALED
    return Format.BY_RECORD if codec else Format.PLAIN


def codec_of(file: IO[bytes]) -> Codec | None:
    """The file's codec, or None for a plain file. If the start is damaged, a later record tells."""
    file.seek(0)
    head = file.read(8)
    if (codec := codec_by_magic(file, head)) or head.startswith(_PLAIN_STARTS):
        return codec
    start = BytesIO(file.read(_SNIFFED_BYTES))
    return next(
        (found for found in (GZIP, ZSTD) if _starts_warc(_first_pieces(start, found))), None
    )


def archives_in(package: zipfile.ZipFile) -> list[str]:
    names = [name for name in package.namelist() if not name.startswith("__MACOSX/")]
    return [name for name in names if format_by_name(name) in ARCHIVES]


def _first_pieces(file: IO[bytes], codec: Codec | None) -> list[Piece | Damage]:
    if codec is None:
        return list(islice(plain_pieces(file, 0), _SNIFFED_PIECES))
    return list(islice(member_pieces(file, codec, 0, _SNIFFED_BYTES), _SNIFFED_PIECES))


def _starts_warc(pieces: list[Piece | Damage]) -> bool:
    return any(isinstance(piece, Piece) and WARC_START.match(piece.data) for piece in pieces)


def _is_derived(records: list[Record]) -> bool:
    for record in records:
        kind = record.fields.get("warc-type")
        if kind != "warcinfo":
            return kind == "conversion" or (kind == "metadata" and b'"Envelope"' in record.block)
    return False
