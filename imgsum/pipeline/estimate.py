"""What the whole input would give and cost, from what a sampled run measured."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from statistics import median
from typing import Literal

from imgsum.engine.cache import CACHES
from imgsum.fetch.store import FETCHED
from imgsum.schemas.drops import Kind
from imgsum.schemas.errors import DamagedWorkError
from imgsum.schemas.estimate import Estimate, Quantity, Range
from imgsum.schemas.manifest import Manifest
from imgsum.schemas.text import Evidence, ShopText, TextKind
from imgsum.sources.extrapolation import Cluster, Total, extrapolated
from imgsum.sources.index.candidates import read_candidates
from imgsum.sources.index.sample import PageSample
from imgsum.storage import files
from imgsum.storage.units import MARKER, finished
from imgsum.storage.work_tables import JUDGED_PAGES, SAMPLES
from imgsum.tasks.probe import PROBE_FOLDER
from imgsum.tasks.scan import page_prefix, part_id, scan_folder
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.text_step import TAGGED
from imgsum.transforms.detect import DetectionCache

_NOTHING = Range(likely=0, low=0, high=0)
_MS_AN_HOUR = 3_600_000
_UNITS_TIMED = 25
_USUAL_TEXT = "Alder Women's Brown Leather Ankle Boots"


@dataclass
class _Design:
    """How the sample was drawn. Its members are pages or files."""

    unit: Literal["pages", "files"]
    whole: Total
    cluster_of: dict[str, str] = field(default_factory=dict)
    """The cluster of each sampled member: a page's site, or the file itself."""
    sizes: Counter[str] = field(default_factory=Counter)
    """The number of members in each cluster, sampled or not."""
    bytes: Counter[str] = field(default_factory=Counter)
    """The size of each sampled member."""
    files: dict[str, str] = field(default_factory=dict)
    """The member that each `page_prefix` belongs to, where members are files."""

    def total(self, given: Counter[str]) -> Range:
        """Extrapolates to the whole input from each sampled member's count."""
        values = defaultdict(list)
        for member, cluster in self.cluster_of.items():
            values[cluster].append(given[member])
        clusters = [
            Cluster(self.sizes[name], len(some), sum(some), sum(value**2 for value in some))
            for name, some in values.items()
        ]
        return extrapolated(clusters, self.whole)[1]

    def by_member(self, page_ids: Iterable[str]) -> Counter[str]:
        return Counter(self.files.get(page.rpartition("-")[0], page) for page in page_ids)


def estimate(build: Build, manifest: Manifest) -> Estimate | None:
    """Estimates the yield and cost of the whole input. None if the run read all of it."""
    sample = build.index_sample
    if sample and build.settings.input.max_pages:
        design = _of_pages(sample)
        pages = design.whole.range(at_least=len(design.cluster_of))
    elif build.files_unread:
        design, by_file = _of_files(build)
        pages = design.total(by_file)
    else:
        return None
    if len(design.cluster_of) >= design.whole.value:
        return None
    totals: dict[Quantity, Range] = {"pages": pages}
    read = len(design.cluster_of) if sample else manifest.counts[Kind.PAGE].found
    # The factors that scale the sample's per-page and per-photo costs to the whole input.
    by_pages = by_photos = pages * (1 / max(1, read))
    for name, kind, page_ids in _yields(build, manifest):
        given = design.by_member(page_ids)
        totals[name] = design.total(given)
        if given:
            by_photos = totals[name] * (1 / given.total())
            totals[name] = by_photos * manifest.counts[kind].kept
        if kind is not Kind.PAIR:  # A page gives at most one listing, group or product.
            totals[name].high = max(totals[name].likely, min(totals[name].high, pages.high))
    fetched, root = _bytes_in(build.root, FETCHED), build.root
    index_bytes, index_ms = _index_costs(sample) if sample else (_NOTHING, _NOTHING)
    photos = sum(shard.bytes for shard in manifest.shards) + fetched
    photos += _bytes_in(root, PROBE_FOLDER) + _bytes_in(root, CACHES)
    tables = sum(file.bytes for file in manifest.files) + _bytes_in(
        root, scan_folder(build.settings)
    )
    cpu_ms = index_ms + by_pages * build.done[0].counts["cpu_ms"]
    cpu_ms += by_photos * (_model_ms(build) + _tagger_ms(build))
    totals["core_hours"] = cpu_ms * (1 / _MS_AN_HOUR)
    totals["bytes_downloaded"] = index_bytes + design.total(design.bytes) + by_photos * fetched
    totals["bytes_stored"] = by_pages * tables + by_photos * photos
    sampled, whole = len(design.cluster_of), round(design.whole.value)
    return Estimate(unit=design.unit, sampled=sampled, of=whole, totals=totals)


