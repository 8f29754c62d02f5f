"""Downloads as a WARC file, from which a build can be repeated offline.

The records are formatted here because warcio's writer costs as much CPU as the download itself.
"""

import base64
import hashlib
import struct
import time
import uuid
from functools import lru_cache
from http import HTTPStatus
from typing import BinaryIO

from isal import isal_zlib

from imgsum.fetch.targets import target_of
from imgsum.schemas.fetch import Download

Fields = list[tuple[str, str]]

# The body is stored decoded, so these no longer hold. They are renamed as in Common Crawl.
_RENAMED = frozenset({"content-encoding", "transfer-encoding", "content-length"})
_ABOUT = b"software: imgsum\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\n"
_GZIP_HEAD = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
_STORED_BLOCK = 0xFFFF


def write_header(file: BinaryIO) -> None:
    file.write(_record("warcinfo", [("Content-Type", "application/warc-fields")], _ABOUT))


def write_download(download: Download, file: BinaryIO) -> None:
    """Writes a successful download's redirects and then its photo. The first record has the URL
    that the page names, even if a CDN was asked for another."""
    replies = [(hop.url, hop.status, [("location", hop.target)], b"") for hop in download.hops]
    replies.append((download.final_url, 200, download.headers, download.body))
    if download.requested:
        first = replies.pop(0)
        file.write(_response(target_of(download.url).url, *first[1:], requested=first[0]))
    for reply in replies:
        file.write(_response(*reply))


def gzip_member(data: bytes) -> bytes:
    """An uncompressed gzip member. Photos do not compress, so gzip serves only for its checksum,
    and zlib is slow even when it does not compress."""
    parts: list[bytes | memoryview] = [_GZIP_HEAD]
    for start in range(0, len(data), _STORED_BLOCK):
        block = memoryview(data)[start : start + _STORED_BLOCK]
        is_last = start + len(block) == len(data)
        parts += [struct.pack("<?HH", is_last, len(block), len(block) ^ 0xFFFF), block]
    return b"".join([*parts, struct.pack("<II", isal_zlib.crc32(data), len(data))])


def _response(url: str, status: int, headers: Fields, body: bytes, requested: str = "") -> bytes:
    stored = [
        (f"x-crawler-{name}" if name in _RENAMED else name, value)
        for name, value in headers
        if name != "set-cookie"
    ]
    head = _head(
        f"HTTP/1.1 {status} {HTTPStatus(status).phrase}",
        [("content-length", str(len(body))), *stored],
    )
    digest = base64.b32encode(hashlib.sha1(body, usedforsecurity=False).digest()).decode()
    fields = [
        ("WARC-Target-URI", url),
        ("WARC-Payload-Digest", f"sha1:{digest}"),
        ("Content-Type", "application/http; msgtype=response"),
        *([("Imgsum-Requested-URI", requested)] if requested else []),
    ]
    return _record("response", fields, head, body)


def _record(kind: str, fields: Fields, *block: bytes) -> bytes:
    fields = [
        ("WARC-Type", kind),
        ("WARC-Record-ID", f"<{uuid.uuid4().urn}>"),
        ("WARC-Date", _date(int(time.time()))),
        *fields,
        ("Content-Length", str(sum(map(len, block)))),
    ]
    return gzip_member(b"".join([_head("WARC/1.1", fields), *block, b"\r\n\r\n"]))


@lru_cache(maxsize=1)
def _date(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))


def _head(first_line: str, fields: Fields) -> bytes:
    lines = [first_line, *map(": ".join, fields), "", ""]
    return "\r\n".join(lines).encode()
