"""A crawl's URL index as slices: runs of row groups that one worker reads at once."""

import gzip
import os
import zlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from imgsum.filters.listing_urls import RULES_VERSION
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.ids import bucket, digest, fraction
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.input import InputSettings
from imgsum.sources import commoncrawl
from imgsum.sources.index import parquet
from imgsum.sources.ranges import RangeReader
from imgsum.sources.remote import before_work, open_input
from imgsum.sources.stamps import local_file
from imgsum.storage import files

LOCATION_COLUMNS = ("url", "warc_filename", "warc_record_offset", "warc_record_length")
COLUMNS = (*LOCATION_COLUMNS, "content_mime_detected", "content_languages")
SLICE_ROWS = 1_000_000

_FORMAT = 1


@dataclass(frozen=True, slots=True)
class Slice:
    path: str
    groups: list[int]
    rows: int
    size: int
    """The number of bytes that reading it downloads."""
    footer: str
    """Where the file's footer is kept."""
    table: str
    """Where the slice's candidates are kept."""


class Index:
    """The index files of some crawls. Footers are read when needed, and kept in `folder`."""

    def __init__(self, crawls: Sequence[str], settings: Settings, folder: str) -> None:
        self.crawls, self.settings, self.folder = crawls, settings, folder
        listing = (before_work(partial(_index_files, name), settings.input) for name in crawls)
        self.paths = _spread(sorted(set().union(*listing)), settings.input.seed)
        self._prefixes = _surt_prefixes(settings.sites.domains)
        self._seen: dict[str, list[Slice]] = {}

    def slices(self, reader: RangeReader) -> Iterator[Slice]:
        """The slices that may hold the wanted sites: one of each file, then a second, and so on."""
        slices_of = partial(self._slices_of, reader)
        sampled = self.settings.input.max_pages and not self._prefixes
        found = map(slices_of, self.paths) if sampled else [*reader.map(slices_of, self.paths)]
        for path, slices in zip(self.paths, found, strict=True):
            self._seen[path] = slices
            yield from slices[:1]
        for turn in range(1, max(map(len, self._seen.values()))):
            for slices in self._seen.values():
                yield from slices[turn : turn + 1]

    def rows(self) -> float:
        """The number of rows in all slices. A file whose footer was not read counts as average."""
        seen = sum(piece.rows for slices in self._seen.values() for piece in slices)
        return seen * len(self.paths) / len(self._seen)

    def _slices_of(self, reader: RangeReader, path: str) -> list[Slice]:
        known = files.is_local(path) and os.path.exists(path)
        name = digest(_FORMAT, path, local_file(path, os.stat(path)).stamp if known else "")
        footer = files.join(self.folder, "footers", name)
        metadata = footer_of(reader, path, footer)
        seed, domains = self.settings.input.seed, sorted(set(self.settings.sites.domains))
        wanted = self.settings.languages, self.settings.recipe
        slices = []
        for groups in _runs(metadata, self._prefixes):
            key = digest(RULES_VERSION, name, groups, seed, domains, *wanted)
            rows = sum(metadata.row_group(group).num_rows for group in groups)
            size = sum(end - start for start, end in parquet.spans_of(metadata, groups, COLUMNS))
            table = files.join(self.folder, "candidates", f"{key}.parquet")
            slices.append(Slice(path, groups, rows, size, footer, table))
        return sorted(slices, key=lambda s: fraction(f"{seed}/{files.name_of(path)}/{s.groups}"))


def footer_of(reader: RangeReader, path: str, kept_at: str) -> pq.FileMetaData:
    with suppress(FileNotFoundError, gzip.BadGzipFile, EOFError, zlib.error, pa.ArrowInvalid):
        return parquet.parse_footer(gzip.decompress(files.read(kept_at)))
    with naming_damage(path, kept_at):
        footer = parquet.read_footer(reader, path)
        metadata = parquet.parse_footer(footer)
    if missing := [name for name in LOCATION_COLUMNS if name not in metadata.schema.names]:
        raise ImgsumError(f"{path} is no URL index: it has no column {missing[0]}")
    files.write(kept_at, gzip.compress(footer))  # for gzip's checksum
    return metadata


@contextmanager
def naming_damage(path: str, footer: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        files.remove(footer)  # the file may have been replaced since
        cause = " ".join(str(error).split())
        raise ImgsumError(f"the index file {path} is damaged, or has changed: {cause}") from error


def _index_files(crawl: str, settings: InputSettings) -> list[str]:
    listing = f"{commoncrawl.folder_of(crawl, settings)}/cc-index-table.paths.gz"
    try:
        with open_input(listing, settings) as file:
            rows = gzip.decompress(file.read()).decode().split()
    except (ImgsumError, EOFError, zlib.error, UnicodeDecodeError) as error:
        if isinstance(error, UsageError) or isinstance(error.__cause__, FileNotFoundError):
            raise UsageError(f"the URL index of {crawl} was not found: {error}") from error
        if isinstance(error, ImgsumError):
            raise
        raise ImgsumError(f"{listing} is damaged: {error}") from error
    base = commoncrawl.base_of(settings)
    if not (paths := [f"{base}/{row}" for row in rows if "subset=warc/" in row]):
        raise UsageError(f"{listing} names no index of pages (subset=warc)")
    return paths


def _spread(paths: list[str], seed: int) -> list[str]:
    """Orders the files, which are sorted by domain, so that the first few are evenly spaced."""
    first = bucket(f"{seed}/index", len(paths))
    order = sorted(range(len(paths)), key=lambda place: place * (5**0.5 - 1) / 2 % 1)
    places = dict(zip(order, range(len(paths)), strict=True))
    return [paths[(first + places[turn]) % len(paths)] for turn in range(len(paths))]


def _surt_prefixes(domains: Sequence[str]) -> list[str]:
    """How the sort keys of each domain's URLs start: its own, with a port, and its subdomains'."""
    keys = (",".join(reversed(domain.split("."))) for domain in domains)
    return sorted(f"{key}{mark}" for key in keys for mark in "):,")


def _runs(metadata: pq.FileMetaData, prefixes: list[str]) -> Iterator[list[int]]:
    run: list[int] = []
    rows = 0
    for number in range(metadata.num_row_groups):
        group = metadata.row_group(number)
        if group.num_rows and _may_hold(group, prefixes):
            if run and rows + group.num_rows > SLICE_ROWS:
                yield run
                run, rows = [], 0
            run.append(number)
            rows += group.num_rows
    if run:
        yield run


def _may_hold(group: pq.RowGroupMetaData, prefixes: list[str]) -> bool:
    chunks = parquet.chunks_of(group, ["url_surtkey"]) if prefixes else []
    if not chunks or not (bounds := chunks[0].statistics) or not bounds.has_min_max:
        return True
    # Raw, since a writer may shorten a bound in the middle of a character.
    low, high = (bound.decode(errors="replace") for bound in (bounds.min_raw, bounds.max_raw))
    after = bisect_left(prefixes, low)
    if after < len(prefixes) and prefixes[after] <= high:
        return True
    return any(
        _is_among(low[: end + 1], prefixes) for end, mark in enumerate(low[:256]) if mark in "):,"
    )


def _is_among(text: str, texts: list[str]) -> bool:
    return texts[(place := bisect_left(texts, text)) : place + 1] == [text]
