"""The little metadata that a stored photo keeps: its orientation, creator and copyright notice."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

from PIL import ExifTags, Image

Notices = dict[int, bytes]
"""A photo's creator and copyright notice, by their EXIF tags."""

_CREATOR, _COPYRIGHT = ExifTags.Base.Artist, ExifTags.Base.Copyright
_DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"
_IN_XMP = {f"{_DUBLIN_CORE}creator": _CREATOR, f"{_DUBLIN_CORE}rights": _COPYRIGHT}
_IN_IPTC = {b"\2\x50": _CREATOR, b"\2\x74": _COPYRIGHT}
_IN_PNG_TEXT = {"Author": _CREATOR, "Copyright": _COPYRIGHT}
# Photoshop's resource for IPTC records, up to where the first one starts.
_IPTC_RESOURCE = re.compile(rb"8BIM\x04\x04.{6,260}?(?=\x1c[\x01\x02])", re.DOTALL)
# Both notices must fit in one JPEG segment of 64 KB.
_MAX_NOTICE_BYTES = 30_000


def notices_in(blocks: Mapping[Any, Any]) -> Notices:
    """The notices in a file's `exif`, `xmp` and `iptc` blocks and PNG texts. If they differ, all
    are kept."""
    stated = [
        *_in_exif(blocks.get("exif", b"")),
        *_in_xmp(blocks.get("xmp", b"")),
        *_in_iptc(blocks.get("iptc", b"")),
        *((tag, blocks[name]) for name, tag in _IN_PNG_TEXT.items() if name in blocks),
    ]
    distinct: dict[int, dict[str, bytes]] = {}
    for tag, value in stated:
        for part in filter(None, map(bytes.strip, value.split(b"\0"))):
            distinct.setdefault(tag, {}).setdefault(_text(part), part)
    return {tag: _joined(values) for tag, values in distinct.items()}


def exif_block(orientation: int, notices: Notices) -> bytes:
    """An EXIF block with the orientation and notices. Empty if it would hold nothing."""
    exif = Image.Exif()
    exif.update(notices)
    if orientation != 1:
        exif[ExifTags.Base.Orientation] = orientation
    return exif.tobytes() if exif else b""


def _joined(values: dict[str, bytes]) -> bytes:
    """Joins notices without repeats. EXIF often has in one value what XMP lists one by one."""
    text = b""
    for value in values.values():
        if value not in text.split(b"; ") and len(text) < _MAX_NOTICE_BYTES:
            text += b"; " + value if text else value
    return text[:_MAX_NOTICE_BYTES].strip()


def _text(value: bytes) -> str:
    """Decodes as UTF-8 or else Latin-1, since EXIF and IPTC seldom name their encoding."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")


def _in_exif(block: bytes) -> Iterator[tuple[int, bytes]]:
    with suppress(Exception):  # Pillow has no one error for damaged EXIF.
        exif = Image.Exif()
        exif.load(block)
        for tag in (_CREATOR, _COPYRIGHT):
            value = exif.get(tag)
            if isinstance(value, str | bytes):
                yield tag, value.encode("latin-1") if isinstance(value, str) else value


def _in_xmp(packet: bytes) -> Iterator[tuple[int, bytes]]:
    """The notices before the first XML error, which is usually only padding after the end."""
    if b"creator" not in packet and b"rights" not in packet:
        return
    parser: Any = ElementTree.XMLPullParser()
    with suppress(ElementTree.ParseError, ValueError, LookupError):
        parser.feed(packet.lstrip())
        for _, element in parser.read_events():
            if tag := _IN_XMP.get(element.tag):
                yield from ((tag, text.encode()) for text in element.itertext())
            yield from ((_IN_XMP[n], text.encode()) for n, text in element.items() if n in _IN_XMP)


def _in_iptc(block: bytes) -> Iterator[tuple[int, bytes]]:
    """The notices in bare IPTC records, or in those within Photoshop's resources."""
    start = found.end() if (found := _IPTC_RESOURCE.search(block)) else 0
    while block[start : start + 1] == b"\x1c":
        end = start + 5 + int.from_bytes(block[start + 3 : start + 5])
        if (tag := _IN_IPTC.get(block[start + 1 : start + 3])) and end <= len(block):
            yield tag, block[start + 5 : end]
        start = end
