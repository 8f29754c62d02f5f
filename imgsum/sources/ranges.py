"""Byte ranges of Common Crawl's files, at a rate that holds across workers.

Workers share no state, so the rate is split among a fixed number of lanes. Each lane runs on one
worker, and uses one RangeReader at a time.
"""

import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Self, TypeVar

import requests

from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.settings.input import InputSettings
from imgsum.sources import remote
from imgsum.sources.commoncrawl import with_access
from imgsum.storage import files

T = TypeVar("T")
R = TypeVar("R")

_CONNECTIONS = 8
_LANE_RATE = 50  # about what those connections and one core manage
_MOST_LANES = 256
_MOST_SLOWDOWN = 16
_RECOVERY = 0.95


def lane_count(settings: InputSettings) -> int | None:
    """None for a bucket or folder, which every worker may read at full speed."""
    if not remote.is_http(settings.commoncrawl_url):
        return None
    return min(math.ceil(settings.rate / _LANE_RATE), _MOST_LANES)


class _Pace:
    """When a lane's next request may start."""

    def __init__(self, interval: float) -> None:
        self._least = self._interval = interval
        self._next = time.monotonic() + interval  # the lane's last reader may have just asked
        self._turn = threading.Lock()
        self.closed = threading.Event()

    def wait(self) -> None:
        with self._turn:
            while (left := self._next - time.monotonic()) > 0 and not self.closed.wait(left):
                pass
            if self.closed.is_set():
                raise ImgsumError("reading was stopped")
            self._next = time.monotonic() + self._interval
            self._interval = max(self._least, self._interval * _RECOVERY)

    def slow_down(self, pause: float) -> None:
        self._interval = min(2 * self._interval, _MOST_SLOWDOWN * self._least)
        self._next = max(self._next, time.monotonic() + pause)


class RangeReader:
    """Reads byte ranges in several threads, which together keep to one lane's rate."""

    def __init__(self, settings: InputSettings) -> None:
        self._settings = settings
        self._pace = _Pace((lane_count(settings) or 0) / settings.rate)
        self._session = remote.new_session(settings)
        self._threads = ThreadPoolExecutor(_CONNECTIONS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pace.closed.set()
        self._threads.shutdown(cancel_futures=True)
        self._session.close()

    def map(self, read: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Gives the results in order, with several reads under way at once."""
        return self._threads.map(read, items)

    def read(self, path: str, start: int, length: int) -> bytes:
        """Gives fewer than `length` bytes if the file ends sooner."""
        if remote.is_http(path):
            return self._download(path, start, length)[0]
        with _named_errors(path):
            return files.read_range(path, start, length)

    def size(self, path: str) -> int:
        if remote.is_http(path):
            return self._download(path, 0, 1)[1]  # not every server knows HEAD or suffix ranges
        with _named_errors(path):
            if files.is_local(path):
                return os.path.getsize(path)
            if not (matches := [file for file in files.matching(path) if file.path == path]):
                raise FileNotFoundError("no such file")
            return matches[0].size

    def _download(self, url: str, start: int, length: int) -> tuple[bytes, int]:
        """The range, and the size of the file."""
        data, failures = bytearray(), 0
        while True:
            self._pace.wait()
            had = len(data)
            try:
                size = self._request(url, start + had, start + length, data)
            except remote.ERRORS as error:
                failures = 0 if len(data) > had else failures
                wait = remote.retry_wait(url, error, failures, True, self._settings)
                if isinstance(error, remote.BusyError):
                    self._pace.slow_down(wait)
                else:
                    self._pace.closed.wait(wait)
                failures += 1
            else:
                return bytes(data), size

    def _request(self, url: str, start: int, end: int, into: bytearray) -> int:
        headers = {"Range": f"bytes={start}-{end - 1}"}
        signed, timeout = with_access(url, self._settings), self._settings.timeout
        with self._session.get(signed, headers=headers, stream=True, timeout=timeout) as response:
            remote.raise_if_busy(url, response, self._settings)
            if response.status_code == 416:
                return 0
            size = _file_size(url, response, start)
            left = min(end, size) - start
            while left > 0:
                if not (piece := response.raw.read1(min(left, 1 << 20), decode_content=False)):
                    raise ConnectionError("the body ended early")
                into += piece
                left -= len(piece)
            response.raw.read(1)  # at the body's end, this frees the connection for reuse
            return size


def _file_size(url: str, response: requests.Response, start: int) -> int:
    if response.status_code not in (200, 206):
        raise ImgsumError(f"cannot read {url}: HTTP {response.status_code}")
    span, _, size = response.headers.get("Content-Range", "").partition("/")
    if not (span.startswith(f"bytes {start}-") and size.isdecimal()):
        raise ImgsumError(f"cannot read {url}: --index needs a server that answers range requests")
    return int(size)


@contextmanager
def _named_errors(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ImgsumError(f"cannot read {path}: {error.strerror or error}") from error
