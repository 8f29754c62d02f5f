"""Checks a published folder against its manifest, and its splits for leaks."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import repeat

import pyarrow as pa
import pyarrow.parquet as pq

from imgsum.filters.urls import site_of
from imgsum.report.copies import Copies, StoredPhoto
from imgsum.report.task_checks import TaskChecks
from imgsum.schemas.columns import stored_columns
from imgsum.schemas.drops import Kind
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.feeds import SPLIT_KEY
from imgsum.schemas.manifest import Manifest, Shard, Tally
from imgsum.schemas.shards import EMBEDDING_COLUMNS, PIXEL_COLUMNS, TABLE_NAMES, TABLES, Row
from imgsum.storage import files
from imgsum.storage.manifest import read_manifest, table_paths
from imgsum.storage.shards import FORMATS, checksum, read_shard
from imgsum.storage.shards.required import require
from imgsum.storage.tables import read_batches, table_files

_PROBLEMS_LISTED = 10
_READERS = 4


@dataclass
class Check:
    name: str
    passed: str = ""
    """The message to show if there is no problem."""
    problems: int = 0
    listed: list[str] = field(default_factory=list)

    def fail(self, problem: str) -> None:
        self.problems += 1
        if len(self.listed) < _PROBLEMS_LISTED:
            self.listed.append(problem)


def verify(root: str, copy_sample: int) -> tuple[list[Check], Copies]:
    manifest = read_manifest(root)
    copies = Copies(copy_sample, by_pixels=manifest.settings["output"]["pixels"])
    shards, counts, splits = Check("shards"), Check("counts"), Check("splits")
    present = _check_files(root, manifest, shards)
    leaks, photos = _Leaks(splits, manifest), Counter[str]()
    tasks = TaskChecks(manifest)
    # Training comes last, so that only what is held out need be remembered.
    for shard in sorted(present, key=lambda shard: shard.split == "train"):
        for row in _counted_rows(root, manifest, shard, copies, shards, counts):
            stored = _photos_of(shard, row)
            _check_photos(shard, stored, shards)
            is_task = shard.table == "tasks"
            for problem in tasks.problems_of(row) if is_task else ():
                shards.fail(f"{shard.path}: {problem}")
            leaks.see(shard, _kept_whole(row, is_task, manifest), stored)
            # A changed shard's sizes and embeddings cannot be trusted.
            copies.see(stored if present[shard] else [])
            photos[shard.table] += len(stored)
    copies.finish()
    _check_tallies(manifest, counts)
    if manifest.tasks:
        for problem in () if shards.problems else tasks.problems_of_counts():
            counts.fail(problem)
    else:
        _check_kept(manifest, None if shards.problems else photos, counts)
    _check_tables(root, manifest, shards, counts)
    _check_columns(root, manifest, "pages", shards)
    audited = _check_columns(root, manifest, "audit", shards) and _check_audit(
        root, manifest, counts
    )
    rows, size = sum(s.rows for s in manifest.shards), sum(s.bytes for s in manifest.shards)
    shards.passed = f"all {len(manifest.shards):,} match their checksums ({size / 1e6:,.1f} MB)"
    shards.passed += ", and each photo its hash" if copies.by_pixels else ""
    counts.passed = f"{rows:,} rows, and found = kept + dropped; " + (
        "audit/ agrees" if audited else "there is no audit/ to compare"
    )
    if not files.listing(files.join(root, "pages")):
        counts.passed += "; there is no pages/ to check"
    splits.passed = "no site in two splits, and no photo of a held-out row in training"
    return [shards, counts, splits], copies


def _check_files(root: str, manifest: Manifest, check: Check) -> dict[Shard, bool]:
    """Gives the shards that are there, and whether each is unchanged."""
    suffixes = tuple(suffix for suffix, _ in FORMATS.values())
    paths = (path for table in TABLE_NAMES for path in files.listing(files.join(root, table)))
    stored = {path.removeprefix(files.join(root, "")) for path in paths if path.endswith(suffixes)}
    for path in sorted(stored - {shard.path for shard in manifest.shards}):
        check.fail(f"{path} is not in the manifest")
    for shard in manifest.shards:
        if shard.path not in stored:
            check.fail(f"{shard.path} is missing")
    present = {shard: True for shard in manifest.shards if shard.path in stored}
    with ThreadPoolExecutor(_READERS) as pool:
        paths = (files.join(root, shard.path) for shard in present)
        sums = [pool.submit(checksum, path) for path in paths]
        for shard, (size, sha256) in zip(present, (done.result() for done in sums), strict=True):
            present[shard] = sha256 == shard.sha256
            if size != shard.bytes:
                check.fail(f"{shard.path} has changed: {size:,} bytes, not {shard.bytes:,}")
            elif sha256 != shard.sha256:
                check.fail(f"{shard.path} has changed: its SHA-256 is not the manifest's")
    return present


def _counted_rows(
    root: str, manifest: Manifest, shard: Shard, copies: Copies, shards: Check, counts: Check
) -> Iterator[Row]:
    rows = 0
    unread: tuple[str, ...] = () if copies.by_pixels else PIXEL_COLUMNS
    if not copies.wants(shard.split):
        unread += EMBEDDING_COLUMNS
    added = [column for column in manifest.added_columns if column.name == SPLIT_KEY]
    try:
        for row in read_shard(root, shard, unread, added, stored_columns(manifest, shard.table)):
            rows += 1
            yield row
    except ImgsumError as error:
        shards.fail(str(error))
    else:
        if rows != shard.rows:
            counts.fail(f"{shard.path} has {rows:,} rows, and the manifest says {shard.rows:,}")


def _photos_of(shard: Shard, row: Row) -> list[StoredPhoto]:
    names = ("image_url", "image_sha256", "width", "height", "embedding", "image")
    if shard.table == "alt_text":
        row = {f"{name}s": [row[name]] for name in names if name in row}
    columns = (row.get(f"{name}s", repeat(None)) for name in names)
    return [StoredPhoto(shard.split, *photo) for photo in zip(*columns, strict=False)]


def _check_photos(shard: Shard, photos: list[StoredPhoto], check: Check) -> None:
    for photo in photos:
        if photo.jpeg is not None and hashlib.sha256(photo.jpeg).hexdigest() != photo.sha256:
            check.fail(f"{shard.path}: the photo {photo.url} does not match its hash")


def _kept_whole(row: Row, is_task: bool, manifest: Manifest) -> list[str]:
    """The row's sites, or its category in a feed. A task does not tell its photos' categories."""
    if is_task:
        return [] if manifest.has_feed else list(map(site_of, row["page_urls"]))
    return [f"{row['site']} ({key})" if (key := row.get(SPLIT_KEY)) else row["site"]]


class _Leaks:
    def __init__(self, check: Check, manifest: Manifest) -> None:
        self._check = check
        self._pairs_count = (manifest.splits_format or manifest.format_version) > 1
        self._sites: dict[str, str] = {}
        self._leaked_sites: set[str] = set()
        self._photos: set[int] = set()

    def see(self, shard: Shard, sites: Iterable[str], stored: list[StoredPhoto]) -> None:
        is_training = shard.split == "train"
        for site in sites:
            if not is_training:
                self._sites.setdefault(site, shard.split)
            if self._sites.get(site, shard.split) != shard.split and site not in self._leaked_sites:
                self._leaked_sites.add(site)
                self._check.fail(f"the site {site} is in {self._sites[site]} and in {shard.split}")
        for photo in stored:
            if not is_training and (shard.table != "alt_text" or self._pairs_count):
                self._photos.add(hash(photo.sha256))
            elif is_training and hash(photo.sha256) in self._photos:
                self._check.fail(f"{shard.path} holds {photo.url}, a photo of a held-out row")


def _check_tallies(manifest: Manifest, check: Check) -> None:
    for kind, tally in manifest.counts.items():
        dropped = sum(tally.dropped.values())
        if tally.found != tally.kept + dropped:
            check.fail(f"{kind}s: {tally.found:,} found, {tally.kept:,} kept, {dropped:,} dropped")


def _check_kept(manifest: Manifest, photos: Counter[str] | None, check: Check) -> None:
    stored = {
        kind: sum(shard.rows for shard in manifest.shards if shard.table == table)
        for kind, table in TABLES.items()
    }
    if photos is not None:
        stored |= {Kind.IMAGE: photos["groups"], Kind.VIEW: photos["products"]}
    for kind, count in stored.items():
        kept = manifest.counts[kind].kept if kind in manifest.counts else 0
        if count != kept:
            check.fail(f"{kind}s: {kept:,} were kept, and the shards hold {count:,}")


def _check_tables(root: str, manifest: Manifest, sums: Check, counts: Check) -> None:
    """Checks pages/ and audit/. Either may be absent as a whole, but no single file may be."""
    for folder in ("pages", "audit"):
        stored = files.listing(files.join(root, folder), suffix=".parquet")
        listed = {files.join(root, f.path): f for f in manifest.files if f.path.startswith(folder)}
        is_there = stored or os.path.isdir(files.join(root, folder))
        for path in sorted({*stored, *listed}) if is_there and listed else ():
            if path not in listed or path not in stored:
                sums.fail(f"{path} is {'missing' if path in listed else 'not in the manifest'}")
            elif checksum(path)[1] != listed[path].sha256:
                sums.fail(f"{path} has changed: its SHA-256 is not the manifest's")
    if not manifest.files:
        _count_pages(root, manifest, counts)


def _check_columns(root: str, manifest: Manifest, folder: str, check: Check) -> bool:
    """Whether each file of `folder` (pages/ or audit/) has all its columns."""
    before = check.problems
    for path in table_files(root, folder):
        try:
            with files.open_read(path) as file:
                require(stored_columns(manifest, folder), pq.read_schema(file).names)
        except (pa.ArrowException, OSError, ValueError) as error:
            check.fail(f"cannot read {path}: {error}")
    return check.problems == before


def _count_pages(root: str, manifest: Manifest, check: Check) -> None:
    """Checks pages/ by its row count, since format 1 has no checksums for it."""
    paths, rows = files.listing(files.join(root, "pages"), suffix=".parquet"), 0
    for path in paths:
        try:
            rows += sum(map(len, read_batches(path, rows=4096)))
        except (pa.ArrowException, OSError):
            check.fail(f"{path} cannot be read")
    found = manifest.counts.get(Kind.PAGE, Tally()).found
    if paths and manifest.settings["output"]["other_pages"] and rows != found:
        check.fail(f"pages: {found:,} were found, and pages/ lists {rows:,}")


def _check_audit(root: str, manifest: Manifest, check: Check) -> bool:
    """Compares audit/ with the manifest's counts. Returns False if the dataset has no audit/."""
    paths = table_paths(root, manifest, "audit")
    rows: Counter[tuple[str, str]] = Counter()
    for path in paths:
        try:
            for batch in read_batches(path, ["kind", "reason"], rows=65_536):
                rows.update(zip(*batch.to_pydict().values(), strict=True))
        except (pa.ArrowException, OSError):
            check.fail(f"{path} cannot be read")
    for kind, tally in manifest.counts.items() if paths else ():
        if kind is Kind.PAGE and not manifest.settings["output"]["other_pages"]:
            continue
        for reason in sorted({*tally.dropped, *(r for k, r in rows if k == kind)}):
            listed, counted = rows[kind, reason], tally.dropped.get(reason, 0)
            if listed != counted:
                check.fail(f"{kind}s dropped as {reason}: {counted:,}, and audit/ lists {listed:,}")
    return bool(paths)
