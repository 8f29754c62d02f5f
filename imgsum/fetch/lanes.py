"""A worker's lanes: asking shops for their rules, fetching photos, and coming back to hosts."""

import random
import time
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace

from imgsum.fetch.fetcher import Fetcher
from imgsum.fetch.photos import REFUSALS, PhotoDownload, failed
from imgsum.fetch.politeness import FEW_LANES, Pace, host_limits
from imgsum.fetch.schedule import Schedule, Step, Work
from imgsum.fetch.site_rules import RULES_SECONDS
from imgsum.fetch.steps import POLL_SECONDS, Steps
from imgsum.fetch.targets import FetchError
from imgsum.schemas.drops import TRANSIENT, Drop
from imgsum.schemas.fetch import Download, Fetched, FetchOutcome, Lane, PhotoTask
from imgsum.schemas.settings import Settings

# How often a lane comes back to a host that gives it nothing.
_RETURNS = 2
# So many 403s in a row are about us, not about the files.
_TELLING_403S = 3


def fetch_lanes(lanes: Sequence[Lane], settings: Settings) -> Generator[Fetched, None, None]:
    """A result for each photo as it finishes, and an empty one now and then.
    Fetching pauses while the caller is behind."""
    with Fetcher(settings.fetch) as fetcher:
        yield from Schedule(_Run(fetcher, settings).works(lanes), settings.fetch.threads).results()


