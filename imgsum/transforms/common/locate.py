"""Finds the wanted images in the crawl, behind redirects and revisits too."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import apache_beam as beam

from imgsum.engine.joins import Join, keyed, least
from imgsum.engine.transform import Rows, Transform
from imgsum.fetch.site_rules import SiteRefusals, site_key
from imgsum.filters.urls import url_key
from imgsum.schemas.drops import Drop
from imgsum.schemas.fetch import SiteRefusal
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings.images import ImageLimits
from imgsum.schemas.work import Alias, Capture, Failure

# The wanted URL from which a chain of redirects began, and the number of hops so far.
Origin = tuple[str, int]

_MAX_REDIRECTS = ImageLimits().max_redirects


def wanted_keys(sample: Sample) -> list[str]:
    return [url_key(url) for urls in sample.wanted for url in urls]


class LocateImages(Transform):
    """Takes samples, captures and aliases, and gives the best capture of each wanted URL, under
    that URL's key. Each hop through a redirect or revisit costs a shuffle; `hops=0` follows
    none."""

    def __init__(self, hops: int = _MAX_REDIRECTS) -> None:
        super().__init__()
        self._hops = hops

    def expand(self, inputs: tuple[Rows[Sample], Rows[Capture], Rows[Alias]]) -> Rows[Capture]:
        samples, captures, aliases = inputs
        if not self._hops:
            wanted = samples | "Wanted" >> beam.FlatMap(
                lambda s: ((k, None) for k in wanted_keys(s))
            )
            return (wanted, keyed(captures, "ByKey")) | Join(_direct)
        places = [
            samples | "Wanted" >> beam.FlatMap(lambda s: ((k, (k, 0)) for k in wanted_keys(s)))
        ]
        by_key = keyed(aliases, "Aliases")
        for hop in range(1, self._hops + 1):
            places.append((places[-1], by_key) | f"Hop{hop}" >> Join(_follow))
        held = captures | "Held" >> beam.FlatMap(lambda c: ((k, c) for k in (c.key, c.digest) if k))
        found = (places | beam.Flatten(), held) | "Captures" >> Join(_found)
        return (found,) | "Best" >> Join(_nearest)


def _direct(key: str, wanted: Iterable[None], captures: Iterable[Capture]) -> list[Capture]:
    best = least(captures, capture_rank)
    return [_located(key, best) for _ in islice(wanted, 1) if best]


def _follow(
    _: str, origins: Iterable[Origin], aliases: Iterable[Alias]
) -> Iterator[tuple[str, Origin]]:
    if alias := least(aliases, repr):
        for place in {alias.digest, alias.target} - {None, "", alias.key}:
            yield from ((place, (wanted, hops + 1)) for wanted, hops in set(origins))


def _found(
    _: str, origins: Iterable[Origin], captures: Iterable[Capture]
) -> Iterator[tuple[str, tuple[int, Capture]]]:
    if best := least(captures, capture_rank):
        yield from ((wanted, (hops, best)) for wanted, hops in set(origins))


def _nearest(wanted: str, found: Iterable[tuple[int, Capture]]) -> Iterator[Capture]:
    _, capture = least(
        found, lambda pair: (capture_rank(pair[1])[0], pair[0], capture_rank(pair[1]))
    )
    yield _located(wanted, capture)


def _located(wanted: str, capture: Capture) -> Capture:
    return replace(capture, key=wanted, digest=None, record_key=capture.record_key or capture.key)


def capture_rank(capture: Capture) -> tuple[int, str, int, str]:
    """Orders a URL's captures, best first: an opt-out, since it applies to every capture, then
    complete images, truncated images, and other failures."""
    if (failure := capture.failure) is None:
        return 2 if capture.truncated else 1, capture.part, capture.ordinal, ""
    grade = 0 if failure.reason == Drop.OPTED_OUT else 3
    return grade, capture.part, capture.ordinal, repr(failure)


class ApplySiteRefusals(Transform):
    """Marks a capture as opted out if its site's robots.txt or tdmrep.json in the crawl says so."""

    def expand(self, inputs: tuple[Rows[Capture], Rows[SiteRefusal]]) -> Rows[Capture]:
        captures, refusals = inputs
        by_site = keyed(captures, "Captures", lambda capture: site_key(capture.key))
        return (by_site, keyed(refusals, "Refusals")) | Join(_unless_refused)


def _unless_refused(
    _: str, captures: Iterable[Capture], refusals: Iterable[SiteRefusal]
) -> Iterator[Capture]:
    refused = SiteRefusals(refusals)
    for capture in captures:
        words = refused.of(capture.key)
        yield replace(capture, failure=Failure(Drop.OPTED_OUT, words)) if words else capture
