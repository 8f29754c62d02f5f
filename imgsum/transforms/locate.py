"""Finds the wanted images in the crawl, behind redirects and revisits too."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import apache_beam as beam

from imgsum.filters.urls import url_key
from imgsum.schemas.drops import TRANSIENT, Drop
from imgsum.schemas.samples import Sample
from imgsum.schemas.work import Alias, Capture
from imgsum.transforms.base import Rows, Transform
from imgsum.transforms.joins import Lookup, keyed
from imgsum.transforms.shuffle import Shuffle

# A place to look, the wanted URL that led there, and the hops that it took.
Lead = tuple[str, tuple[str, int]]

# A later attempt may have replaced the failures with the highest grades.
_FAILURE_GRADES = {Drop.OPTED_OUT: 0, **dict.fromkeys(TRANSIENT, 4), Drop.FETCH_HOST_CAP: 5}


def wanted_keys(sample: Sample) -> list[str]:
    return [url_key(url) for urls in sample.wanted for url in urls]


class LocateImages(Transform):
    """From `Sample`s, `Capture`s and `Alias`es: the best capture of each wanted URL that has one,
    under the wanted URL's key. Each hop is a shuffle; with none, aliases are ignored."""

    def __init__(self, hops: int = 5) -> None:
        super().__init__()
        self._hops = hops

    def expand(self, inputs: tuple[Rows, Rows, Rows]) -> Rows:
        samples, captures, aliases = inputs
        by_digest = self._hops > 0
        leads = (
            samples
            | "Wanted" >> beam.FlatMap(wanted_keys).with_output_types(str)
            | beam.Distinct()
            | "Start" >> beam.Map(lambda key: (key, (key, 0)))
        )
        every_lead = [leads]
        by_key = keyed(aliases, "KeyAliases")
        for hop in range(1, self._hops + 1):
            leads = (
                (leads, by_key)
                | f"Hop{hop}" >> Lookup()
                | f"Follow{hop}" >> beam.FlatMapTuple(_follow)
            )
            every_lead.append(leads)
        places = captures | "Places" >> beam.FlatMap(lambda capture: _places(capture, by_digest))
        return (
            (every_lead | beam.Flatten(), places)
            | "Captures" >> Lookup(_rank)
            | "Found" >> beam.FlatMapTuple(_found).with_output_types(tuple[str, Any])
            | Shuffle()
            | "Best" >> beam.MapTuple(_best)
        )


def _follow(origin: tuple[str, int], alias: Alias | None) -> Iterator[Lead]:
    wanted, hops = origin
    if alias and alias.digest:
        yield alias.digest, (wanted, hops + 1)
    if alias and alias.target and alias.target != alias.key:
        yield alias.target, (wanted, hops + 1)


def _places(capture: Capture, by_digest: bool) -> Iterator[tuple[str, Capture]]:
    yield capture.key, capture
    if by_digest and capture.digest:
        yield capture.digest, capture


def _found(origin: tuple[str, int], capture: Capture | None) -> Iterator[tuple[str, Any]]:
    if capture:
        yield origin[0], (origin[1], capture)


def _best(wanted: str, found: list[tuple[int, Capture]]) -> Capture:
    _, capture = min(found, key=lambda pair: (_rank(pair[1])[0], pair[0], _rank(pair[1])))
    return replace(capture, key=wanted, digest=None)


def _rank(capture: Capture) -> tuple[int, str, int, str]:
    """An opt-out binds every copy. Then come whole images, cut ones, and failures."""
    if capture.failure is None:
        grade = 2 if capture.truncated else 1
    else:
        grade = _FAILURE_GRADES.get(capture.failure.reason, 3)
    return grade, capture.part, capture.ordinal, repr(capture.failure)
