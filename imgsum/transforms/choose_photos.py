"""Finds out which of the wanted images are usable, and gives each sample its own."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import apache_beam as beam

from imgsum.engine.joins import Join, LookupEach, keyed, least
from imgsum.engine.transform import CORES, MapUnits, Rows, Transform
from imgsum.extract.html.photo_urls import photo_identity
from imgsum.fetch.log import is_page_key, page_key
from imgsum.filters.samples import choose_photos
from imgsum.filters.urls import url_key
from imgsum.schemas.crawl import Part
from imgsum.schemas.drops import Drop
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import Capture, Failure, Probe
from imgsum.storage.units import Unit
from imgsum.tasks.probe import probe_part
from imgsum.tasks.scan import part_id
from imgsum.transforms.fetch import wanted_and_page_keys
from imgsum.transforms.locate import wanted_keys
from imgsum.transforms.outcomes import ApplyRule, Outcomes


class ProbeImages(Transform):
    """From located captures, and the parts: a `Unit` of probes for each part that holds any."""

    def __init__(self, root: str, settings: Settings, *, pool: object = None) -> None:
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
    """From samples, probes and located captures: (sample, the probe of each wanted URL). An
    opt-out on one size of a photo fails all its sizes. With `shop_refusals`, a failed capture under
    a page's key fails all of that page's photos."""

    def __init__(self, shop_refusals: bool = False) -> None:
        super().__init__()
        self._shop_refusals = shop_refusals

    def expand(self, inputs: tuple[Rows[Sample], Rows[Probe], Rows[Capture]]) -> Any:
        samples, probes, captures = inputs
        failed = captures | "Failed" >> beam.FlatMap(
            lambda capture: [Probe(capture.key, failure=capture.failure)] if capture.failure else []
        )
        known = (probes, failed) | beam.Flatten()
        sizes = samples | "Sizes" >> beam.FlatMap(_sizes), known | "Out" >> beam.FlatMap(_opt_outs)
        every = (known, sizes | "OtherSizes" >> Join(_refused_sizes)) | "Every" >> beam.Flatten()
        joined = samples, keyed(every, "ByKey")
        if not self._shop_refusals:
            return joined | LookupEach(wanted_keys, _opt_outs_first)
        found = joined | LookupEach(wanted_and_page_keys, _opt_outs_first)
        return found | beam.MapTuple(_unless_refused)


def is_opted_out(row: Capture | Probe) -> bool:
    return row.failure is not None and row.failure.reason is Drop.OPTED_OUT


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


class ChoosePhotos(Transform):
    """From samples, probes and located captures: the samples that have enough usable photos."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    def expand(self, inputs: tuple[Rows[Sample], Rows[Probe], Rows[Capture]]) -> Outcomes:
        settings = self._settings
        return inputs | WithProbes() | ApplyRule(lambda j: choose_photos(j[0], j[1], settings))
