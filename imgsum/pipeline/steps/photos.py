"""From the samples that pages could give to those whose photos are at hand."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import apache_beam as beam

from imgsum.engine.cache import AnnotatedOnce
from imgsum.engine.progress import Gauge
from imgsum.engine.tables import ReadUnits
from imgsum.fetch.captures import captures_of, with_redirects
from imgsum.fetch.log import is_page_key
from imgsum.filters import samples
from imgsum.pipeline.step import Build, Flow, step
from imgsum.pipeline.steps.fetch import fetched_parts, located, logged
from imgsum.pipeline.steps.pages import backend_cache
from imgsum.schemas.drops import Drop
from imgsum.schemas.work import Capture
from imgsum.storage import files
from imgsum.storage.units import MARKER, Unit
from imgsum.storage.work_tables import ALIASES, CAPTURES, HISTORY, PROBES, SITE_REFUSALS
from imgsum.tasks.probe import PROBE_FOLDER, PROBE_SETTINGS, PROBE_VERSION
from imgsum.transforms.captures import ScanParts
from imgsum.transforms.choose_photos import ProbeImages, WithProbes, is_opted_out
from imgsum.transforms.fetch import LatestOutcomes
from imgsum.transforms.history import NoteOptOuts
from imgsum.transforms.outcomes import ApplyRule
from imgsum.transforms.texts import caption_requests, captioned


def parts_probed(build: Build) -> Gauge:
    folder = files.join(build.root, PROBE_FOLDER)
    return Gauge("parts", None, lambda: len(files.listing(folder, suffix=MARKER)))


def with_probes(flow: Flow) -> Any:
    """Each sample, with what the inputs and fetched/ hold under each URL that it wants."""
    root, settings, fetched = flow.root, flow.settings, fetched_parts(flow.build)
    crawled, captures, refused = flow.read(CAPTURES), [], []
    if logs := logged(flow):
        outcomes = logs | "EveryLog" >> beam.Flatten() | LatestOutcomes()
        captures.append(outcomes | "Failures" >> beam.FlatMapTuple(lambda _, row: captures_of(row)))
        refused.append(captures[0] | "OfPages" >> beam.Filter(lambda row: is_page_key(row.key)))
    if fetched:
        units = flow.parts("fetched", fetched) | ScanParts(root, settings)
        flow.plan.keep(units | beam.Map(_images_only))
        captures.append(units | "Downloads" >> beam.FlatMap(partial(_downloads, root=root)))
    found = located(flow, [crawled, *captures])
    parts = flow.parts("all", [*flow.build.parts, *fetched])
    probes = flow.plan.keep((found, parts) | ProbeImages(root, settings)) | ReadUnits(root, PROBES)
    # A size that no page names can still speak for its photo.
    refused_sizes = crawled | "OptedOut" >> beam.Filter(is_opted_out)
    failures = [found, refused_sizes, *refused] | "WithRefusals" >> beam.Flatten()
    sites = flow.plan.units_of("sites", *flow.build.done) | ReadUnits(root, SITE_REFUSALS)
    flow.plan.write(HISTORY, (failures, probes, sites) | NoteOptOuts())
    return (flow.rows, probes, failures) | WithProbes(shop_refusals=bool(refused))


def _downloads(scanned: Unit, root: str) -> Iterator[Capture]:
    return with_redirects(scanned.rows(root, CAPTURES), scanned.rows(root, ALIASES))


def _images_only(scanned: Unit) -> Unit:
    """Downloads are no part of the funnel of records and pages."""
    return replace(scanned, counts={CAPTURES.name: scanned.counts.get(CAPTURES.name, 0)})


@step(
    version=PROBE_VERSION,
    settings=[*PROBE_SETTINGS, "groups", "strict"],
    reasons=[
        *(Drop.NOT_IN_CRAWL, Drop.OPTED_OUT, Drop.RECORD_UNREADABLE, Drop.TOO_EXPENSIVE),
        *(Drop.NOT_JPEG, Drop.IMAGE_BROKEN, Drop.NOT_A_PHOTO, Drop.IMAGE_TOO_SMALL),
        *(Drop.IMAGE_TOO_NARROW, Drop.IMAGE_TOO_LARGE, Drop.IMAGE_REPEATED, Drop.GROUP_FULL),
        *(Drop.TOO_FEW_IMAGES, Drop.FAILING_IMAGE),
    ],
    columns=[
        *("images", "image_urls", "image_sha256s", "original_sha256s", "widths", "heights"),
        *("image", "image_url", "image_sha256", "original_sha256", "width", "height"),
    ],
    gauge=parts_probed,
)
def choose_photos(flow: Flow) -> None:
    """Takes the largest usable photo of each product, and keeps the groups that have enough."""
    settings = flow.settings
    choose = ApplyRule(lambda joined: samples.choose_photos(joined[0], joined[1], settings))
    flow.take(with_probes(flow) | "Choose" >> choose)


@step(
    version=2,
    settings=["summary", "alt_text", "google.profanity"],
    reasons=[
        *(Drop.NO_CAPTION, Drop.CAPTION_GARBLED, Drop.CAPTION_BOILERPLATE, Drop.PROFANE),
        *(Drop.TEXT_UNCHECKED, Drop.TEXT_DAMAGED),
    ],
    columns=["caption", "captions"],
    model="language",
    requests=("captions", caption_requests),
)
def captions(flow: Flow) -> None:
    """Takes names and boilerplate out of each alt text and product name."""
    settings, cache = flow.settings, backend_cache(flow.build, "language")
    flow.take(
        flow.rows
        | "AltTexts" >> AnnotatedOnce(cache, partial(caption_requests, settings=settings))
        | "Captions" >> ApplyRule(lambda joined: captioned(joined[0], joined[1], settings))
    )
