"""From archives to summarized pages, and the samples that they could give."""

from functools import partial
from typing import Any

import apache_beam as beam

from imgsum.engine.cache import AnnotatedEach, AnnotatedOnce
from imgsum.engine.progress import Gauge
from imgsum.engine.transform import Spread
from imgsum.pipeline.step import Build, Flow, step
from imgsum.schemas.drops import Drop
from imgsum.storage import files
from imgsum.storage.units import MARKER
from imgsum.storage.work_tables import (
    JUDGED_PAGES,
    PENDING_PAGES,
    SAMPLES,
    SHOP_PAGES,
    SITE_REFUSALS,
    VISITS,
)
from imgsum.tasks.scan import SCAN_SETTINGS, SCAN_VERSION, part_id, scan_folder
from imgsum.transforms.annotate import BackendCache
from imgsum.transforms.captures import CompareWithinSites, ScanParts
from imgsum.transforms.propose import ProposeSamples, found_on
from imgsum.transforms.texts import (
    alt_text_requests,
    category_requests,
    classified,
    summarized,
    title_requests,
    with_captions,
)


def backend_cache(build: Build, role: str) -> BackendCache:
    return BackendCache(build.root, build.backends[role], build.retries * build.retry_failed)


def _parts_scanned(build: Build) -> Gauge:
    folder = files.join(build.root, scan_folder(build.settings))
    scanned = set(map(files.name_of, files.listing(folder, suffix=MARKER)))
    new = sum(part_id(part) + MARKER not in scanned for part in build.parts)
    return Gauge("parts", new, lambda: len(files.listing(folder, suffix=MARKER)))


@step(
    version=SCAN_VERSION,
    settings=SCAN_SETTINGS,
    reasons=[
        *(Drop.FILE_DAMAGED, Drop.RECORD_UNREADABLE, Drop.RECORD_TOO_LARGE, Drop.TOO_EXPENSIVE),
        *(Drop.OTHER_DOMAIN, Drop.PAGE_TOO_COMPLEX, Drop.PAGE_UNREADABLE, Drop.OPTED_OUT),
        *(Drop.NOT_SHOPPING, Drop.NOT_ENGLISH, Drop.NOT_MULTI_PRODUCT, Drop.RULE_FAILED),
    ],
    columns=[
        *("url", "page_url", "site", "date", "title", "alt"),
        *("product_names", "product_prices", "currency", "possible_currencies"),
    ],
    prepare=lambda build: [part_id(part) for part in build.parts],
    gauge=_parts_scanned,
)
def scan(flow: Flow) -> None:
    """Finds the English shop pages, their products and alt texts, and where each image is."""
    parts = flow.parts("inputs", flow.build.parts)
    flow.rows = flow.plan.keep(parts | ScanParts(flow.root, flow.settings))
    flow.expect("archive parts", len(flow.build.parts), flow.rows)


@step(version=2, reasons=[Drop.SUPERSEDED, Drop.OPTED_OUT])
def newest_captures(flow: Flow) -> None:
    """Keeps the newest capture of each page, and notes what each site repeats."""
    root, units = flow.root, flow.rows | "Scanned" >> Spread()

    def read(table: Any) -> Any:
        return units | table.name >> beam.FlatMap(lambda unit: unit.rows(root, table))

    inputs = read(SHOP_PAGES), read(VISITS), read(SITE_REFUSALS)
    flow.rows, flow.table = inputs | CompareWithinSites(), PENDING_PAGES


@step(
    settings=["google.categories", "google.min_category", "alt_text.enabled"],
    reasons=[Drop.NOT_SHOPPING, Drop.TEXT_UNCHECKED],
    when=lambda build: "categories" in build.backends,
    model="categories",
    requests=("pages", category_requests),
)
def categories(flow: Flow) -> None:
    """Keeps the pages that Google's classifier puts in a category of goods."""
    settings, cache = flow.settings, backend_cache(flow.build, "categories")
    flow.rows = (
        flow.rows
        | "Categories" >> AnnotatedOnce(cache, partial(category_requests, settings=settings))
        | "Classify" >> beam.MapTuple(lambda page, found: classified(page, found, settings))
    )


@step(
    version=2,
    settings=["summary", "google.profanity"],
    reasons=[Drop.NO_SUMMARY, Drop.PROFANE, Drop.TEXT_UNCHECKED, Drop.TEXT_DAMAGED],
    columns=["summary"],
    model="language",
    requests=("titles", title_requests),
)
def summaries(flow: Flow) -> None:
    """Takes names and boilerplate out of each listing's title."""
    settings, cache = flow.settings, backend_cache(flow.build, "language")
    flow.rows = (
        flow.rows
        | "Titles" >> AnnotatedOnce(cache, partial(title_requests, settings=settings))
        | "Summarize" >> beam.MapTuple(lambda page, found: summarized(page, found, settings))
    )


@step(
    settings=["summary", "alt_text", "google.profanity"],
    when=lambda build: build.settings.output.captions,
    model="language",
    requests=("alt texts", alt_text_requests),
)
def page_captions(flow: Flow) -> None:
    """Takes names and boilerplate out of every product name and alt text, for pages/."""
    settings, cache = flow.settings, backend_cache(flow.build, "language")
    flow.rows = (
        flow.rows
        | "EveryAltText" >> AnnotatedEach(cache, partial(alt_text_requests, settings=settings))
        | "PageCaptions" >> beam.MapTuple(lambda page, found: with_captions(page, found, settings))
    )


@step()
def list_pages(flow: Flow) -> None:
    """Records each shop page, for pages/."""
    flow.plan.write(JUDGED_PAGES, flow.rows, rows_per_file=10_000)
    flow.drop(
        flow.rows | "PageAudit" >> beam.FlatMap(lambda p: [p.audit_row()] if p.drop_reason else [])
    )
    flow.table = None


@step(
    settings=["groups.min_images", "alt_text"],
    reasons=[
        *(Drop.TOO_FEW_IMAGES, Drop.GROUP_DROPPED, Drop.DUPLICATE, Drop.CAPTION_REPEATED),
        *(Drop.CAPTION_FILE_NAME, Drop.CAPTION_BOILERPLATE, Drop.CAPTION_TOO_LONG),
        Drop.TEXT_DAMAGED,
    ],
)
def propose(flow: Flow) -> None:
    """Lists the groups and pairs that the pages could give, before any image is read."""
    flow.plan.count("Found", flow.rows, partial(found_on, settings=flow.settings))
    flow.apply("Propose", ProposeSamples(flow.settings))
    flow.table = SAMPLES
