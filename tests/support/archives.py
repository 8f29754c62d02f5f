"""Small archives, made byte by byte so that they can be flawed on purpose."""

import gzip

from imgsum.schemas.settings.input import InputSettings
from imgsum.sources.archive import read_part
from imgsum.sources.compression import zstd
from imgsum.sources.inputs import find_parts

JPEG = b"\xff\xd8\xff\xe0 a photo \xff\xd9"
HTML = b"<html><title>Kettles</title>" + b"<p>A kettle</p>" * 200 + b"</html>"

PACKERS = {
    "plain": b"".join,
    "gzip": lambda records: b"".join(gzip.compress(record, 1, mtime=0) for record in records),
    "zstd": lambda records: b"".join(zstd.compress(record) for record in records),
    "whole gzip": lambda records: gzip.compress(b"".join(records), 1, mtime=0),
    "whole zstd": lambda records: zstd.compress(b"".join(records)),
}


def record(url, block, *, kind="response", fields="", error=0):
    head = (
        f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\n"
        f"WARC-Date: 2025-09-01T00:00:00Z\r\n{fields}Content-Length: {len(block) + error}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"


def response(url, body=HTML, *, status=200, headers="Content-Type: text/html\r\n", **options):
    return record(url, f"HTTP/1.1 {status} X\r\n{headers}\r\n".encode() + body, **options)


def pages(count, site="shop.test"):
    return [response(f"http://{site}/{index}") for index in range(count)]


def read(path, wanted=lambda response: True, **settings):
    settings = InputSettings(**settings)
    parts = find_parts([str(path)], settings)
    return [item for part in parts for item in read_part(part, settings, wanted)]
