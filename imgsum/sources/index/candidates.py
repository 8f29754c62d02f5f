"""The likely listings, and for the full recipe product pages, of a slice of the index. They are
stored in the order of the sample."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from imgsum.filters.listing_urls import likely_listings
from imgsum.filters.urls import parent_domains, site_of
from imgsum.schemas.hosts import without_www
from imgsum.schemas.ids import fraction
from imgsum.schemas.languages import ALL, long_codes
from imgsum.schemas.settings import Settings
from imgsum.sources.index import parquet
from imgsum.sources.index.slices import COLUMNS, LOCATION_COLUMNS, Slice, footer_of, naming_damage
from imgsum.sources.ranges import RangeReader
from imgsum.sources.responses import PAGE_TYPES
from imgsum.storage import files

SCHEMA = pa.schema(
    {
        "url": pa.string(),
        "file": pa.string(),
        "offset": pa.int64(),
        "length": pa.int64(),
        "site": pa.string(),
        # The site's place in the seeded order of sites, plus the pages of the site before this one.
        "rank": pa.float64(),
    }
)

_HOST = r"^[^/]*//(?P<host>[^/?#:]+)"


def store_candidates(piece: Slice, settings: Settings) -> None:
    if files.exists(piece.table):
        return
    began, domains = time.thread_time(), frozenset(settings.sites.domains)
    with RangeReader(settings.input) as reader:
        metadata = footer_of(reader, piece.path, piece.footer)
        with naming_damage(piece.path, piece.footer):
            groups = _groups_with(domains, piece, metadata, reader) if domains else piece.groups
            batches = parquet.read_columns(reader, piece.path, metadata, groups, COLUMNS)
            pages = [_pages_in(settings.languages, batch) for batch in batches] if groups else []
    table = SCHEMA.empty_table()
    if pages:
        table = _candidates(pa.Table.from_batches(pages), domains, settings)
    cpu_ms = round(1000 * (time.thread_time() - began))
    table = table.replace_schema_metadata({"cpu_ms": str(cpu_ms)})
    with files.create(piece.table) as file:
        pq.write_table(table, file, compression="zstd", write_page_checksum=True)


def read_candidates(path: str) -> pa.Table | None:
    """The stored table, or None if it is missing or damaged. A damaged one is deleted."""
    try:
        data = files.read(path)
    except FileNotFoundError:
        return None
    try:
        file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
        cpu_ms = int(file.metadata.metadata[b"cpu_ms"])
        return file.read(use_threads=False).cast(SCHEMA.with_metadata({"cpu_ms": str(cpu_ms)}))
    except (pa.ArrowException, OSError, ValueError, KeyError):
        files.remove(path)
        return None


def _groups_with(
    domains: frozenset[str], piece: Slice, metadata: pq.FileMetaData, reader: RangeReader
) -> Sequence[int]:
    """The row groups that hold one of `domains`. Reading the host column is cheap, and exact."""
    if "url_host_name" not in metadata.schema.names:
        return piece.groups
    batches = parquet.read_columns(reader, piece.path, metadata, piece.groups, ["url_host_name"])
    hosts = pa.chunked_array(batch.column(0) for batch in batches)
    groups, start = [], 0
    for group in piece.groups:
        rows = metadata.row_group(group).num_rows
        if any(_is_on(host, domains) for host in hosts[start : start + rows].unique().to_pylist()):
            groups.append(group)
        start += rows
    return groups


def _is_on(host: str | None, domains: frozenset[str]) -> bool:
    return not domains.isdisjoint(parent_domains((host or "").lower().rstrip(".")))


def _pages_in(languages: Sequence[str], batch: pa.RecordBatch) -> pa.RecordBatch:
    """Keeps the pages whose main language, which the index names first, is one of `languages`.
    It also keeps those of unknown type or language, as before crawl 2018-39."""
    codes = [""] if ALL in languages else long_codes(languages)
    for name, starts in (("content_languages", codes), ("content_mime_detected", PAGE_TYPES)):
        if name in batch.schema.names:
            values = batch[name].cast(pa.string())
            fits = pc.match_substring_regex(
                values, f"^(?:$|{'|'.join(starts)})".replace("+", r"\+")
            )
            batch = batch.filter(fits.fill_null(True))
    batch = batch.select(LOCATION_COLUMNS).drop_null()
    return batch.filter(pc.and_(pc.greater_equal(batch[2], 0), pc.greater(batch[3], 0)))


def _candidates(pages: pa.Table, domains: frozenset[str], settings: Settings) -> pa.Table:
    seed = settings.input.seed
    by_site: dict[str, list[tuple[float, int]]] = defaultdict(list)
    for host, rows, urls in _by_host(pages["url"].cast(pa.string()).combine_chunks()):
        if not domains or _is_on(host, domains):
            for place in likely_listings(urls, with_products=settings.recipe == "full"):
                by_site[site_of(urls[0])].append((fraction(f"{seed}/{urls[place]}"), rows[place]))
    ranked = sorted(
        (turn + fraction(f"{seed}/{site}"), site, row)
        for site, found in by_site.items()
        for turn, (_, row) in enumerate(sorted(found))
    )
    if not ranked:
        return SCHEMA.empty_table()
    ranks, sites, chosen = map(list, zip(*ranked, strict=True))
    return pa.table([*pages.take(chosen).columns, sites, ranks], SCHEMA.names).cast(SCHEMA)


def _by_host(urls: pa.Array) -> Iterator[tuple[str, list[int], list[str]]]:
    spelled = pc.struct_field(pc.extract_regex(pc.ascii_lower(urls), _HOST), "host")
    distinct = spelled.dictionary_encode()
    bare = pa.array(map(without_www, distinct.dictionary.to_pylist()), pa.string())
    hosts = bare.take(distinct.indices)
    numbered = pa.table({"host": hosts, "row": pa.array(range(len(urls)), pa.int64())}).drop_null()
    grouped = numbered.group_by("host", use_threads=False).aggregate([("row", "list")])
    for host, rows in zip(grouped["host"].to_pylist(), grouped["row_list"], strict=True):
        yield host, rows.as_py(), urls.take(rows.values).to_pylist()
