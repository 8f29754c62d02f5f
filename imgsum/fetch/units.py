"""Downloads a unit of requests into WARC files, each with a log."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any
from uuid import uuid4

from imgsum.fetch.lanes import fetch_lanes, host_limits
from imgsum.fetch.warc_writer import write_downloads
from imgsum.schemas.drops import Drop
from imgsum.schemas.fetch import FetchOutcome, Lane
from imgsum.schemas.ids import digest
from imgsum.schemas.settings.fetch import FetchSettings
from imgsum.storage import files
from imgsum.storage.tables import read_table, write_table
from imgsum.storage.units import Unit
from imgsum.storage.work_tables import FETCH_LOG, REQUESTS

FETCHED = "fetched"
_COMMIT_SECONDS = 30


def fetch_unit(unit: Unit, root: str, settings: FetchSettings) -> Unit:
    queues: dict[tuple[str, int], list[str]] = defaultdict(list)
    capped = []
    # Named after the unit, so that a retried bundle does not ask the hosts again.
    series = files.join(root, FETCHED, f"{digest(unit.prefix)[:8]}-")
    logs = [path for path in files.starting_with(series) if path.endswith(FETCH_LOG.suffix)]
    tried = {outcome.url for log in logs for outcome in read_table(log, FetchOutcome)}
    for request in unit.rows(root, REQUESTS):
        if request.url in tried:
            continue
        if request.lane is None:
            capped.append(FetchOutcome(request.url, Drop.FETCH_HOST_CAP, request.host))
        else:
            queues[request.host, request.lane].append(request.url)
    _log(_new_name(series), capped)
    lanes = [
        Lane(host, urls, host_limits(host, settings).interval) for (host, _), urls in queues.items()
    ]
    downloads = fetch_lanes(lanes, settings)
    for first in downloads:
        more = _for_a_while(islice(downloads, settings.commit_every - 1))
        _commit(series, chain([first], more))
    return Unit("", {})


def _for_a_while(downloads: Iterator[Any]) -> Iterator[Any]:
    """At a polite rate a full file takes minutes, which a kill would lose."""
    due = time.monotonic() + _COMMIT_SECONDS
    for download in downloads:
        yield download
        if time.monotonic() > due:
            return


def _commit(series: str, downloads: Iterable[Any]) -> None:
    """The log comes second: a kill between the two costs a second download, never an image."""
    name = _new_name(series)
    with files.create(f"{name}.warc.gz") as file:
        outcomes = write_downloads(downloads, file)
    if all(outcome.failure for outcome in outcomes):
        files.remove(f"{name}.warc.gz")
    _log(name, outcomes)


def _new_name(series: str) -> str:
    return series + uuid4().hex[:12]


def _log(name: str, outcomes: list[FetchOutcome]) -> None:
    write_table(f"{name}-{len(outcomes)}{FETCH_LOG.suffix}", FetchOutcome, outcomes)


def logged_urls(root: str) -> int:
    """A log's name holds its length, so that progress needs only a listing."""
    logs = files.listing(files.join(root, FETCHED), suffix=FETCH_LOG.suffix)
    return sum(int(log.removesuffix(FETCH_LOG.suffix).rpartition("-")[2]) for log in logs)
