"""What the fetch log's rows mean for a later run."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import certifi

from imgsum.extract.images import convert
from imgsum.fetch.site_rules import RULES_SECONDS, is_by_rules_file
from imgsum.filters.urls import url_key
from imgsum.schemas.drops import TRANSIENT, Drop
from imgsum.schemas.fetch import FetchOutcome
from imgsum.schemas.ids import digest
from imgsum.schemas.settings import Settings

# The settings that can cause each failure.
_CAUSES: dict[Drop | None, Callable[[Settings], object]] = {
    Drop.FETCH_ADDRESS_REFUSED: lambda s: sorted(s.fetch.allow),
    Drop.FETCH_TLS: lambda _: trusted_certificates(),
    Drop.FETCH_TOO_LARGE: lambda s: s.fetch.max_bytes,
    Drop.FETCH_REDIRECTS: lambda s: s.fetch.max_redirects,
    Drop.FETCH_TIMEOUT: lambda s: s.fetch.deadline,
    Drop.FETCH_ROBOTS: lambda s: s.fetch.max_wait,
    Drop.FETCH_ROBOTS_UNREACHABLE: lambda s: (s.fetch.deadline, s.fetch.max_wait, s.fetch.linger),
    Drop.FETCH_THROTTLED: lambda s: (s.fetch.max_wait, s.fetch.linger, s.fetch.patience),
    Drop.NOT_JPEG: lambda s: s.images.convert,
}


def page_key(url: str) -> str:
    """The key of the row that says whether a site's rules permit a page."""
    return f"page {url_key(url)}"


def is_page_key(key: str) -> bool:
    return key.startswith("page ")


def key_of(outcome: FetchOutcome) -> str:
    return page_key(outcome.url) if outcome.is_page else url_key(outcome.url)


def latest(key: str, outcomes: Iterable[FetchOutcome]) -> Iterator[tuple[str, FetchOutcome]]:
    """Yields a URL's current row as a page and its current row as a photo, each with its key. A
    stored photo's row gets the time at which its host's rules were last read for it."""
    rows = sorted(outcomes, key=_newest_first)
    verdict = next((row for row in rows if row.is_page), None)
    if verdict:
        yield key_of(verdict), verdict
    if photo := next((row for row in rows if not row.is_page), None):
        if verdict and not photo.failure:
            photo = replace(photo, time=max(photo.time, verdict.time))
        yield key, photo


def _newest_first(outcome: FetchOutcome) -> tuple[bool, float, bool, bool, bool, str]:
    """Sorts the newest row first, but after an opt-out in a photo's own headers, which never
    expires. The rest orders the rows of format 1, which have no times."""
    failure = outcome.failure
    return (
        failure is not Drop.OPTED_OUT or _is_refused_by_rules(outcome),
        -outcome.time,
        failure is not Drop.OPTED_OUT,
        failure is Drop.FETCH_HOST_CAP,
        failure in TRANSIENT,
        failure or "",
    )


def _is_refused_by_rules(outcome: FetchOutcome) -> bool:
    is_refused = outcome.failure in (Drop.OPTED_OUT, Drop.FETCH_ROBOTS)
    return is_refused and is_by_rules_file(outcome.detail)


def has_expired(outcome: FetchOutcome, now: float | None = None) -> bool:
    """Whether a row is so old that its site's robots.txt and tdmrep.json must be read again."""
    return (now or time.time()) - outcome.time > RULES_SECONDS


def stamped(outcome: FetchOutcome, settings: Settings) -> FetchOutcome:
    """The row with the time, and with a digest of the settings that can cause its failure."""
    said = outcome.url, outcome.failure, outcome.detail, outcome.is_page
    return FetchOutcome(*said, _causes(outcome, settings), time.time())


def is_open(outcome: FetchOutcome, settings: Settings, retry_failed: bool) -> bool:
    """Whether to try a URL again. Format 1 does not say which settings a failure had, so one that
    a setting can cause gets one more try."""
    if outcome.failure in (Drop.FETCH_HOST_CAP, Drop.RULE_FAILED):
        return True
    if _is_refused_by_rules(outcome):
        return has_expired(outcome)
    was_throttled = not outcome.time and outcome.detail.startswith(("HTTP 403", "HTTP 430"))
    if retry_failed and (outcome.failure in TRANSIENT or was_throttled):
        return True
    return outcome.settings != _causes(outcome, settings)


def trusted_certificates() -> str:
    """A digest of the trusted certificate authorities, so that a change reopens TLS failures."""
    stamps: list[tuple[str, int, int]] = []
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        with suppress(KeyError, OSError):
            found = os.stat(os.environ[name])
            stamps.append((os.environ[name], found.st_size, found.st_mtime_ns))
    return digest(certifi.__version__, [_contents(*stamp) for stamp in stamps])


@lru_cache(maxsize=4)
def _contents(path: str, size: int, changed: int) -> object:
    with suppress(OSError):
        if os.path.isdir(path):
            return sorted(os.listdir(path))
        with open(path, "rb") as file:
            return digest(file.read().hex())
    return None


def _causes(outcome: FetchOutcome, settings: Settings) -> str:
    cause = _CAUSES.get(outcome.failure)
    if cause is None or _is_refused_by_rules(outcome):
        return ""
    if outcome.failure is Drop.NOT_JPEG and outcome.detail not in convert.FORMATS:
        return ""
    return digest(cause(settings))[:12]
