"""Where the records of a WARC or ARC stream begin and end, even when their lengths are wrong."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from imgsum.sources.compression import Damage, Piece

MAX_HEAD = 64 << 10

_WARC_START = rb"WARC/\d\.\d\d?\r?\n"
# URL, address, date, type, (more in version 2,) length.
_ARC_LINE = rb"([a-z][a-z0-9+.-]{0,15}:[^\n]{0,8192}?) [\w.:-]{1,45} (\d{12,17}) [^\n]{0,4096}?"
_ARC_START = _ARC_LINE + rb" (\d{1,18})\r?\n"
WARC_START = re.compile(_WARC_START)
HEAD_END = re.compile(rb"\n\r?\n")

_ARC = re.compile(_ARC_START)
_ARC_IN_TEXT = re.compile(rb"(?<=\n)" + _ARC_START)
_BLANK_LINES = re.compile(rb"[\r\n]*")
_FOLD = re.compile(r"\r?\n[ \t]+")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_LONGEST_START = 16 << 10
_ABSURD_LENGTH = 1 << 40


@dataclass(frozen=True, slots=True)
class Record:
    fields: dict[str, str]
    """WARC headers, names in lower case. An ARC record's are given WARC's names."""
    block: bytes
    offset: int | None
    cut: bool = False
    """The block ends before its stated length, or in corrupt data."""
    oversized: bool = False
    """The block is past the limit, so this is only its start."""


def header_fields(head: bytes) -> list[tuple[str, str]]:
    """The lines after the first of a WARC or HTTP head, as lower-case name and value."""
    text = _text(head)
    if "\n " in text or "\n\t" in text:
        text = _FOLD.sub(" ", text)
    split = [line.partition(":") for line in text.split("\n")[1:]]
    return [(name.strip().lower(), value.strip(" \t\r")) for name, colon, value in split if colon]


def _text(data: bytes) -> str:
    """Bytes that are not UTF-8 become percent escapes, as browsers read them in a Location."""
    text = data.decode(errors="surrogateescape")
    if text.isascii():
        return text
    return _STRAY_BYTE.sub(lambda stray: f"%{ord(stray[0]) & 0xFF:02X}", text)


def stated_length(fields: dict[str, str]) -> int | None:
    length = fields.get("content-length", "")
    return int(length) if length.isdecimal() and len(length) < 19 else None


def read_records(
    pieces: Iterator[Piece | Damage], *, plain: bool, max_block: int
) -> Iterator[Record | Damage]:
    """Each record, and a Damage for each fault between or in them."""
    stream = _Stream(pieces, plain)
    while stream.next_run():
        while stream.skip_blank_lines():
            yield from _next_record(stream, max_block)
        if stream.damage:
            yield stream.damage


class _Stream:
    """A window on a run of pieces. A run ends at damage, and at a member that starts a record.

    So where a file is compressed by record, a wrong length spoils only its own record.
    """

    def __init__(self, pieces: Iterator[Piece | Damage], plain: bool) -> None:
        self._pieces = pieces
        self._plain = plain
        self._ahead = next(pieces, None)
        self._run_offset: int | None = None
        self._passed = 0
        self.data = b""
        self.at = 0
        self.damage: Damage | None = None
        self.arc = False

    def next_run(self) -> bool:
        first, self._ahead = self._ahead, next(self._pieces, None)
        self.data, self._run_offset = first if isinstance(first, Piece) else (b"", None)
        self.damage = first if isinstance(first, Damage) else None
        self.at = self._passed = 0
        return first is not None

    @property
    def offset(self) -> int | None:
        ahead = self._passed + self.at
        if self._run_offset is None or (ahead and not self._plain):
            return None
        return self._run_offset + ahead

    def fill(self, count: int) -> int:
        """Try to have `count` bytes in the window, and say how many there are."""
        have = len(self.data) - self.at
        more = []
        while have < count and (data := self._pull()):
            more.append(data)
            have += len(data)
        if more:
            self._passed += self.at
            self.data, self.at = b"".join([self.data[self.at :], *more]), 0
        return have

    def take(self, count: int) -> bytes:
        taken = self.data[self.at : self.at + count]
        self.at += len(taken)
        return taken

    def skip(self, count: int) -> bool:
        while count and (have := self.fill(1)):
            self.at += min(have, count)
            count -= min(have, count)
        return count == 0

    def skip_blank_lines(self) -> bool:
        """False at the end of the run."""
        while self.fill(1):
            self.at = self.after_blank_lines(self.at)
            if self.at < len(self.data):
                return True
        return False

    def skip_to_record(self) -> None:
        while self.fill(2 * _LONGEST_START) > _LONGEST_START:
            if (found := self.find_record(self.at + 1)) is not None:
                self.at = found
                return
            self.at = len(self.data) - _LONGEST_START
        self.at = self.find_record(self.at + 1) or len(self.data)

    def after_blank_lines(self, index: int) -> int:
        blank = _BLANK_LINES.match(self.data, index)
        return blank.end() if blank else index

    def find_record(self, index: int) -> int | None:
        found = (_ARC_IN_TEXT if self.arc else WARC_START).search(self.data, index)
        return found.start() if found else None

    def starts_record(self, data: bytes, index: int = 0) -> bool:
        return (_ARC if self.arc else WARC_START).match(data, index) is not None

    def _pull(self) -> bytes:
        piece = self._ahead
        if piece is None or self.damage:
            return b""
        if isinstance(piece, Damage):
            self.damage, data = piece, b""
        elif piece.offset is not None and not self._plain and self.starts_record(piece.data):
            return b""
        else:
            data = piece.data
        self._ahead = next(self._pieces, None)
        return data


def _next_record(stream: _Stream, max_block: int) -> Iterator[Record | Damage]:
    offset = stream.offset
    place = "" if offset is None else f" at byte {offset}"
    fields = _take_head(stream)
    if fields is None or (length := stated_length(fields)) is None:
        stream.skip_to_record()
        if not stream.damage:
            yield Damage(f"the data{place} is no record")
        return
    # A length over the limit is believed only if that much data really follows.
    if max_block < length < _ABSURD_LENGTH and stream.fill(max_block + 1) > max_block:
        start = stream.take(min(length, MAX_HEAD))
        whole = stream.skip(length - len(start))
        yield Record(fields, start, offset, cut=not whole, oversized=True)
    else:
        found = _real_length(stream, length, max_block)
        whole = found == length
        block = stream.take(found)
        if not whole:
            block = block.removesuffix(b"\n" if stream.arc else b"\r\n\r\n")
        spoilt = stream.damage and stream.damage.spoils and stream.find_record(stream.at) is None
        yield Record(fields, block, offset, cut=found < length or bool(spoilt))
    if not whole and not stream.damage:
        url = fields.get("warc-target-uri", "no URL")
        yield Damage(f"the record{place} ({url}) is not as long as it says")


def _take_head(stream: _Stream) -> dict[str, str] | None:
    stream.fill(MAX_HEAD)
    data, at = stream.data, stream.at
    if WARC_START.match(data, at):
        end = HEAD_END.search(data, at, at + MAX_HEAD)
        if end is None:
            return None
        fields = dict(header_fields(data[at : end.start()]))
        if stated_length(fields) is not None:
            stream.arc, stream.at = False, end.end()
        return fields
    if line := _ARC.match(data, at):
        stream.arc, stream.at = True, line.end()
        url, date, length = map(_text, line.groups())
        date = date.ljust(14, "0")
        return {
            "warc-type": "warcinfo" if url.startswith("filedesc:") else "response",
            "warc-target-uri": url,
            "warc-date": re.sub(r"(....)(..)(..)(..)(..)(..).*", r"\1-\2-\3T\4:\5:\6Z", date),
            "content-length": length,
        }
    return None


def _real_length(stream: _Stream, stated: int, max_block: int) -> int:
    """The stated length if a record or the end follows it, else the distance to the next record."""
    have = stream.fill(min(stated, max_block) + _LONGEST_START)
    if have >= stated:
        after = stream.after_blank_lines(stream.at + stated)
        if after == len(stream.data) or stream.starts_record(stream.data, after):
            return stated
        if stream.data.startswith(b"\r\n\r\n", stream.at + stated):
            return stated  # this record is closed as it should be: the fault is in the next
    found = stream.find_record(stream.at)
    return have if found is None else found - stream.at
