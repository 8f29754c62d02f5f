"""A plain, gzip or zstd file as a stream of pieces that says where its members start and break."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, NamedTuple, Protocol, cast

from isal import igzip_lib

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

GZIP_MAGIC = b"\x1f\x8b\x08"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_ISAL_ERROR = cast(type[Exception], igzip_lib.IsalError)  # its stub declares an instance
ERRORS = (_ISAL_ERROR, zstd.ZstdError, EOFError)

_DICTIONARY_MAGIC = b"\x5d\x2a\x4d\x18"
_MAX_DICTIONARY = 16 << 20
_READ = 64 << 10
_FIRST_FEED = 4 << 10
_PIECE = 256 << 10


class Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


@dataclass(frozen=True, slots=True)
class Codec:
    magic: bytes
    """How each member (a gzip member or a zstd frame) starts."""
    decompressor: Callable[[], Decompressor]


GZIP = Codec(GZIP_MAGIC, lambda: igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP))
ZSTD = Codec(ZSTD_MAGIC, zstd.ZstdDecompressor)


class Piece(NamedTuple):
    data: bytes
    offset: int | None
    """Where in the file this can be read from: None inside a member."""


class Damage(NamedTuple):
    detail: str
    spoils: bool = False
    """Whether the damage is in the member that the preceding pieces came from."""


def codec_by_magic(file: IO[bytes], head: bytes) -> Codec | None:
    """The codec that a file's first bytes call for."""
    if head.startswith(GZIP_MAGIC):
        return GZIP
    if head.startswith(ZSTD_MAGIC):
        return ZSTD
    if head.startswith(_DICTIONARY_MAGIC):
        file.seek(8)
        stored = file.read(min(int.from_bytes(head[4:8], "little"), _MAX_DICTIONARY))
        try:
            if stored.startswith(ZSTD_MAGIC):
                stored = ZSTD.decompressor().decompress(stored, _MAX_DICTIONARY)
            dictionary = zstd.ZstdDict(stored)
        except (zstd.ZstdError, ValueError):
            return ZSTD
        return Codec(ZSTD_MAGIC, lambda: zstd.ZstdDecompressor(dictionary))
    return None


def plain_pieces(file: IO[bytes], start: int) -> Iterator[Piece]:
    file.seek(start)
    while data := file.read(_PIECE):
        yield Piece(data, start)
        start += len(data)


def member_pieces(
    file: IO[bytes], codec: Codec, start: int, end: int | None = None
) -> Iterator[Piece | Damage]:
    """The members that start in [start, end). After damage, it goes on at the next member."""
    file.seek(start)
    position, data = start, b""  # `data` has been read, and ends at `position`
    while True:
        member = position - len(data)
        if len(data) < _FIRST_FEED:  # so that a member's first piece shows how it starts
            data += file.read(_READ)
        position = member + len(data)
        if not data or (end is not None and member >= end):
            return
        decompressor = codec.decompressor()
        offset: int | None = member
        try:
            while not decompressor.eof:
                piece = decompressor.decompress(data, _PIECE)
                data = b""
                if piece:
                    yield Piece(piece, offset)
                    offset = None
                elif not decompressor.eof:
                    if not (data := file.read(_READ)):
                        raise EOFError
                    position += len(data)
            data = decompressor.unused_data
        except ERRORS as error:
            fault = "is cut short" if isinstance(error, EOFError) else "is corrupt"
            yield Damage(f"the compressed data from byte {member} {fault}", offset is None)
            found = find(file, codec.magic, member + 1, end)
            if found is None:
                return
            position, data = file.seek(found), b""


def find(file: IO[bytes], magic: bytes, start: int, end: int | None) -> int | None:
    """The first offset in [start, end) at which the file holds `magic`."""
    file.seek(start)
    window = b""
    while (end is None or start < end) and (data := file.read(_READ)):
        window += data
        if (index := window.find(magic)) >= 0:
            return start + index if end is None or start + index < end else None
        passed = max(0, len(window) - len(magic) + 1)
        start, window = start + passed, window[passed:]
    return None
