"""HTTP bodies without their encodings. The bytes are trusted over the headers, which often lie."""

import re
from collections.abc import Callable
from typing import NamedTuple

import brotli
from isal import igzip_lib

from imgsum.sources.compression import ERRORS, GZIP, ZSTD, Decompressor

_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]{1,12})[ \t]*(?:;[^\r\n]{0,256})?\r?\n")
_LINE_END = re.compile(rb"\r?\n")
_IMAGE = re.compile(
    rb"\xff\xd8\xff|\x89PNG\r\n|GIF8[79]a|RIFF....WEBP|....ftyp(?:avi[fs]|hei[cx]|mif1)"
    rb"|II\*\0|MM\0\*|BM....\0\0\0\0|\0\0\0\x0cJXL ",
    re.DOTALL,
)
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[!?a-zA-Z]")
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1a]")
_ENCODINGS = frozenset({"gzip", "x-gzip", "deflate", "br", "zstd"})
_MOST_LAYERS = 3


class Body(NamedTuple):
    data: bytes
    whole: bool = True


class UndecodableError(ValueError):
    pass


def is_image(data: bytes) -> bool:
    return _IMAGE.match(data) is not None


def is_encoded(headers: list[tuple[str, str]]) -> bool:
    """Whether the headers say that the body is compressed."""
    return any(
        word.strip() in _ENCODINGS
        for name, value in headers
        if name in ("content-encoding", "transfer-encoding")
        for word in value.lower().split(",")
    )


def dechunk(data: bytes, declared: bool) -> Body:
    """Removes chunked encoding, if there is any. Undeclared chunks count only if all are valid."""
    chunks: list[bytes] = []
    at = 0
    while size := _CHUNK_SIZE.match(data, at):
        if not (length := int(size[1], 16)):
            return Body(b"".join(chunks)) if chunks or declared else Body(data)
        at = size.end() + length
        chunks.append(data[size.end() : at])
        if not (line_end := _LINE_END.match(data, min(at, len(data)))):
            break
        at = line_end.end()
    if declared and (len(chunks) > 1 or (chunks and at >= len(data) - 16)):
        return Body(b"".join(chunks), whole=False)
    return Body(data)


def decompress(data: bytes, declared: bool, limit: int) -> Body:
    """Stops soon after `limit` bytes, so a result longer than that is only the body's start."""
    body = Body(data)
    for layer in range(_MOST_LAYERS):
        if (inner := _one_layer(body.data, declared and layer == 0, limit)) is None:
            break
        body = Body(inner.data, inner.whole and body.whole)
        if len(body.data) > limit and not body.whole and not _has_magic(body.data):
            break
    return body


def _has_magic(data: bytes) -> bool:
    return data.startswith((GZIP.magic, ZSTD.magic))


def _one_layer(data: bytes, declared: bool, limit: int) -> Body | None:
    for codec in (GZIP, ZSTD):
        if data.startswith(codec.magic):
            body = _members(data, codec.decompressor, codec.magic, limit)
            if body.data or body.whole:
                return body
            raise UndecodableError("the compressed body is corrupt")
    if not declared or not data or is_image(data) or _MARKUP.match(data):
        return None
    return _by_attempt(data, limit)


def _by_attempt(data: bytes, limit: int) -> Body | None:
    """Tries Brotli and deflate, which have no magic number. None if the text is not compressed."""
    attempts = [_brotli(data, limit)]
    for flag in (igzip_lib.DECOMP_ZLIB, igzip_lib.DECOMP_DEFLATE):
        if not attempts[-1].whole:
            attempts.append(_deflate(data, flag, limit))
    if attempts[-1].whole:
        return attempts[-1]
    longest = max(attempts, key=lambda body: len(body.data))
    if len(longest.data) > limit:
        return longest
    if not _CONTROL.search(data, 0, 1024) or data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return None
    if longest.data:
        return longest
    raise UndecodableError("the compressed body is corrupt")


def _members(data: bytes, start: Callable[[], Decompressor], magic: bytes, limit: int) -> Body:
    parts: list[bytes] = []
    size, at, step = 0, 0, 16 << 10
    decompressor = start()
    try:
        while size <= limit and at < len(data):
            parts.append(decompressor.decompress(data[at : at + step], limit + 1 - size))
            size, at = size + len(parts[-1]), min(at + step, len(data))
            if decompressor.eof:
                at -= len(decompressor.unused_data)
                if not (magic and data.startswith(magic, at)):
                    return Body(b"".join(parts))
                decompressor = start()
    except ERRORS:
        pass
    return Body(b"".join(parts), whole=False)


def _deflate(data: bytes, flag: int, limit: int) -> Body:
    return _members(data, lambda: igzip_lib.IgzipDecompressor(flag), b"", limit)


def _brotli(data: bytes, limit: int) -> Body:
    decompressor = brotli.Decompressor()
    try:
        return Body(
            decompressor.process(data, output_buffer_limit=limit + 1), decompressor.is_finished()
        )
    except brotli.error:
        return Body(b"", whole=False)
