"""Fetches a worker's photos, with one asyncio task for each lane.

A lane is a list of one host's photos, which are downloaded one after another. Before a photo is
requested, the rules (robots.txt and tdmrep.json) of the shops that show it are checked. When a
whole host fails, its lanes put their photos off and come back to them later.
"""

import asyncio
import random
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Coroutine, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

from imgsum.fetch.clock import PausingLoop
from imgsum.fetch.fetcher import Fetcher
from imgsum.fetch.photos import REFUSALS, PhotoDownload, failed
from imgsum.fetch.politeness import FEW_LANES, POLL_SECONDS, Pace, host_limits, sleep_until
from imgsum.fetch.site_rules import RULES_SECONDS
from imgsum.fetch.targets import FetchError
from imgsum.schemas.drops import TRANSIENT, Drop
from imgsum.schemas.fetch import Download, Fetched, FetchOutcome, Lane, PhotoTask
from imgsum.schemas.settings import Settings

# The number of times that a lane comes back to a host that gives it nothing.
_RETURNS = 2
# This many 403s in a row mean that the host is throttling us, not that the files are forbidden.
_THROTTLING_403S = 3
_HEARTBEAT_SECONDS = 1

_Tried = tuple[PhotoTask, list[Download]]
_Work = Callable[[], Coroutine[None, None, None]]


def fetch_lanes(lanes: Sequence[Lane], settings: Settings) -> Generator[Fetched, None, None]:
    """Yields a result for each photo as it finishes. After a second without one it yields an empty
    result, so that the caller can commit or stop. A caller that stops must close the generator.

    The event loop runs only while the caller waits for a result, so a slow caller pauses the
    downloads. It runs on another thread, because the caller's may have a loop already, as in a
    notebook, and because Ctrl-C then interrupts the caller and never a task.
    """
    runner, run = asyncio.Runner(loop_factory=PausingLoop), _Run(lanes, settings)
    with ThreadPoolExecutor(1) as thread:
        try:
            while results := thread.submit(lambda: runner.run(run.next_results())).result():
                yield from results
                results.clear()  # or these images would stay in memory until the next arrive
        finally:
            thread.submit(runner.close).result()  # cancels the lanes


