"""A folder with Common Crawl's layout and URL index, and a loopback server for it."""

import gzip
import hashlib
import random
import re
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.parquet as pq

from tests.support.archives import response
from tests.support.servers import CRAWL, Server, reply

INDEX = f"cc-index/table/cc-main/warc/crawl={CRAWL}"


class Capture(NamedTuple):
    url: str
    member: bytes
    """The record, compressed."""
    languages: str | None = "eng"
    mime: str = "text/html"


def capture(url, body=b"<html><title>A page</title>", **index):
    return Capture(url, gzip.compress(response(url, body), 1, mtime=0), **index)


def write_crawl(folder, captures, *, warcs=2, index_files=2, group_rows=50, without=(), **parquet):
    """`without` names columns to leave out, and `parquet` goes to the index's writer."""
    folder, rng = Path(folder), random.Random(0)
    names = [f"crawl-data/{CRAWL}/segments/1.{n}/warc/CC-MAIN-{n:05}.warc.gz" for n in range(warcs)]
    rows = []
    for name in names:
        _write(folder / name, b"")
    for item in captures:
        name = rng.choice(names)
        with (folder / name).open("ab") as warc:
            rows.append(_row(item, name, warc.tell()))
            warc.write(item.member)
    table = pa.Table.from_pylist(rows).sort_by("url_surtkey").drop_columns(list(without))
    cuts = [len(table) * n // index_files for n in range(index_files + 1)]
    parts = [f"{INDEX}/subset=warc/part-{n:05}.gz.parquet" for n in range(index_files)]
    for part, (start, end) in zip(parts, pairwise(cuts), strict=True):
        (folder / part).parent.mkdir(parents=True, exist_ok=True)
        options = {"row_group_size": group_rows, "compression": "gzip", **parquet}
        pq.write_table(table[start:end], folder / part, **options)
    others = [f"{INDEX}/subset={name}/part-0.parquet" for name in ("crawldiagnostics", "robotstxt")]
    for name, paths in (("warc", names), ("cc-index-table", others + parts)):
        listing = gzip.compress("".join(f"{path}\n" for path in paths).encode())
        _write(folder / f"crawl-data/{CRAWL}/{name}.paths.gz", listing)
    return folder


def _write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def _row(item, file, offset):
    url = urlsplit(item.url)
    host = ",".join(reversed(url.hostname.removeprefix("www.").split(".")))
    port = f":{url.port}" if url.port else ""
    return {
        "url_surtkey": f"{host}{port}){url.path}?{url.query}".lower().rstrip("?"),
        "url": item.url,
        "url_host_name": url.hostname,
        "url_path": url.path,
        "url_query": url.query or None,
        "fetch_time": datetime(2025, 9, 1),
        "fetch_status": 200,
        "content_digest": hashlib.sha1(item.member).hexdigest(),
        "content_mime_type": item.mime,
        "content_mime_detected": item.mime,
        "content_languages": item.languages,
        "warc_filename": file,
        "warc_record_offset": offset,
        "warc_record_length": len(item.member),
    }


class Mirror(Server):
    """Serves a folder, with ranges. `sent` holds each reply's path and length."""

    def __init__(self, folder):
        super().__init__(fallback=self.serve)
        self.folder, self.sent = Path(folder), []

    def serve(self, handler):
        path = self.folder / handler.path.lstrip("/")
        if not path.is_file():
            return reply(status=404)(handler)
        size, asked = path.stat().st_size, handler.headers.get("Range")
        first, last = re.fullmatch(r"bytes=(\d+)-(\d*)", asked or "bytes=0-").groups()
        start, end = int(first), min(size, int(last) + 1 if last else size)
        if start >= size:
            return reply(status=416)(handler)
        with path.open("rb") as file:
            file.seek(start)
            data = file.read(end - start)
        self.sent.append((handler.path, len(data)))
        headers = {"Content-Range": f"bytes {start}-{end - 1}/{size}"} if asked else {}
        return reply(data, status=206 if asked else 200, headers=headers)(handler)

    def replies(self, suffix):
        """The lengths of those from files whose names end so."""
        return [length for path, length in self.sent if path.endswith(suffix)]
