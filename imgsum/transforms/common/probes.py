"""Finds and reads the images that samples want. tasks/probe.py checks each image."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import apache_beam as beam

from imgsum.engine.joins import Join, LookupEach, keyed, least
from imgsum.engine.progress import Gauge
from imgsum.engine.tables import ReadUnits
from imgsum.engine.transform import CORES, MapUnits, Rows, Transform
from imgsum.extract.html.photo_urls import photo_identity
from imgsum.fetch.captures import captures_of, with_redirects
from imgsum.fetch.log import is_page_key, page_key
from imgsum.filters.samples import is_opted_out
from imgsum.filters.urls import url_key
from imgsum.schemas.crawl import Part
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import Capture, Failure, Probe
from imgsum.storage import files
from imgsum.storage.units import MARKER, Unit
from imgsum.storage.work_tables import ALIASES, CAPTURES, HISTORY, PROBES, SITE_REFUSALS
from imgsum.tasks.probe import PROBE_FOLDER, probe_part
from imgsum.tasks.scan import part_id
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.fetched import (
    LatestOutcomes,
    fetched_parts,
    located,
    logged,
    wanted_and_page_keys,
)
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.history import NoteOptOuts
from imgsum.transforms.common.locate import wanted_keys
from imgsum.transforms.scan import ScanParts


def probed(flow: Flow) -> tuple[Rows[Sample], Rows[Probe], Rows[Capture]]:
    """Gives the samples, the probes of their photos (from the inputs and from fetched/), and the
    captures, including failed ones. Also writes the opt-outs to the dataset's history."""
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
    if flow.build.export:  # It blurs later, once a download is known to be the published photo.
        images = settings.images.model_copy(update={"blur_faces": False})
        settings = settings.model_copy(update={"images": images})
    probes = flow.plan.keep((found, parts) | ProbeImages(root, settings)) | ReadUnits(root, PROBES)
    # An opt-out on any size of a photo applies to the photo, even if no page uses that size.
    refused_sizes = crawled | "OptedOut" >> beam.Filter(is_opted_out)
    failures = [found, refused_sizes, *refused] | "WithRefusals" >> beam.Flatten()
    sites = flow.plan.units_of("sites", *flow.build.done) | ReadUnits(root, SITE_REFUSALS)
    flow.write(HISTORY, (failures, probes, sites) | NoteOptOuts())
    return flow.rows, probes, failures


def parts_probed(build: Build) -> Gauge:
    folder = files.join(build.root, PROBE_FOLDER)
    return Gauge("parts", None, lambda: len(files.listing(folder, suffix=MARKER)))


def _downloads(scanned: Unit, root: str) -> Iterator[Capture]:
    return with_redirects(scanned.rows(root, CAPTURES), scanned.rows(root, ALIASES))


def _images_only(scanned: Unit) -> Unit:
    """Keeps only the count of captures, so downloads are not counted as input records or pages."""
    return replace(scanned, counts={CAPTURES.name: scanned.counts.get(CAPTURES.name, 0)})


class ProbeImages(Transform):
    """Takes located captures and archive parts. Gives a `Unit` of probes for each part that holds a
    wanted image."""

    def __init__(self, root: str, settings: Settings) -> None:
        super().__init__()
        self._probe = partial(probe_part, root=root, settings=settings)

    def expand(self, inputs: tuple[Rows[Capture], Rows[Part]]) -> Rows[Unit]:
        captures, parts = inputs
        held = captures | "Held" >> beam.Filter(lambda capture: not capture.failure)
        by_part = keyed(held, "ByPart", lambda capture: capture.part)
        return (
            (by_part, keyed(parts, "ById", part_id))
            | Join(_task)
            | MapUnits(self._probe, threads=CORES)
        )


def _task(_: str, captures: Iterable[Capture], parts: Iterable[Part]) -> Iterator[Any]:
    if wanted := sorted((c.ordinal, c.record_key or "", c.key) for c in captures):
        yield from ((part, wanted) for part in islice(parts, 1))


class WithProbes(Transform):
    """Takes samples, probes and located captures, and gives (sample, {wanted URL's key: probe}). An
    opt-out on one size of a photo fails all its sizes. A failed capture under a page's key fails
    all of that page's photos."""

    def expand(self, inputs: tuple[Rows[Sample], Rows[Probe], Rows[Capture]]) -> Any:
        samples, probes, captures = inputs
        failed = captures | "Failed" >> beam.FlatMap(
            lambda capture: [Probe(capture.key, failure=capture.failure)] if capture.failure else []
        )
        known = (probes, failed) | beam.Flatten()
        sizes = samples | "Sizes" >> beam.FlatMap(_sizes), known | "Out" >> beam.FlatMap(_opt_outs)
        every = (known, sizes | "OtherSizes" >> Join(_refused_sizes)) | "Every" >> beam.Flatten()
        joined = samples, keyed(every, "ByKey")
        found = joined | LookupEach(wanted_and_page_keys, _opt_outs_first)
        return found | beam.MapTuple(_unless_refused)


def _sizes(sample: Sample) -> Iterator[tuple[str, list[str]]]:
    for urls in sample.wanted:
        keys = [url_key(url) for url in urls]
        yield from ((identity, keys) for identity in set(map(photo_identity, keys)))


def _opt_outs(probe: Probe) -> Iterator[tuple[str, Failure | None]]:
    if is_opted_out(probe) and not is_page_key(probe.key):
        yield photo_identity(probe.key), probe.failure


def _refused_sizes(
    _: str, photos: Iterable[list[str]], opt_outs: Iterable[Failure]
) -> Iterator[Probe]:
    if failure := least(opt_outs, repr):
        yield from (Probe(key, failure=failure) for keys in photos for key in keys)


def _opt_outs_first(probe: Probe) -> tuple[bool, str]:
    return not is_opted_out(probe), repr(probe)


def _unless_refused(sample: Sample, probes: dict[str, Probe]) -> tuple[Sample, dict[str, Probe]]:
    refusal = probes.get(page_key(sample.page_url))
    return sample, dict.fromkeys(wanted_keys(sample), refusal) if refusal else probes