class _Run:
    def __init__(self, lanes: Sequence[Lane], settings: Settings) -> None:
        self._lanes, self._settings = lanes, settings
        self._fetcher = Fetcher(settings.fetch)
        self._main: asyncio.Task[None] | None = None
        self._results: list[Fetched] = []
        self._has_news = asyncio.Event()
        self._unstarted: asyncio.Queue[_Work] = asyncio.Queue()
        self._queued: dict[str, deque[_Work]] = defaultdict(deque)
        """For each server, the lanes that wait for another to give up its place."""
        self._objections: dict[str, FetchError | None] = {}
        """For each page, why its shop's rules forbid it or could not be read."""
        self._expires: dict[str, float] = {}
        self._undecided: set[str] = set()
        """Pages whose shop's rules are still being read. Their photos wait."""
        self._reported: set[str] = set()
        """Pages whose shop's latest answer is already in a result."""
        self._busy = 0
        """The number of tasks that are neither finished nor waiting in `_idle_until`."""
        self._last_answer = time.monotonic()

    async def next_results(self) -> list[Fetched]:
        """The results since the last call. The list is empty once all lanes have finished."""
        if self._main is None:
            self._main = asyncio.create_task(self._run_all())
            self._main.add_done_callback(lambda _: self._has_news.set())
        if not self._results and not self._main.done():
            self._has_news.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(_HEARTBEAT_SECONDS):
                    await self._has_news.wait()
        results, self._results = self._results, []
        if results or not self._main.done():
            return results or [Fetched([])]
        self._main.result()  # raises if a lane did
        return []

    async def _run_all(self) -> None:
        """Starts a task only when the running ones no longer keep the fetcher full. If all hosts
        took turns from the start, each connection would be closed as idle before its next use."""
        self._queue_shops()
        self._busy = self._unstarted.qsize() + len(self._lanes)
        self._queue_lanes()
        try:
            async with asyncio.TaskGroup() as tasks:
                for _ in range(self._busy):
                    work = await self._unstarted.get()
                    while self._fetcher.slots.has_backlog:
                        await asyncio.sleep(POLL_SECONDS)
                    tasks.create_task(work())
                    await asyncio.sleep(0)  # lets the new task ask for a slot
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            self._fetcher.close()

    def _queue_shops(self) -> None:
        """A shop whose photos are on another host gets its own task, so that a slow shop does not
        hold up the photos of other shops on that host."""
        shops: dict[str, set[str]] = defaultdict(set)
        for task in (task for lane in self._lanes for task in lane.photos):
            for page in task.pages:
                if not task.urls or _origin(page) != _origin(task.urls[0]):
                    shops[_origin(page)].add(page)
                    self._undecided.add(page)
        for pages in shops.values():
            self._unstarted.put_nowait(partial(self._read_rules, sorted(pages)))

    def _queue_lanes(self) -> None:
        """Only a few lanes of a server run at once, so that its hosts are finished one by one.
        The others would only wait for the same rules or turn, which no backlog of slots shows."""
        admitted: Counter[str] = Counter()
        for lane in sorted(self._lanes, key=lambda lane: len(lane.photos), reverse=True):
            at_once = max(FEW_LANES, host_limits(lane.host, self._settings.fetch).lanes)
            if admitted[_server(lane)] >= at_once:
                self._queued[_server(lane)].append(partial(self._fetch, lane))
            else:
                admitted[_server(lane)] += 1
                self._unstarted.put_nowait(partial(self._fetch, lane))

    def _make_room(self, server: str) -> None:
        if queued := self._queued.get(server):
            self._unstarted.put_nowait(queued.popleft())

    async def _read_rules(self, pages: list[str]) -> None:
        """Checks one shop's pages against its rules."""
        for returns in range(_RETURNS + 1):
            later = []
            for page in pages:
                found = await self._ask_shop(page)
                # A shop that seems gone gets only one more try, because old crawls are full of
                # them and their photos are waiting.
                if found and found.retry_at and returns < (1 if found.no_server else _RETURNS):
                    later.append((found.retry_at, page))
                else:
                    self._undecided.discard(page)
            pages = [page for _, page in later]
            if not later or not await self._come_back(max(later)[0]):
                break
        self._undecided.difference_update(pages)
        self._busy -= 1

    async def _ask_shop(self, page: str, pace: Pace | None = None) -> FetchError | None:
        found = self._objections[page] = await self._fetcher.objection(page, pace)
        self._expires[page] = time.monotonic() + RULES_SECONDS
        self._reported.discard(page)
        return found

    async def _fetch(self, lane: Lane) -> None:
        """A lane gives its place to its server's next lane when it ends, or when it first has to
        wait for long."""
        pace, tasks, returns = Pace(lane.host, lane.interval), lane.photos, 0
        with ExitStack() as place:
            place.callback(self._make_room, _server(lane))
            later = await self._one_pass(tasks, pace, place)
        while returns < _RETURNS:
            times = (download.retry_at for _, tried in later for download in tried)
            soonest = min(filter(None, times), default=None)
            if not soonest or not await self._come_back(soonest):
                break
            tasks = [task for task, _ in later]
            later = await self._one_pass(tasks, pace, place)
            returns = 0 if len(later) < len(tasks) else returns + 1
        for task, tried in later:
            await self._report(task, tried)
        self._busy -= 1

    async def _one_pass(self, tasks: list[PhotoTask], pace: Pace, place: ExitStack) -> list[_Tried]:
        """Tries each photo once. Returns those that are put off because their whole host failed."""
        queue, later = deque(tasks), []
        # Photos that got a 403 are held back until it is clear whether the host is throttling.
        forbidden: list[_Tried] = []
        while queue:
            if not self._rotate_to_decided(queue):
                place.close()
                await self._idle_until(lambda: self._rotate_to_decided(queue))
            task = queue.popleft()
            tried = await self._try(task, pace)
            if all(download.failure for download in tried) and any(d.retry_at for d in tried):
                later.append((task, tried))
                continue
            self._last_answer = time.monotonic()
            if tried and (tried[-1].status == 403 or tried[-1].failure in TRANSIENT):
                # Neighbouring URLs tend to fail together. Jump elsewhere in the queue, so that one
                # bad stretch does not make us give up on the host.
                queue.rotate(random.randrange(min(len(queue), 10_000) + 1))
            if tried and tried[-1].status == 403:
                forbidden.append((task, tried))
                continue
            if forbidden and tried and tried[-1].status:
                await self._report_403s(forbidden, len(forbidden) >= _THROTTLING_403S)
            await self._report(task, tried)
            del tried  # or each waiting lane would keep its last image in memory
        is_throttled = len(forbidden) >= min(_THROTTLING_403S, max(len(tasks), 2))
        await self._report_403s(forbidden, is_throttled or bool(later))
        return later

    async def _try(self, task: PhotoTask, pace: Pace) -> list[Download]:
        """Downloads a photo if the shop of any of its pages permits that."""
        objections, origin = [], _origin(task.urls[0]) if task.urls else None
        for page in task.pages:
            is_own = _origin(page) == origin
            # A fetch can last for days, so a shop's answer can expire during it.
            if self._expires.get(page, 0) < time.monotonic() or (is_own and self._is_unread(page)):
                await self._ask_shop(page, pace if is_own else None)
            if is_own:
                objections.append(self._objections[page])
            elif (objection := self._objections[page]) and not objection.no_server:
                detail = f"the shop's rules: {objection.detail}"
                objections.append(FetchError(objection.reason, detail))
            elif objection and page in task.refused_pages:
                objections.append(FetchError(Drop.OPTED_OUT, objection.detail))
            else:  # The shop permits the page, or it is gone and never refused it.
                objections.append(None)
        if not objections or None in objections:
            return await PhotoDownload(task, self._fetcher, pace, self._settings.images).run()
        # A refusal is logged for the page and not for the photo, which another shop may show too.
        unread = [found for found in objections if found and found.reason not in REFUSALS]
        return [failed(url, error) for error in unread[:1] for url in task.urls]

    def _is_unread(self, page: str) -> bool:
        found = self._objections[page]
        return found is not None and found.reason not in REFUSALS

    async def _report(self, task: PhotoTask, tried: list[Download]) -> None:
        pages = []
        for page in task.pages:
            found = self._objections[page]
            if page not in self._reported and (not found or found.reason in REFUSALS):
                self._reported.add(page)
                reason, detail = (found.reason, found.detail) if found else (None, "")
                pages.append(FetchOutcome(page, reason, detail, is_page=True))
        self._results.append(Fetched(tried, pages))
        self._has_news.set()
        if not (tried and tried[-1].status):
            # A lane whose photos all fail without a request would never let another task run.
            await asyncio.sleep(0)

    async def _report_403s(self, forbidden: list[_Tried], throttled: bool) -> None:
        for task, tried in forbidden:
            await self._report(task, list(map(_as_throttled, tried)) if throttled else tried)
        forbidden.clear()

    def _rotate_to_decided(self, queue: deque[PhotoTask]) -> bool:
        """Brings to the front a photo whose shops have all answered. False if there is none."""
        for _ in range(len(queue)):
            if self._undecided.isdisjoint(queue[0].pages):
                return True
            queue.rotate(-1)
        return False

    async def _come_back(self, when: float) -> bool:
        """Waits until `when` and returns True. Returns False instead if the worker runs out of
        other work while `when` is still more than `fetch.linger` away."""

        def is_near() -> bool:
            return when <= max(self._last_answer + self._settings.fetch.linger, time.monotonic())

        await self._idle_until(lambda: is_near() or not self._busy)
        if not is_near():
            return False
        await sleep_until(when)
        return True

    async def _idle_until(self, condition: Callable[[], bool]) -> None:
        self._busy -= 1
        wait = POLL_SECONDS
        while not condition():
            await asyncio.sleep(wait := min(wait * 1.5, 1.0))
        self._busy += 1


def _server(lane: Lane) -> str:
    """A host whose address is not known counts as a server of its own."""
    return lane.server or lane.host


def _origin(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def _as_throttled(download: Download) -> Download:
    return replace(download, failure=Drop.FETCH_THROTTLED) if download.status == 403 else download
