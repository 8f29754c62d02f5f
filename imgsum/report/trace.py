"""Finds all that a published folder records about one URL, a batch of rows at a time."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter

from imgsum import recipe
from imgsum.filters.hashed_names import name_of
from imgsum.filters.personal import public_url
from imgsum.filters.urls import host_of, schemeless_key, url_key
from imgsum.schemas.drops import Dropped
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.hosts import without_www
from imgsum.schemas.manifest import Manifest, Shard
from imgsum.schemas.pages import Page
from imgsum.schemas.shards import EMBEDDING_COLUMNS, PIXEL_COLUMNS, Row
from imgsum.storage import files
from imgsum.storage.block_file import REMOVALS, read_block_list
from imgsum.storage.manifest import find_manifest, table_paths
from imgsum.storage.shards import read_shard
from imgsum.storage.tables import read_batches

# One logo may be on a million pages.
MAX_PAGES = 20


@dataclass
class Trace:
    manifest: Manifest
    keys: frozenset[str]
    """The `url_key`s that were asked about."""
    captures: list[Page] = field(default_factory=list)
    """The captures of the page with that URL."""
    showing: list[Page] = field(default_factory=list)
    """The pages that show a photo with that URL."""
    pages_left_out: int = 0
    dropped: list[Dropped] = field(default_factory=list)
    kept: list[tuple[Shard, Row]] = field(default_factory=list)
    """`dropped` and `kept` hold the rows of all those pages, and any dropped record with the
    URL."""
    tasks: list[tuple[Shard, Row]] = field(default_factory=list)
    """The rows of tasks/ that show the photo, or a photo of the page."""
    unnamed: list[Dropped] = field(default_factory=list)
    """An export's audit rows for the URL. They hold only its hash, so they are found separately."""
    removed: str | None = None
    """The URL, if a block list has removed it."""

    def names(self, urls: Iterable[str]) -> bool:
        return not self.keys.isdisjoint(map(url_key, urls))


def trace(root: str, typed: str) -> Trace:
    manifest = find_manifest(root, recipe.Settings)
    if manifest is None:
        raise UsageError(f"{root} is no finished scan or build: it has no manifest.json")
    url = typed.strip().strip("\"'<>")
    urls = [url] if "://" in url else [f"{s}://{url.lstrip('/')}" for s in ("https", "http")]
    if not host_of(urls[0]):
        raise UsageError(f"{typed!r} is no URL")
    if manifest.is_export:
        urls += [public_url(url, is_photo) for url in urls for is_photo in (False, True)]
    found = Trace(manifest, frozenset(map(url_key, urls)))
    if manifest.removals and read_block_list(files.join(root, REMOVALS))[0].names(urls[0]):
        found.removed = urls[0]
        return found
    alike = _find_pages(root, found)
    _find_outcomes(root, found)
    if manifest.is_export:
        _find_unnamed(root, found, urls[0])
    if found.captures or found.showing or found.dropped or found.unnamed:
        return found
    hint = f"; did you mean {alike}" if alike else ""
    if not alike and manifest.is_export:
        hint = "; an export knows only the rows of its datasets"
    elif not alike and not manifest.settings["output"]["other_pages"]:
        hint = "; it lists only the shop pages that it took, since output.other_pages is false"
    raise ImgsumError(f"{root} knows no page or product photo at {url}{hint}")


def _find_pages(root: str, found: Trace) -> str | None:
    """Adds the matching pages to `found`. Returns a known URL that is spelled almost the same."""
    loose, alike = {_loosely(key) for key in found.keys}, None
    hosts = _Hosts(without_www(host_of(key)) for key in found.keys)
    for batch in _batches(root, found.manifest, "pages"):
        alt_urls = pc.list_flatten(batch["alt_images"]).field("urls")
        wanted = (
            hosts.may_hold(batch["url"])
            | hosts.may_hold(batch["products"])
            | (hosts.may_hold(batch["gallery"]) if "gallery" in batch.schema.names else False)
            | _of_parents(batch["alt_images"], hosts.may_hold(alt_urls))
        )
        rows = batch.filter(wanted).to_pylist(maps_as_pydicts="strict")
        for page in TypeAdapter(list[Page]).validate_python(rows) if rows else ():
            photos = [url for urls in page.photo_urls for url in urls]
            if not found.names([page.url, *photos]):
                close = (url for url in [page.url, *photos] if _loosely(url_key(url)) in loose)
                alike = alike or next(close, None)
            elif len(found.captures) + len(found.showing) >= MAX_PAGES:
                found.pages_left_out += 1
            else:
                (found.captures if found.names([page.url]) else found.showing).append(page)
    return alike


