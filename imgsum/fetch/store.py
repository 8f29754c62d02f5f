"""The folder fetched/: WARC files of downloads, each with a log."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import chain, islice
from uuid import uuid4

import pyarrow as pa

from imgsum.fetch.lanes import fetch_lanes
from imgsum.fetch.log import has_expired, stamped
from imgsum.fetch.politeness import host_limits
from imgsum.fetch.warc_writer import write_download, write_header
from imgsum.filters.urls import url_key
from imgsum.schemas.errors import UsageError
from imgsum.schemas.fetch import Fetched, FetchOutcome, FetchRequest, Lane, PhotoTask
from imgsum.schemas.ids import digest
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.fetch import FetchSettings
from imgsum.storage import files
from imgsum.storage.tables import TableWriter, read_table, write_table

FETCHED = "fetched"
WARC = ".warc.gz"
LOG = ".log.parquet"

_COMMIT_SECONDS = 30


def fetch_into(
    root: str,
    name: str,
    requests: Iterable[FetchRequest],
    settings: Settings,
    check: Callable[[], None] = lambda: None,
) -> None:
    """Downloads one worker's requests. A second call with the same `name`, as from a retried
    bundle, goes on where the first stopped. `check` is called often, and may raise to stop."""
    series = files.join(root, FETCHED, f"{digest(name)[:8]}-")
    logs = [path for path in files.starting_with(series) if path.endswith(LOG)]
    tried = {row.url for log in logs for row in read_table(log, FetchOutcome) if not row.is_page}
    wanted = []
    with TableWriter(f"{_new_name(series)}-0{LOG}", FetchOutcome) as unrequested:
        for request in requests:
            if request.urls and request.urls[0] in tried:
                continue
            if request.failure:
                outcome = FetchOutcome(request.urls[0], request.failure, request.detail)
                unrequested.add(stamped(outcome, settings))
            else:
                wanted.append(request)
    results = fetch_lanes(lanes_of(wanted, settings.fetch), settings)
    # Files are flushed or uploaded on another thread, so that the downloads go on meanwhile.
    with closing(results), ThreadPoolExecutor(1) as committer:
        committed = committer.submit(lambda: None)
        for first in results:
            check()
            if committed.done():
                committed.result()
            if first.downloads or first.pages:
                more = islice(_for_a_while(results, check), settings.fetch.commit_every - 1)
                commit = _write(_new_name(series), chain([first], more), settings)
                earlier, committed = committed, committer.submit(commit)
                earlier.result()
        committed.result()


def lanes_of(requests: Iterable[FetchRequest], settings: FetchSettings) -> list[Lane]:
    """Sorts requests into lanes. Each photo gets one task, with all the pages that need it."""
    lanes: dict[tuple[str, int, str], list[PhotoTask]] = defaultdict(list)
    tasks: dict[str, PhotoTask] = {}
    for request in requests:
        key = url_key(request.urls[0]) if request.urls else f"page {request.page_url}"
        if (task := tasks.get(key)) is None:
            task = tasks[key] = PhotoTask(list(request.urls), [], request.sha256)
            lanes[request.host, request.lane, request.server].append(task)
        elif request.urls[1:] > task.urls[1:]:  # the same choice in any order of requests
            task.urls[:] = request.urls
        if request.page_url:
            task.pages.append(request.page_url)
            task.refused_pages.extend([request.page_url] if request.was_refused else [])
    return [
        Lane(host, photos, host_limits(host, settings).interval, server)
        for (host, _, server), photos in sorted(lanes.items())
    ]


def fetched_files(root: str) -> dict[str, int]:
    """The size of each WARC file and log, by name."""
    folder = files.join(root, FETCHED, "")
    return {path.removeprefix(folder): size for path, size in sorted(files.walk(folder))}


def logged_photos(root: str) -> int:
    """The number of photos tried. It needs only a listing, since a log's name holds its count."""
    logs = files.listing(files.join(root, FETCHED), suffix=LOG)
    counts = (log.removesuffix(LOG).rpartition("-")[2] for log in logs)
    return sum(int(count) for count in counts if count.isdecimal())


def logs_beside(inputs: Iterable[str]) -> dict[str, int]:
    """The size of each log, by path, in the fetched/ folders that these input files are from."""
    ours = (path for path in inputs if is_ours(files.name_of(path)))
    listable = (path for path in ours if files.scheme_of(path) not in ("http", "https"))
    folders = {path.removesuffix(files.name_of(path)) for path in listable}
    found = (file for folder in folders for file in files.walk(folder))
    return {path: size for path, size in sorted(found) if path.endswith(LOG)}


def read_log(log: str) -> list[FetchOutcome] | None:
    """A log's rows, or None if the file is damaged."""
    try:
        return list(read_table(log, FetchOutcome))
    except UsageError:  # written by a newer release
        raise
    except (pa.ArrowException, OSError, ValueError):
        files.read(log)  # raises if the fault is the storage's, and not the file's
        return None


def verdicts_in(log: str) -> list[FetchOutcome]:
    """The verdicts of sites' rules in another build's log. Only that build may repair the log."""
    if (rows := read_log(log)) is None:
        raise UsageError(f"{log} is damaged: run the build that made it again to mend it")
    return [row for row in rows if row.is_page]


def expired_logs(root: str, now: float) -> int:
    """The number of logs whose sites' rules have expired. Only the first row is read, since a
    log's rows are written together."""
    count = 0
    for log in files.listing(files.join(root, FETCHED), suffix=LOG):
        with suppress(pa.ArrowException, OSError, ValueError):  # `repair` removes a damaged log
            count += any(has_expired(row, now) for row in islice(read_table(log, FetchOutcome), 1))
    return count


def is_of_format_1(root: str) -> bool:
    """Whether every log is of format 1, whose rows have no times."""
    logs = files.listing(files.join(root, FETCHED), suffix=LOG)
    return not any(row.time for log in logs for row in islice(read_table(log, FetchOutcome), 1))


def is_ours(name: str) -> bool:
    """Whether a file's name is one that `fetch_into` gives."""
    return re.match(r"[0-9a-f]{8}-[0-9a-f]{12}[.-]", name) is not None


def warc_of(log: str) -> str:
    return log.rpartition("-")[0] + WARC


def _for_a_while(results: Iterator[Fetched], check: Callable[[], None]) -> Iterator[Fetched]:
    """Passes results on until a commit is due. At a polite rate it takes minutes to fill a file,
    and a kill would lose them all."""
    due = time.monotonic() + _COMMIT_SECONDS
    for result in results:
        check()
        if result.downloads or result.pages:
            yield result
        if time.monotonic() > due:
            return


def _write(name: str, results: Iterable[Fetched], settings: Settings) -> Callable[[], None]:
    """Writes a WARC file under a temporary name. Returns a function that commits it."""
    rows: list[FetchOutcome] = []
    photos = 0
    with ExitStack() as stack:
        file = stack.enter_context(files.create(name + WARC))
        write_header(file)
        for result in results:
            photos += bool(result.downloads)
            rows += result.pages
            for download in result.downloads:
                if download.failure is None:
                    write_download(download, file)
                rows.append(FetchOutcome(download.url, download.failure, download.detail))
        written = stack.pop_all()

    def commit() -> None:
        """The log is written last, so that after a kill it never claims an image that is lost."""
        written.close()
        if all(row.failure or row.is_page for row in rows):
            files.remove(name + WARC)
        write_table(f"{name}-{photos}{LOG}", FetchOutcome, (stamped(row, settings) for row in rows))

    return commit


def _new_name(series: str) -> str:
    return series + uuid4().hex[:12]
