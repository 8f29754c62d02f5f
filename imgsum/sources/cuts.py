"""Cutting a large WARC file into parts that hold each of its records once."""

from itertools import pairwise
from typing import IO

from imgsum.sources.compression import Codec, Damage, find, member_pieces
from imgsum.sources.records import HEAD_END, MAX_HEAD, WARC_START, header_fields, stated_length

# A body may itself be a compressed WARC, which the outer codec then stores unchanged, in blocks of
# at most 64 KB (gzip) or 128 KB (zstd). Each block's own header breaks the inner members, so a
# longer chain of sound members that each start a record belongs to the outer file.
_PROOF_BYTES = 160 << 10


def even_spans(size: int, part_bytes: int) -> list[tuple[int, int | None]]:
    """Cuts a compressed file evenly. Readers move each boundary to a member's start with
    `entry`."""
    return _spans([index * part_bytes for index in range(max(1, round(size / part_bytes)))])


def plain_spans(file: IO[bytes], size: int, part_bytes: int) -> list[tuple[int, int | None]]:
    """Cuts a plain file by following its records' lengths, since a body may quote other records."""
    starts, at = [0], 0
    while at < size - part_bytes // 2 and (length := _plain_record_length(file, at)):
        if at - starts[-1] >= part_bytes:
            starts.append(at)
        at += length
    return _spans(starts)


def entry(file: IO[bytes], codec: Codec, start: int, end: int | None = None) -> int | None:
    """The first offset in [start, end) at which a member of the file itself surely starts."""
    while (found := find(file, codec.magic, start, end)) is not None:
        if _is_entry(file, codec, found):
            return found
        start = found + 1
    return None


def _is_entry(file: IO[bytes], codec: Codec, offset: int) -> bool:
    piece = None
    for piece in member_pieces(file, codec, offset, offset + _PROOF_BYTES):
        if isinstance(piece, Damage):
            return False
        if piece.offset is not None and not WARC_START.match(piece.data):
            return False
    return piece is not None


def _plain_record_length(file: IO[bytes], at: int) -> int | None:
    """The record's length with its head and closing lines, or None if it is malformed."""
    file.seek(at)
    head = file.read(2048)
    if not HEAD_END.search(head):
        head += file.read(MAX_HEAD - len(head))
    if not WARC_START.match(head) or not (end := HEAD_END.search(head)):
        return None
    if (length := stated_length(dict(header_fields(head[: end.start()])))) is None:
        return None
    file.seek(at + end.end() + length)
    return end.end() + length + 4 if file.read(4) == b"\r\n\r\n" else None


def _spans(starts: list[int]) -> list[tuple[int, int | None]]:
    return [*pairwise(starts), (starts[-1], None)]
