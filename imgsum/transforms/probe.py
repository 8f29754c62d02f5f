"""Finds out which of the wanted images are usable, and gives each sample its own."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any

import apache_beam as beam

from imgsum.filters.samples import choose_photos
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import Capture, Probe
from imgsum.transforms.base import Rows, Sift, Sifted, Transform
from imgsum.transforms.joins import Lookup, LookupEach, keyed
from imgsum.transforms.locate import wanted_keys
from imgsum.transforms.pools import NO_POOL, MapUnits, Pool
from imgsum.transforms.shuffle import Shuffle
from imgsum.workers.probe import probe_part
from imgsum.workers.scan import part_id


class ProbeImages(Transform):
    """From located `Capture`s and the `Part`s: a `Unit` of probes for each part that holds any."""

    def __init__(self, root: str, settings: Settings, *, pool: Pool = NO_POOL) -> None:
        super().__init__()
        self._probe, self._pool = partial(probe_part, root=root, settings=settings), pool

    def expand(self, captures_and_parts: tuple[Rows, Rows]) -> Rows:
        captures, parts = captures_and_parts
        by_part = (
            captures
            | "Held" >> beam.Filter(lambda capture: not capture.failure)
            | "ByPart" >> beam.Map(lambda c: (c.part, c)).with_output_types(tuple[str, Any])
            | Shuffle()
            | "ByOrdinal" >> beam.MapTuple(lambda part, held: (part, _by_ordinal(held)))
        )
        named = parts | "NameParts" >> beam.Map(lambda part: (part_id(part), part))
        return (
            (by_part, named)
            | Lookup()
            | "Errands" >> beam.MapTuple(lambda wanted, part: (part, wanted))
            | MapUnits(self._probe, self._pool)
        )


class ChoosePhotos(Transform):
    """From `Sample`s, `Probe`s and located `Capture`s: the samples that have enough usable photos,
    holding them."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    def expand(self, inputs: tuple[Rows, Rows, Rows]) -> Sifted:
        samples, probes, captures = inputs
        settings = self._settings
        failed = captures | "Failed" >> beam.FlatMap(
            lambda capture: [Probe(capture.key, failure=capture.failure)] if capture.failure else []
        )
        table = keyed((probes, failed) | beam.Flatten(), "KeyProbes")
        sifted: Sifted = (
            (samples, table)
            | LookupEach(wanted_keys)
            | Sift(lambda joined: choose_photos(joined[0], joined[1], settings))
        )
        return sifted


def _by_ordinal(captures: Iterable[Capture]) -> dict[int, list[str]]:
    wanted = defaultdict(list)
    for capture in sorted(captures, key=lambda capture: capture.key):
        wanted[capture.ordinal].append(capture.key)
    return dict(wanted)
