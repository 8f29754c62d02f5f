"""A PNG file, read as browsers read it.

Pillow refuses a whole photo for a fault in its metadata, and paints missing rows black without an
error. So the rows are counted here, and Pillow gets only the chunks that make the pixels.
"""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from PIL import Image, PngImagePlugin

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_GREY, _RGB, _PALETTE = 0, 2, 3
_CHANNELS = {_GREY: 1, _RGB: 3, _PALETTE: 1, 4: 2, 6: 4}
# For each pass of an interlaced image: its first column and row, and its steps across and down.
_PASSES = [
    *((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4)),
    *((0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)),
]
_ZLIB_HEADER_BYTES = 2
_STEP_BYTES = 1 << 20
# Photoshop's editing history makes XMP blocks of many megabytes. A larger block is read in part.
_MAX_METADATA_BYTES = 32 << 20
# The text chunks that hold metadata. ImageMagick writes the raw profiles, in hexadecimal.
_TEXTS = {
    b"XML:com.adobe.xmp": "xmp",
    b"Raw profile type xmp": "xmp",
    b"Raw profile type exif": "exif",
    b"Raw profile type APP1": "exif",
    b"Raw profile type iptc": "iptc",
    b"Raw profile type 8bim": "iptc",
    b"Author": "Author",
    b"Copyright": "Copyright",
}


class _Chunk(NamedTuple):
    name: bytes
    body: bytes
    checksum: bytes
    """Under four bytes long where the file ends early."""

    @property
    def is_sound(self) -> bool:
        return self.checksum == _checksum(self.name, self.body)


class _Header(NamedTuple):
    width: int
    height: int
    depth: int
    colour_type: int
    interlaced: int

    @property
    def row_bytes(self) -> int:
        """The length of all rows together. Each starts with a byte that names its filter."""
        bits, total = self.depth * _CHANNELS[self.colour_type], 0
        for left, top, across, down in _PASSES if self.interlaced else [(0, 0, 1, 1)]:
            if columns := len(range(left, self.width, across)):
                total += len(range(top, self.height, down)) * (1 + math.ceil(columns * bits / 8))
        return total


def header_of(data: bytes) -> tuple[tuple[int, int], dict[str, bytes]]:
    chunks = list(_chunks(data))
    header = _header(chunks)
    return (header.width, header.height), _metadata(chunks)


def opened(data: bytes) -> Image.Image:
    """Opens the image, and raises unless every row is there. An animation gives its still image."""
    chunks = list(_chunks(data))
    header = _header(chunks)
    sound = {c.name: c.body for c in reversed(chunks) if c.name != b"IDAT" and c.is_sound}
    plain = {b"IHDR": sound[b"IHDR"]}
    if header.colour_type == _PALETTE:
        if not sound.get(b"PLTE"):
            raise ValueError("its palette is missing or damaged")
        plain[b"PLTE"] = sound[b"PLTE"]
        if 0 < len(sound.get(b"tRNS", b"")) <= len(sound[b"PLTE"]) // 3:
            plain[b"tRNS"] = sound[b"tRNS"]
    plain[b"IDAT"] = _whole_rows([c for c in chunks if c.name == b"IDAT"], header.row_bytes)
    plain[b"IEND"] = b""
    pieces = [_SIGNATURE]
    for name, body in plain.items():
        pieces += [len(body).to_bytes(4), name, body, _checksum(name, body)]
    image = PngImagePlugin.PngImageFile(io.BytesIO(b"".join(pieces)))
    image.info.update(_transparent_colour(header, sound.get(b"tRNS", b"")).items())
    image.info.update(_metadata(chunks).items())
    return image


def _chunks(data: bytes) -> Iterator[_Chunk]:
    """The chunks up to the end marker, or to where the file ends or is corrupt."""
    start = len(_SIGNATURE)
    while (name := data[start + 4 : start + 8]).isalpha() and name != b"IEND":
        end = start + 8 + int.from_bytes(data[start : start + 4])
        yield _Chunk(name, data[start + 8 : end], data[end : end + 4])
        start = end + 4


def _checksum(name: bytes, body: bytes) -> bytes:
    return zlib.crc32(body, zlib.crc32(name)).to_bytes(4)


def _header(chunks: list[_Chunk]) -> _Header:
    first = chunks[0] if chunks else None
    if first and first.name == b"IHDR" and len(first.body) == 13 and first.is_sound:
        header = _Header(*struct.unpack(">IIBBxxB", first.body))
        if header.colour_type in _CHANNELS:
            return header
    raise ValueError("its header is missing or damaged")


def _whole_rows(chunks: list[_Chunk], length: int) -> bytes:
    """The rows and nothing after them, in a new zlib stream that is not compressed.

    Two checksums cover the rows: each chunk's, and the stream's. Some writers get one of them
    wrong, so the rows count as damaged only if both fail.
    """
    reader, writer = zlib.decompressobj(-zlib.MAX_WBITS), zlib.compressobj(0)
    stream = b"".join(chunk.body for chunk in chunks)[_ZLIB_HEADER_BYTES:]
    pieces, left = [], length
    while left:
        rows = reader.decompress(stream, min(left, 8 * _STEP_BYTES))
        if not rows:
            raise ValueError(f"its last {left / length:.1%} of pixels are missing")
        pieces.append(writer.compress(rows))
        stream, left = reader.unconsumed_tail, left - len(rows)
    whole = b"".join([*pieces, writer.flush()])
    if any(len(chunk.checksum) == 4 and not chunk.is_sound for chunk in chunks):
        reader.decompress(stream, _STEP_BYTES)
        if reader.unused_data[:4] != whole[-4:]:
            raise ValueError("its pixels do not match their checksums")
    return whole


def _transparent_colour(header: _Header, body: bytes) -> dict[str, Any]:
    """The transparent colour in Pillow's decoded levels: 8 bits, except for 16-bit grey."""
    if header.colour_type == _RGB and len(body) == 6:
        return {"transparency": tuple(body[header.depth < 16 :: 2])}
    if header.colour_type == _GREY and len(body) == 2:
        most = (1 << header.depth) - 1
        return {"transparency": (int.from_bytes(body) & most) * max(255 // most, 1)}
    return {}


def _metadata(chunks: list[_Chunk]) -> dict[str, bytes]:
    """The first block of each kind, under Pillow's names. A damaged one is left out."""
    first: dict[str, _Chunk] = {}
    for chunk in chunks:
        name = {b"iCCP": "icc_profile", b"eXIf": "exif"}.get(chunk.name)
        if chunk.name in (b"tEXt", b"zTXt", b"iTXt"):
            name = _TEXTS.get(chunk.body[:80].partition(b"\0")[0])
        if name and chunk.is_sound:
            first.setdefault(name, chunk)
    found = {}
    for name, chunk in first.items():
        with suppress(zlib.error, ValueError):
            found[name] = chunk.body if chunk.name == b"eXIf" else _contents(chunk)
    return found


def _contents(chunk: _Chunk) -> bytes:
    """What follows the keyword of a text chunk or a profile."""
    keyword, _, body = chunk.body.partition(b"\0")
    is_compressed = chunk.name != b"tEXt"
    if chunk.name == b"iTXt":
        is_compressed, body = body[:1] != b"\0", body[2:].split(b"\0", 2)[-1]
    elif is_compressed:
        body = body[1:]
    if is_compressed:
        body = zlib.decompressobj().decompress(body, _MAX_METADATA_BYTES)
    if keyword.startswith(b"Raw profile type "):
        return bytes.fromhex(body.split(b"\n", 3)[-1].decode())
    return body