def _of_files(build: Build) -> tuple[_Design, Counter[str]]:
    """The design of a sample of files, and the number of pages in each file."""
    scans = {files.name_of(unit.prefix): unit.counts for unit in build.done[0].units()}
    paths = {part.path for part in build.parts}
    design = _Design("files", Total(len(paths) + build.files_unread), {p: p for p in paths})
    design.sizes.update(paths)
    pages: Counter[str] = Counter()
    for part in build.parts:
        counts = scans[part_id(part)]
        design.files[page_prefix(part)] = part.path
        design.bytes[part.path] += part.size or counts.get("bytes", 0)
        pages[part.path] += counts.get("found/page", 0)
    return design, pages


def _of_pages(sample: PageSample) -> _Design:
    slices = [Cluster(s.slice.rows, s.slice.rows, len(s.ranks)) for s in sample.slices]
    design = _Design("pages", extrapolated(slices, Total(sample.index_rows))[0])
    prefixes = {part.table: page_prefix(part) for part in sample.parts}
    for piece in (piece for piece in sample.slices if piece.taken):
        if (table := read_candidates(piece.slice.table)) is None:
            raise DamagedWorkError(f"{piece.slice.table} is damaged")
        sites = table["site"].to_pylist()
        design.sizes.update(sites)
        for row in range(piece.taken):
            page = f"{prefixes[piece.slice.table]}-{row}"
            design.cluster_of[page], design.bytes[page] = sites[row], int(piece.lengths[row])
    return design


def _yields(build: Build, manifest: Manifest) -> Iterator[tuple[Quantity, Kind, Iterator[str]]]:
    """For each kind of row: the page id of each one, before duplicates are removed."""
    judged = (unit for job in build.done for unit in job.units() if unit.has(JUDGED_PAGES))
    batches = (
        b for u in judged for b in u.batches(build.root, JUDGED_PAGES, ["id", "drop_reason"])
    )
    rows = (row for batch in batches for row in batch.to_pylist())
    yield "listings", Kind.PAGE, (row["id"] for row in rows if row["drop_reason"] is None)
    if manifest.command == "build":
        yield "groups", Kind.GROUP, _sample_pages(build, Kind.GROUP)
        yield "pairs", Kind.PAIR, _sample_pages(build, Kind.PAIR)
    if Kind.PRODUCT in manifest.counts:
        yield "products", Kind.PRODUCT, _sample_pages(build, Kind.PRODUCT)


def _sample_pages(build: Build, kind: Kind) -> Iterator[str]:
    for unit in (unit for unit in build.done[-2].units() if unit.has(SAMPLES)):
        for batch in unit.batches(build.root, SAMPLES, ["kind", "page_id"]):
            yield from (row["page_id"] for row in batch.to_pylist() if row["kind"] == kind)


def _index_costs(sample: PageSample) -> tuple[Range, Range]:
    """The bytes and CPU milliseconds needed to read the whole URL index."""
    times = sample.index_rows / sum(piece.slice.rows for piece in sample.slices)
    whole = Range(likely=times, low=times, high=times)
    size = sum(piece.slice.size for piece in sample.slices)
    return whole * size, whole * sum(piece.cpu_ms for piece in sample.slices)


def _model_ms(build: Build) -> float:
    """The models' CPU time. It uses the median unit, since a worker's first also loads the
    model."""
    total = 0.0
    for cache in (*map(build.cache, build.backends), DetectionCache(build.root)):
        markers = files.listing(files.join(build.root, cache.folder), suffix=MARKER)[:_UNITS_TIMED]
        names = (files.name_of(marker).removesuffix(MARKER) for marker in markers)
        units = filter(None, (finished(build.root, f"{cache.folder}/{name}") for name in names))
        if rates := [u.counts.get("cpu_ms", 0) / u.counts[cache.table.name] for u in units]:
            total += median(rates) * cache.size()
    return total


def _tagger_ms(build: Build) -> float:
    """The tagger has no cache whose units record its CPU time, so a batch of texts is timed."""
    if not (characters := build.counts[TAGGED]):
        return 0.0
    # A tagger reads a text only once, so this takes a new tagger and texts that differ.
    backend = build.backends["tagger"]
    tagger = backend.load(backend.settings)
    names = [f"{_USUAL_TEXT} {n}" for n in range(build.settings.language.batch_size)]
    began = time.thread_time()
    tagger.tag([ShopText(name, TextKind.NAME, Evidence()) for name in names])
    return 1000 * (time.thread_time() - began) * characters / sum(map(len, names))


def _bytes_in(root: str, folder: str) -> int:
    return sum(size for _, size in files.walk(files.join(root, folder)))
