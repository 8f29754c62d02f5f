"""Finding damage in fetched/, and taking it out so that the lost photos are downloaded again."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from imgsum.fetch.former_cdns import lacks_edits
from imgsum.fetch.store import FETCHED, LOG, WARC, fetched_files, is_ours, read_log, warc_of
from imgsum.fetch.warc_writer import gzip_member
from imgsum.filters.urls import url_key
from imgsum.schemas.fetch import FetchOutcome
from imgsum.sources.compression import GZIP, Damage, member_pieces
from imgsum.sources.records import HEAD_END, header_fields
from imgsum.storage import files
from imgsum.storage.tables import write_table

_THREADS = 4
_SIZES = "work/fetched-sizes.v1.json"


def repair(root: str) -> list[str]:
    """Removes damaged records from WARC files, the rows of lost photos from logs, and unreadable
    logs. Returns the paths of the files that were damaged or missing."""
    folder, sizes = files.join(root, FETCHED), fetched_files(root)
    logs = {warc_of(files.join(folder, n)): files.join(folder, n) for n in sizes if n.endswith(LOG)}
    paths = (files.join(folder, name) for name in _suspects(root, sizes) if is_ours(name))
    warcs = {warc_of(path) if path.endswith(LOG) else path for path in paths}

    def check(warc: str) -> list[str]:
        return list(_repair(warc, logs.get(warc)))

    with ThreadPoolExecutor(_THREADS) as pool:
        found = pool.map(check, sorted(warc for warc in warcs if warc.endswith(WARC)))
        damaged = list(dict.fromkeys(path for paths in found for path in paths))
    remember_sizes(root)
    return damaged


def remember_sizes(root: str) -> None:
    if not files.is_local(root):
        files.write(files.join(root, _SIZES), json.dumps(fetched_files(root)).encode())


def _suspects(root: str, sizes: dict[str, int]) -> list[str]:
    """The files to check. In a bucket these are only those whose size has changed, since a bucket
    checks its own objects and reading them all would be slow."""
    if not files.is_local(root) and files.exists(path := files.join(root, _SIZES)):
        with suppress(ValueError):
            known = json.loads(files.read(path))
            return [name for name, size in known.items() if sizes.get(name) != size]
    return list(sizes)


def _repair(warc: str, log: str | None) -> Iterator[str]:
    leads_to: dict[str, str | None] = {}
    is_damaged = False
    if exists := files.exists(warc):
        for record in _records(warc):
            is_damaged |= record is None
            leads_to.update(_entry(record) if record else ())
    if exists and (is_damaged or not leads_to):
        _keep_sound_records(warc) if leads_to else files.remove(warc)
        yield warc
    if log is None:
        return
    if (rows := read_log(log)) is None:
        files.remove(log)
        yield log
        return
    kept = [row for row in rows if row.failure or row.is_page or _is_held(row.url, leads_to)]
    if len(kept) < len(rows):
        write_table(log, FetchOutcome, kept) if kept else files.remove(log)
        yield warc


def _records(warc: str) -> Iterator[bytes | None]:
    """A file's records, with None for each damaged one. A photo that format 2 downloaded without
    its owner's blur, watermark or crop counts as damaged too."""
    for record in _members(warc):
        fields = dict(header_fields(HEAD_END.split(record or b"", maxsplit=1)[0]))
        requested = fields.get("imgsum-requested-uri")
        yield None if requested and lacks_edits(requested, fields["warc-target-uri"]) else record


def _members(warc: str) -> Iterator[bytes | None]:
    """A file's gzip members, each of which is one record, with None for each damaged one."""
    pieces: list[bytes] = []
    with files.open_read(warc) as file:
        for piece in member_pieces(file, GZIP, 0):
            if isinstance(piece, Damage) and piece.spoils:
                pieces = []
            if pieces and (isinstance(piece, Damage) or piece.offset is not None):
                yield b"".join(pieces)
                pieces = []
            if isinstance(piece, Damage):
                yield None
            else:
                pieces.append(piece.data)
    if pieces:
        yield b"".join(pieces)


def _entry(record: bytes) -> Iterator[tuple[str, str | None]]:
    """Yields a response's URL key, with that of its redirect's target, or None for a photo."""
    warc_head, http_head, *_ = *HEAD_END.split(record, maxsplit=2), b""
    if url := dict(header_fields(warc_head)).get("warc-target-uri"):
        is_photo = http_head.startswith(b"HTTP/1.1 200")
        target = None if is_photo else dict(header_fields(http_head)).get("location", "")
        yield url_key(url), None if target is None else url_key(target)


def _is_held(url: str, leads_to: dict[str, str | None]) -> bool:
    """Whether a URL leads to a stored photo, directly or through stored redirects."""
    key: str | None = url_key(url)
    for _ in range(len(leads_to) + 1):
        if key is None or key not in leads_to:
            break
        key = leads_to[key]
    return key is None


def _keep_sound_records(warc: str) -> None:
    with files.create(warc) as file:
        for record in filter(None, _records(warc)):
            file.write(gzip_member(record))
