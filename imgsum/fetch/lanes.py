"""Serving many lanes at once. A lane that must wait holds no thread."""

import heapq
import itertools
import queue
import random
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress

from imgsum.fetch.fetcher import Fetcher
from imgsum.fetch.politeness import Pace, host_limits
from imgsum.schemas.drops import TRANSIENT
from imgsum.schemas.fetch import Download, HostLimits, Lane
from imgsum.schemas.settings.fetch import FetchSettings

__all__ = ["HostLimits", "fetch_lanes", "host_limits"]

# Image hosts choose a format by this. The rest is accepted so that none answers 406.
ACCEPT_JPEG = "image/jpeg,*/*;q=0.1"

_Work = Iterator[float | Download]


def fetch_lanes(lanes: Sequence[Lane], settings: FetchSettings) -> Generator[Download, None, None]:
    """One Download for each URL, as they finish. Fetching pauses while the caller is behind."""
    count = min(settings.threads, len(lanes))
    results: queue.Queue[Download | BaseException] = queue.Queue(maxsize=count)
    with Fetcher(settings) as fetcher:
        longest_first = sorted(lanes, key=lambda lane: len(lane.urls), reverse=True)
        schedule = _Schedule([_work(lane, fetcher) for lane in longest_first], count)
        try:
            for _ in range(count):
                threading.Thread(target=_serve, args=(schedule, results), daemon=True).start()
            for _ in range(sum(len(lane.urls) for lane in lanes)):
                if isinstance(result := results.get(), BaseException):
                    raise result
                yield result
        finally:
            schedule.stop()
            with suppress(queue.Empty):  # leaves room for each thread's last result
                while True:
                    results.get_nowait()


def _work(lane: Lane, fetcher: Fetcher) -> _Work:
    pace = Pace(lane.host, lane.interval)
    urls = deque(lane.urls)
    while urls:
        download = yield from fetcher.steps(urls.popleft(), ACCEPT_JPEG, pace=pace)
        if download.failure in TRANSIENT:
            # Neighbours tend to fail together, and one bad stretch should not condemn a host.
            urls.rotate(random.randrange(min(len(urls), 10_000) + 1))
        yield download
        del download  # or each waiting lane would hold its last image


class _Schedule:
    """Due lanes take turns. A lane starts only while few are due, so connections stay in use."""

    def __init__(self, works: list[_Work], few: int) -> None:
        self._unstarted = deque(works)
        self._few = few
        self._due: deque[_Work] = deque()
        self._waiting: list[tuple[float, int, _Work]] = []
        self._order = itertools.count()
        self._changed = threading.Condition(threading.Lock())
        self._stopped = False

    def swap(self, work: _Work | None, due: float) -> _Work | None:
        """Hand back a lane, unless it has ended, and wait for one that is due."""
        with self._changed:
            if work is not None:
                heapq.heappush(self._waiting, (due, next(self._order), work))
            while not self._stopped:
                now = time.monotonic()
                while self._waiting and self._waiting[0][0] <= now:
                    self._due.append(heapq.heappop(self._waiting)[2])
                if self._unstarted and len(self._due) <= self._few:
                    self._due.append(self._unstarted.popleft())
                if self._due:
                    work = self._due.popleft()
                    if self._due or self._waiting:
                        self._changed.notify()  # another thread takes over the watch
                    return work
                self._changed.wait(self._waiting[0][0] - now if self._waiting else None)
            return None

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()


def _serve(schedule: _Schedule, results: queue.Queue[Download | BaseException]) -> None:
    work, due = None, 0.0
    try:
        while work := schedule.swap(work, due):
            step = next(work, None)
            if step is None:
                work = None
            elif isinstance(step, Download):
                results.put(step)
                due = time.monotonic()
            else:
                due = step
    except BaseException as error:  # noqa: BLE001 - raised again in the caller's thread
        results.put(error)