class _Run:
    def __init__(self, fetcher: Fetcher, settings: Settings) -> None:
        self._fetcher, self._settings = fetcher, settings
        self._objections: dict[str, FetchError | None] = {}
        self._expires: dict[str, float] = {}
        self._undecided: set[str] = set()
        self._reported: set[str] = set()
        self._busy = 0
        self._last_answer = time.monotonic()

    def works(self, lanes: Sequence[Lane]) -> list[Work]:
        """A shop whose photos are elsewhere gets a lane of its own, and holds up no other."""
        shops: dict[str, set[str]] = defaultdict(set)
        for task in (task for lane in lanes for task in lane.photos):
            for page in task.pages:
                if not task.urls or _origin(page) != _origin(task.urls[0]):
                    shops[_origin(page)].add(page)
                    self._undecided.add(page)
        works = [Work(self._counted(self._read_rules(sorted(pages)))) for pages in shops.values()]
        for lane in sorted(lanes, key=lambda lane: len(lane.photos), reverse=True):
            at_once = max(FEW_LANES, host_limits(lane.host, self._settings.fetch).lanes)
            works.append(Work(self._counted(self._fetch(lane)), lane.server, at_once))
        self._busy = len(works)
        return works

    def _read_rules(self, pages: list[str]) -> Iterator[Step]:
        for returns in range(_RETURNS + 1):
            later = []
            for page in pages:
                found = yield from self._ask(page)
                # Old crawls are full of shops that are gone, and their photos wait meanwhile.
                if found and found.retry_at and returns < (1 if found.no_server else _RETURNS):
                    later.append((found.retry_at, page))
                else:
                    self._undecided.discard(page)
            pages = [page for _, page in later]
            if not later or not (yield from self._come_back(max(later)[0])):
                break
        self._undecided.difference_update(pages)

    def _ask(self, page: str, pace: Pace | None = None) -> Steps[FetchError | None]:
        found = self._objections[page] = yield from self._fetcher.objection(page, pace)
        self._expires[page] = time.monotonic() + RULES_SECONDS
        self._reported.discard(page)
        return found

    def _fetch(self, lane: Lane) -> Iterator[Step]:
        pace, tasks, returns = Pace(lane.host, lane.interval), lane.photos, 0
        while True:
            later = yield from self._one_pass(tasks, pace)
            returns = 0 if len(later) < len(tasks) and returns else returns
            times = (download.retry_at for _, tried in later for download in tried)
            soonest = min(filter(None, times), default=None)
            if not soonest or returns == _RETURNS or not (yield from self._come_back(soonest)):
                break
            tasks, returns = [task for task, _ in later], returns + 1
        yield from (self._result(task, tried) for task, tried in later)

    def _one_pass(
        self, tasks: list[PhotoTask], pace: Pace
    ) -> Generator[Step, None, list[tuple[PhotoTask, list[Download]]]]:
        """Gives the tasks that failed for a trouble of the whole host."""
        queue, later = deque(tasks), []
        forbidden: list[tuple[PhotoTask, list[Download]]] = []
        while queue:
            if not self._turn_to_decided(queue):
                yield from self._stand_aside(lambda: self._turn_to_decided(queue))
            task = queue.popleft()
            tried = yield from self._try(task, pace)
            if all(download.failure for download in tried) and any(d.retry_at for d in tried):
                later.append((task, tried))
                continue
            self._last_answer = time.monotonic()
            if tried and (tried[-1].status == 403 or tried[-1].failure in TRANSIENT):
                # Neighbours tend to fail together, and one bad stretch should not condemn a host.
                queue.rotate(random.randrange(min(len(queue), 10_000) + 1))
            if tried and tried[-1].status == 403:
                forbidden.append((task, tried))
                continue
            if forbidden and tried and tried[-1].status:
                yield from self._release(forbidden, len(forbidden) >= _TELLING_403S)
            yield self._result(task, tried)
            del tried  # or each waiting lane would hold its last image
        is_telling = len(forbidden) >= min(_TELLING_403S, max(len(tasks), 2))
        yield from self._release(forbidden, is_telling or bool(later))
        return later

    def _try(self, task: PhotoTask, pace: Pace) -> Steps[list[Download]]:
        objections, origin = [], _origin(task.urls[0]) if task.urls else None
        for page in task.pages:
            is_own = _origin(page) == origin
            # A fetch can last for days, and the rules that it began with do not.
            if self._expires.get(page, 0) < time.monotonic() or (is_own and self._is_unread(page)):
                yield from self._ask(page, pace if is_own else None)
            if is_own:
                objections.append(self._objections[page])
            elif (objection := self._objections[page]) and not objection.no_server:
                detail = f"the shop's rules: {objection.detail}"
                objections.append(FetchError(objection.reason, detail))
            elif objection and page in task.refused_pages:
                objections.append(FetchError(Drop.OPTED_OUT, objection.detail))
            else:  # A shop that is gone has no rules.
                objections.append(None)
        if not objections or None in objections:
            photo = PhotoDownload(task, self._fetcher, pace, self._settings.images)
            return (yield from photo.steps())
        # A refusal is logged for the page and not for the photo, which another shop may show too.
        unread = [found for found in objections if found and found.reason not in REFUSALS]
        return [failed(url, error) for error in unread[:1] for url in task.urls]

    def _is_unread(self, page: str) -> bool:
        found = self._objections[page]
        return found is not None and found.reason not in REFUSALS

    def _result(self, task: PhotoTask, tried: list[Download]) -> Fetched:
        pages = []
        for page in task.pages:
            found = self._objections[page]
            if page not in self._reported and (not found or found.reason in REFUSALS):
                self._reported.add(page)
                reason, detail = (found.reason, found.detail) if found else (None, "")
                pages.append(FetchOutcome(page, reason, detail, is_page=True))
        return Fetched(tried, pages)

    def _release(
        self, forbidden: list[tuple[PhotoTask, list[Download]]], throttled: bool
    ) -> Iterator[Fetched]:
        for task, tried in forbidden:
            yield self._result(task, list(map(_as_throttled, tried)) if throttled else tried)
        forbidden.clear()

    def _turn_to_decided(self, queue: deque[PhotoTask]) -> bool:
        """Bring to the front a task whose shops have all been heard."""
        for _ in range(len(queue)):
            if self._undecided.isdisjoint(queue[0].pages):
                return True
            queue.rotate(-1)
        return False

    def _come_back(self, when: float) -> Generator[Step, None, bool]:
        """Wait until then, unless that would keep an idle worker for longer than `linger`."""

        def is_near() -> bool:
            return when <= max(self._last_answer + self._settings.fetch.linger, time.monotonic())

        yield from self._stand_aside(lambda: is_near() or not self._busy)
        if not is_near():
            return False
        yield when
        return True

    def _stand_aside(self, is_over: Callable[[], bool]) -> Iterator[Step]:
        yield None
        self._busy -= 1
        wait = POLL_SECONDS
        while not is_over():
            yield time.monotonic() + (wait := min(wait * 1.5, 1.0))
        self._busy += 1

    def _counted(self, steps: Iterator[Step]) -> Generator[Step, None, None]:
        yield from steps
        self._busy -= 1


def _origin(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def _as_throttled(download: Download) -> Download:
    return replace(download, failure=Drop.FETCH_THROTTLED) if download.status == 403 else download
