"""The parts of archives and feeds that a build reads."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from imgsum.engine.jobs import Checkpoint, Plan, run_job
from imgsum.engine.lanes import MapInLanes
from imgsum.engine.progress import Gauge, note
from imgsum.engine.tables import Generate
from imgsum.fetch.store import FETCHED
from imgsum.pipeline.folder import WORK, claimed, has_work
from imgsum.pipeline.replacing import OVERWRITE
from imgsum.schemas.crawl import Part
from imgsum.schemas.errors import UsageError
from imgsum.schemas.feeds import is_feed
from imgsum.schemas.manifest import InputMark
from imgsum.sources.commoncrawl import is_crawl, plain_name
from imgsum.sources.feeds.feed import Feed, find_feeds, opened
from imgsum.sources.feeds.parts import checked_rows, stored_parts
from imgsum.sources.index.candidates import store_candidates
from imgsum.sources.index.sample import PageSample, choose_pages
from imgsum.sources.index.slices import Index, Slice
from imgsum.sources.inputs import sample_parts
from imgsum.sources.marks import mark_of
from imgsum.sources.ranges import lane_count
from imgsum.storage import files
from imgsum.storage.manifest import find_manifest
from imgsum.storage.units import Table, UnitWriter
from imgsum.transforms.common.build import Build

_SLICES = Table("slices", Slice)


def input_parts(inputs: Sequence[str], build: Build) -> list[Part]:
    """The parts to scan. If they are a sample, `build` is told what they were drawn
    from."""
    if not inputs:
        raise UsageError("no input was given")
    settings = build.settings.input
    crawls = [name for name in inputs if settings.index and is_crawl(name)]
    if settings.index and not crawls:
        raise UsageError("--index needs a crawl among the inputs, like commoncrawl:CC-MAIN-2025-38")
    feeds = find_feeds([name for name in inputs if is_feed(name)])
    if feeds and (settings.max_files or settings.max_pages):
        raise UsageError("--max-files and --max-pages sample crawls: build a feed without them")
    parts: list[Part] = []
    if others := [name for name in inputs if name not in crawls and not is_feed(name)]:
        parts, build.files_unread = sample_parts(others, settings)
    for feed in feeds:
        parts += _feed_parts(feed, build)
    if crawls:
        build.index_sample = _choose_pages(crawls, build)
        parts += build.index_sample.parts
    # The output folder may lie inside an input folder, and its downloads are not inputs.
    return [p for p in parts if not p.path.startswith(files.join(build.root, FETCHED, ""))] or parts


def input_names(inputs: Sequence[str], build: Build) -> list[str]:
    """For the manifest: each crawl that is read by its index, and each file that is read whole."""
    crawls = [plain_name(name) for name in inputs if build.index_sample and is_crawl(name)]
    return list(dict.fromkeys([*crawls, *(part.path for part in build.parts if not part.table)]))


def input_marks(inputs: Sequence[str], build: Build) -> list[InputMark]:
    stamps = {part.path: part.stamp for part in build.parts}
    names = input_names(inputs, build)
    return [build.feeds.get(name) or mark_of(name, stamps.get(name, "")) for name in names]


def _feed_parts(feed: Feed, build: Build) -> list[Part]:
    root, settings = build.root, build.settings
    _check_has_work(build)
    with opened(feed, settings.input) as (file, mark):
        rows = checked_rows(feed, file, settings)
        with claimed(root, retry_failed=False):
            parts = stored_parts(feed, mark, rows, root, settings)
    if any(part.stamp for part in parts):  # Workers read the photos from the feed's machine.
        build.runner.check_reaches([feed.path])
    build.feeds[feed.name] = mark
    return parts


def _check_has_work(build: Build) -> None:
    """Raises before a work folder is begun beside a dataset, which would then pass for its own."""
    root = build.root
    if not (build.overwrite or has_work(root)) and find_manifest(root):
        raise UsageError(
            f"{root} holds a dataset, and no work folder to tell which pages it was made from: "
            f"{OVERWRITE}"
        )


def _choose_pages(crawls: list[str], build: Build) -> PageSample:
    root, settings = build.root, build.settings
    _check_has_work(build)
    index = Index(crawls, settings, files.join(root, WORK, "index"))
    build.runner.check_reaches([root, *index.paths[:1]])
    with claimed(root, retry_failed=False):
        note(f"Choosing pages by the URL index ({len(index.paths):,} files)")
        sample = choose_pages(index, partial(_store_all, build))
    pages = sum(piece.taken for piece in sample.slices)
    line = f"To read: {pages:,} pages, {sum(part.size for part in sample.parts) / 1e6:,.1f} MB"
    if lane_count(settings.input):
        time = timedelta(seconds=round(pages / settings.input.rate))
        line += f", in at least {time} at input.rate = {settings.input.rate:g} requests a second"
    note(f"{line}, less what earlier runs here have read.")
    return sample


def _store_all(build: Build, slices: list[Slice]) -> None:
    root, settings = build.root, build.settings
    job = Checkpoint.fresh(root, "index")
    with UnitWriter(root, f"{job.folder}/slices") as writer:
        for piece in slices:
            writer.add(_SLICES, piece)
    unit = writer.unit

    def lay_out(plan: Plan) -> None:
        store = partial(store_candidates, settings=settings)
        stored = (
            plan.pipeline
            | Generate(lambda: unit.rows(root, _SLICES))
            | MapInLanes(store, lambda piece: piece.table, lane_count(settings.input))
        )
        plan.count("Slices", stored, lambda _: [("slices", 1)])

    folder = slices[0].table.rpartition("/")[0]
    gauge = Gauge("slices", len(slices), lambda: len(files.listing(folder)))
    label = f"Reading {sum(piece.size for piece in slices) / 1e6:,.1f} MB of the index"
    run_job(build.runner, job, label, lay_out, gauge)
    job.remove()