def _find_outcomes(root: str, found: Trace) -> None:
    pages = {page.url for page in (*found.captures, *found.showing)}
    page_urls, hosts = pa.array(pages, pa.string()), _Hosts(map(host_of, found.keys))
    for batch in _batches(root, found.manifest, "audit"):
        on_page = pc.is_in(batch["page_url"], page_urls).to_numpy(zero_copy_only=False)
        is_record = pc.equal(batch["kind"], "record").to_numpy(zero_copy_only=False)
        rows = batch.filter(on_page | (is_record & hosts.may_hold(batch["url"]))).to_pylist()
        for row in TypeAdapter(list[Dropped]).validate_python(rows) if rows else ():
            if row.page_url in pages or found.names([row.url]):
                found.dropped.append(row)
    # Shards are slow to read, and only a usable shop page can have rows in them.
    if any(page.is_usable_shop for page in (*found.captures, *found.showing)):
        for shard in found.manifest.shards:
            rows_of_shard = read_shard(
                root, shard, PIXEL_COLUMNS + EMBEDDING_COLUMNS, found.manifest.added_columns
            )
            if shard.table == "tasks":
                found.tasks += [(shard, row) for row in rows_of_shard if _shows(row, found)]
            else:
                found.kept += [(shard, row) for row in rows_of_shard if page_url_of(row) in pages]


def _shows(task: Row, found: Trace) -> bool:
    return found.names([*task["page_urls"], *task["image_urls"]])


def _find_unnamed(root: str, found: Trace, url: str) -> None:
    for batch in _batches(root, found.manifest, "audit"):
        rows = batch.filter(pc.equal(batch["url"], name_of(url))).to_pylist()
        found.unnamed += [
            replace(row, url=url) for row in TypeAdapter(list[Dropped]).validate_python(rows)
        ]


def page_url_of(row: Row) -> str:
    return str(row["url"] if "url" in row else row["page_url"])


class _Hosts:
    """A fast prefilter that passes every spelling of a URL on one of `hosts`, and some others."""

    def __init__(self, hosts: Iterable[str]) -> None:
        odd_host = r"^[^/]*//[^/]*(%|[^\x00-\x7f])"
        self._pattern = "|".join([*(re.escape(host) for host in set(hosts)), odd_host])

    def may_hold(self, column: pa.Array) -> np.ndarray:
        if pa.types.is_list(column.type):
            return _of_parents(column, self.may_hold(pc.list_flatten(column)))
        matches = pc.match_substring_regex(column, self._pattern, ignore_case=True)
        return np.asarray(matches.fill_null(False))


def _of_parents(lists: pa.Array, chosen: np.ndarray) -> np.ndarray:
    """Which lists hold a chosen item."""
    parents = np.zeros(len(lists), bool)
    parents[np.asarray(pc.list_parent_indices(lists))[chosen]] = True
    return parents


def _loosely(key: str) -> str:
    return schemeless_key(key).partition("?")[0].rstrip("/").lower()


def _batches(root: str, manifest: Manifest, folder: str) -> Iterator[pa.RecordBatch]:
    paths = table_paths(root, manifest, folder)
    if not paths:
        raise UsageError(f"{root} has no {folder}/, which explain reads")
    for path in paths:
        try:
            yield from read_batches(path, rows=4096)
        except pa.ArrowException as error:
            raise ImgsumError(f"cannot read {path}: {error}".partition("\n")[0]) from error
