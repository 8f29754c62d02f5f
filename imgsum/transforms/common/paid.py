"""Annotations that are paid by the call: priced first, capped, and sent at a fixed rate.

Beam has no rate limit that workers share. So the requests go into a fixed number of lanes, each
with its share of the rate, and more workers cannot raise the total.
"""

import copy
import math
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice
from typing import Any
from uuid import uuid4

from imgsum.engine.cache import Annotated, ReadCache
from imgsum.engine.jobs import CHECKPOINTS
from imgsum.engine.joins import Collect, Join, Keyed, Side, keyed
from imgsum.engine.transform import MapUnits
from imgsum.models.meter import Meter, Pace
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.ids import digest
from imgsum.schemas.work import AnnotationRequest, PaidCall
from imgsum.storage import files
from imgsum.storage.units import MARKER, Unit, UnitWriter, commit
from imgsum.storage.work_tables import PAID_CALLS

# Answers are stored this often, so a killed run loses at most this much paid work.
_COMMIT_SECONDS = 10


def dollars(millionths: int) -> str:
    return f"${math.ceil(millionths / 10_000) / 100:,.2f}"


def check_cap(what: str, millionths: int, meter: Meter) -> None:
    cap = meter.settings.max_dollars
    if cap is not None and millionths > round(cap * 1e6):
        raise ImgsumError(
            f"{what} would take this run to {dollars(millionths)}, past "
            f"{meter.section}.max_dollars ({cap:g}), so none was sent: "
            "raise the cap or use fewer inputs; earlier work is kept"
        )


class PaidAnnotated(Annotated):
    """`Annotated` for a back end that charges for each call. `cache` is a `BackendCache`."""

    cache: Any

    def calls(self, rows: Keyed) -> Any:
        """The distinct requests that the cache cannot answer, as `PaidCall`s. A call holds the
        requests of only one `site`, so that no site's text can sway the answers for another."""
        cache = self.cache

        def unsettled(key: str, same: Side, stored: Side) -> list[AnnotationRequest]:
            return [] if cache.settled(stored) else [request for _, request in islice(same, 1)]

        def in_calls(site: str, of_site: Side) -> Iterator[PaidCall]:
            requests = iter(of_site)
            while some := list(islice(requests, cache.backend.meter.at_once)):
                yield PaidCall(some)

        missing = (rows, rows.pipeline | ReadCache(cache)) | "Missing" >> Join(unsettled)
        by_site = keyed(missing, "BySite", lambda request: request.site or "")
        return (by_site,) | "Calls" >> Join(in_calls)

    def expand(self, rows: Keyed) -> Any:
        cache, folder = self.cache, f"{CHECKPOINTS}/paid-{uuid4().hex[:12]}"
        lanes = cache.backend.meter.settings.lanes
        paid = (
            self.calls(rows)
            | "Lanes" >> Collect(partial(_lanes, cache, folder))
            | MapUnits(partial(_send, cache), threads=lanes)
            | "Wait" >> Collect(lambda _: [None])
        )
        settled = copy.copy(cache)
        settled.retry = 0
        return self.joined(rows, settled, paid)


def _lanes(cache: Any, folder: str, calls: Iterable[PaidCall]) -> list[tuple[Unit, float]]:
    meter = cache.backend.meter
    check_cap(meter.service, sum(meter.price(call.requests) for call in calls), meter)
    with ExitStack() as writing:
        lanes = [UnitWriter(cache.root, f"{folder}/{n}") for n in range(meter.settings.lanes)]
        for lane in lanes:
            writing.enter_context(lane)
        for number, call in enumerate(calls):
            lanes[number % len(lanes)].add(PAID_CALLS, call)
    used = [lane.unit for lane in lanes if lane.counts]
    return [(unit, meter.per_minute / len(used)) for unit in used]


def _send(cache: Any, lane: tuple[Unit, float]) -> None:
    unit, per_minute = lane
    service = cache.backend.open().paced(Pace(per_minute))
    # Named after the lane, so that a retried bundle finds what its last attempt paid for.
    series = f"{cache.folder}/{digest(unit.prefix)[:12]}"
    earlier = files.starting_with(files.join(cache.root, series))
    known = {row.key for path in earlier if path.endswith(MARKER) for row in cache.read(path)}
    received: list[tuple[AnnotationRequest, Any]] = []

    def store() -> None:
        if received:
            with UnitWriter(cache.root, f"{series}{uuid4().hex[:8]}-{len(received)}") as writer:
                for request, facts in received:
                    writer.add(cache.table, cache.annotation(request.key, facts, writer.pack))
            commit(cache.root, writer.unit)
            received.clear()

    due = time.monotonic() + _COMMIT_SECONDS
    try:
        for call in unit.rows(cache.root, PAID_CALLS):
            if some := [request for request in call.requests if request.key not in known]:
                received += cache.facts(service, some)
            if time.monotonic() > due:
                store()
                due = time.monotonic() + _COMMIT_SECONDS
    finally:  # Answers that were paid for are stored even after an error.
        store()
