"""Downloads as a WARC file, from which a build can be repeated offline.

The records are formatted here because warcio's writer costs as much CPU as the download itself.
"""

import base64
import hashlib
import time
import uuid
import zlib
from collections.abc import Iterable
from http import HTTPStatus
from typing import BinaryIO

from imgsum.schemas.fetch import Download, FetchOutcome

Fields = list[tuple[str, str]]

# The body is stored decoded, so these no longer hold. They are renamed as in Common Crawl.
_RENAMED = frozenset({"content-encoding", "transfer-encoding", "content-length"})
_ABOUT = b"software: imgsum\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\n"
_GZIP = 31
_LEVEL = 0  # photos do not compress: gzip is there for its checksums


def write_downloads(downloads: Iterable[Download], file: BinaryIO) -> list[FetchOutcome]:
    """Write the successful ones with their redirects, and say how each download went."""
    file.write(_record("warcinfo", [("Content-Type", "application/warc-fields")], _ABOUT))
    outcomes = []
    for download in downloads:
        if download.failure is None:
            for hop in download.hops:
                file.write(_response(hop.url, hop.status, [("location", hop.target)], b""))
            file.write(_response(download.final_url, 200, download.headers, download.body))
        outcomes.append(FetchOutcome(download.url, download.failure, download.detail))
    return outcomes


def _response(url: str, status: int, headers: Fields, body: bytes) -> bytes:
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
    ]
    return _record("response", fields, head + body)


def _record(kind: str, fields: Fields, block: bytes) -> bytes:
    fields = [
        ("WARC-Type", kind),
        ("WARC-Record-ID", f"<{uuid.uuid4().urn}>"),
        ("WARC-Date", time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())),
        *fields,
        ("Content-Length", str(len(block))),
    ]
    return zlib.compress(b"".join([_head("WARC/1.1", fields), block, b"\r\n\r\n"]), _LEVEL, _GZIP)


def _head(first_line: str, fields: Fields) -> bytes:
    lines = [first_line, *(f"{name}: {value}" for name, value in fields), "", ""]
    return "\r\n".join(lines).encode()
