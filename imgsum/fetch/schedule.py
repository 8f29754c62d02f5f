"""Running many lanes on one thread. A thread for each download would cost more CPU."""

import heapq
import itertools
import time
from collections import Counter, defaultdict, deque
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

from imgsum.fetch.steps import POLL_SECONDS, Wait, new_selector
from imgsum.schemas.fetch import Fetched

_QUIET_SECONDS = 1

Step = float | Wait | Fetched | None
"""As in Steps, or a result, or None when the lane stands aside for a while and the next one of
its server may start."""


@dataclass(slots=True, eq=False)
class Work:
    steps: Generator[Step, None, None]
    server: str = ""
    """Only a few lanes of a server run at once, so that its hosts are finished one by one."""
    lanes_at_once: int = 1


class Schedule:
    """Due lanes take turns. A lane starts only while few are due, so connections stay in use."""

    def __init__(self, works: Sequence[Work], most_in_flight: int) -> None:
        self._works, self._most = works, most_in_flight
        self._unstarted: deque[Work] = deque()
        self._queued: dict[str, deque[Work]] = defaultdict(deque)
        admitted: Counter[str] = Counter()
        for work in works:
            admitted[work.server] += 1
            is_queued = work.server and admitted[work.server] > work.lanes_at_once
            (self._queued[work.server] if is_queued else self._unstarted).append(work)
        self._due: deque[Work] = deque()
        self._pausing: list[tuple[float, int, Work]] = []
        self._order = itertools.count()
        self._in_flight: dict[Work, Wait] = {}
        self._selector = new_selector()

    def results(self) -> Iterator[Fetched]:
        """As they come, and an empty one now and then, on which the caller can commit."""
        heartbeat = time.monotonic() + _QUIET_SECONDS
        try:
            while self._unstarted or self._due or self._pausing or self._in_flight:
                for work in self._ready():
                    if result := self._advance(work):
                        yield result
                if time.monotonic() > heartbeat:
                    yield Fetched([])
                    heartbeat = time.monotonic() + _QUIET_SECONDS
        finally:
            for work in self._works:
                work.steps.close()

    def _ready(self) -> Iterator[Work]:
        if self._selector.get_map():
            yield from (
                self._landed(key.data) for key, _ in self._selector.select(self._idle_seconds())
            )
        else:  # Windows refuses to select on nothing
            time.sleep(self._idle_seconds())
        now = time.monotonic()
        yield from map(
            self._landed, [w for w, wait in self._in_flight.items() if wait.until <= now]
        )
        while self._pausing and self._pausing[0][0] <= now:
            self._due.append(heapq.heappop(self._pausing)[2])
        for _ in range(self._most):
            if self._unstarted and len(self._due) <= self._most:
                self._due.append(self._unstarted.popleft())
            if not self._due or len(self._in_flight) >= self._most:
                return
            yield self._due.popleft()

    def _idle_seconds(self) -> float:
        seconds = POLL_SECONDS if self._in_flight else 1.0
        if len(self._in_flight) >= self._most:
            return seconds
        if self._due or self._unstarted:
            return 0.0
        turn = self._pausing[0][0] - time.monotonic() if self._pausing else seconds
        return max(0.0, min(seconds, turn))

    def _landed(self, work: Work) -> Work:
        if (descriptor := self._in_flight.pop(work).descriptor) is not None:
            self._selector.unregister(descriptor)
        return work

    def _advance(self, work: Work) -> Fetched | None:
        try:
            step = next(work.steps)
        except StopIteration:
            self._make_room(work)
            return None
        if isinstance(step, Wait):
            self._in_flight[work] = step
            if step.descriptor is not None:
                self._selector.register(step.descriptor, step.events, work)
        elif isinstance(step, float):
            heapq.heappush(self._pausing, (step, next(self._order), work))
        else:
            self._due.append(work)
            if step is None:
                self._make_room(work)
            return step
        return None

    def _make_room(self, work: Work) -> None:
        if queued := self._queued.get(work.server):
            self._unstarted.append(queued.popleft())
        work.server = ""
