"""Turns the contents of fetched/ into `Capture`s, so that they are used like a crawl's images."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from imgsum.extract.images import convert
from imgsum.fetch.log import key_of
from imgsum.filters.urls import url_key
from imgsum.schemas.drops import Drop
from imgsum.schemas.fetch import FetchOutcome
from imgsum.schemas.work import Alias, Capture, Failure


def captures_of(outcome: FetchOutcome) -> list[Capture]:
    """The failed captures that a log's row stands for. A stored image outranks any but an opt-out,
    so a successful row can be given one too, in case its body was no image.

    A URL that its site's rules refuse gets two: one as a page, and an opt-out as a photo.
    """
    if outcome.is_page:
        if not outcome.failure:
            return []
        return [
            Capture(key_of(outcome), failure=Failure(outcome.failure, outcome.detail)),
            Capture(url_key(outcome.url), failure=Failure(Drop.OPTED_OUT, outcome.detail)),
        ]
    failure = Failure(Drop.NOT_JPEG, "no image was sent")
    if outcome.failure:
        is_convertible = outcome.failure is Drop.NOT_JPEG and outcome.detail in convert.FORMATS
        failure = Failure(outcome.failure, outcome.detail, 1.0 if is_convertible else None)
    return [Capture(key_of(outcome), failure=failure)]


def with_redirects(captures: Iterable[Capture], aliases: Iterable[Alias]) -> Iterator[Capture]:
    """One file's captures, also under each URL that leads to them. A file holds whole chains of
    redirects, so following them takes no shuffle."""
    held = {capture.key: capture for capture in captures}
    targets = {alias.key: alias.target or "" for alias in aliases}
    yield from held.values()
    for source in targets.keys() - held.keys():
        key, seen = source, set()
        while key in targets and key not in held and key not in seen:
            seen.add(key)
            key = targets[key]
        if key in held:
            yield replace(held[key], key=source, record_key=key)
