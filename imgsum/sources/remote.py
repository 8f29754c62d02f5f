"""A file behind an http(s) URL, which outlasts broken connections and busy servers."""

import io
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from email.utils import mktime_tz, parsedate_tz
from typing import IO, Any, TypeVar

import requests
import urllib3

from imgsum.schemas.credentials import hide_in_log, recorded_url
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.settings.input import COMMON_CRAWL_URL, InputSettings
from imgsum.schemas.version import VERSION
from imgsum.sources.commoncrawl import base_of, with_access
from imgsum.storage import files

T = TypeVar("T")
ERRORS = (OSError, urllib3.exceptions.HTTPError)

_BUSY = frozenset({408, 429, 500, 502, 503, 504})
_MOST_DOUBLINGS = 6
_LONGEST_RETRY_AFTER = 600.0
_RETRIES_BEFORE_WORK = 5
_NOTICEABLE_WAIT = 30.0
_START_BYTES = 512

_log = logging.getLogger(__name__)


def is_http(path: str) -> bool:
    return path[:8].lower().startswith(("http://", "https://"))


@contextmanager
def open_input(path: str, settings: InputSettings) -> Iterator[IO[bytes]]:
    """The file's own bytes. A failure to get them is an ImgsumError that names the file."""
    try:
        if is_http(path):
            file: IO[bytes] = io.BufferedReader(HttpFile(path, settings), 64 << 10)
        else:
            file = files.open_read(path)
        with file:
            yield file
    except OSError as error:
        raise ImgsumError(f"cannot read {path}: {error.strerror or error}") from error


def retry_after(value: str | None) -> float:
    """The seconds that a Retry-After header asks for, or 0."""
    value = (value or "").strip()
    if value.isascii() and value.isdigit():
        return float(value)
    try:
        date = parsedate_tz(value)
        return max(0.0, mktime_tz(date) - time.time()) if date else 0.0
    except (ValueError, OverflowError):
        return 0.0


class BusyError(OSError):
    def __init__(self, status: int, wait: float) -> None:
        super().__init__(f"HTTP {status}")
        self.wait = min(wait, _LONGEST_RETRY_AFTER)


class ThrottledError(ImgsumError):
    """Common Crawl kept asking for fewer requests."""


def new_session(settings: InputSettings) -> requests.Session:
    # urllib3 logs each request's query, and each URL that it is redirected to.
    for name in ("connection", "connectionpool", "poolmanager", "response", "util.retry"):
        logging.getLogger(f"urllib3.{name}").addFilter(hide_in_log)
    session = requests.Session()
    contact = f" ({settings.contact})" if settings.contact else ""
    session.headers["User-Agent"] = f"imgsum/{VERSION}{contact}"
    session.headers["Accept-Encoding"] = "identity"
    return session


def raise_if_busy(url: str, response: requests.Response, settings: InputSettings) -> None:
    """Common Crawl asks for fewer requests with 403, which from anyone else is a refusal."""
    status = response.status_code
    if status in _BUSY or (status == 403 and _is_common_crawl(url, settings)):
        raise BusyError(status, retry_after(response.headers.get("Retry-After")))


def retry_wait(
    url: str, error: Exception, failures: int, answered: bool, settings: InputSettings
) -> float:
    """The seconds to wait before trying again. `failures` counts the errors before this one.

    When the retries are used up it raises, and leaves `error` out of the traceback, since an HTTP
    client's errors quote the whole URL with its credentials.
    """
    if isinstance(error, requests.exceptions.InvalidURL):
        raise UsageError(f"{url} is not a valid URL") from None
    busy = isinstance(error, BusyError)
    throttled = busy and _is_common_crawl(url, settings)
    # A host that has never answered is more likely misspelt than busy.
    if failures >= settings.retries // (1 if answered or busy else 2):
        if throttled:
            advice = "Common Crawl wants fewer requests, and the same command goes on later"
            raise ThrottledError(f"cannot read {url}: {error}: {advice}") from None
        raise ImgsumError(f"cannot read {url}: {innermost_cause(error)}") from None
    wait: float = settings.backoff * 2 ** min(failures, _MOST_DOUBLINGS)
    wait = max(wait, error.wait if isinstance(error, BusyError) else 0)
    if throttled and wait >= _NOTICEABLE_WAIT:
        _log.warning("Common Crawl asks for fewer requests (%s): waiting %.0f s", error, wait)
    return wait


def before_work(look: Callable[[InputSettings], T], settings: InputSettings) -> T:
    """Calls `look` with few retries, so that a user soon hears of a host that is down."""
    retries = min(settings.retries, _RETRIES_BEFORE_WORK)
    try:
        return look(settings.model_copy(update={"retries": retries}))
    except ThrottledError:
        if retries == settings.retries:
            raise
    return look(settings)


def _is_common_crawl(url: str, settings: InputSettings) -> bool:
    bases = (base_of(settings), COMMON_CRAWL_URL)
    return url.startswith(tuple(f"{base}/" for base in bases))


class HttpFile(io.RawIOBase):
    """Streams on one connection, and asks for a range after a break or a seek."""

    def __init__(self, url: str, settings: InputSettings) -> None:
        self._url, self._signed = recorded_url(url), with_access(url, settings)
        self._settings = settings
        self._session = new_session(settings)
        self._response: requests.Response | None = None
        self._position = 0
        self.size: int | None = None
        self.stamp: str | None = None
        """The ETag or the like. It and `size` are known once something has been read."""
        self.start = b""
        """The first bytes, once they have been read."""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:
            if self.size is None:
                raise ImgsumError(f"cannot read {self._url}: its server does not tell its size")
            offset += self.size
        elif whence == io.SEEK_CUR:
            offset += self._position
        if offset != self._position:
            self._hang_up()
            self._position = max(0, offset)
        return self._position

    def readinto(self, buffer: Any) -> int:
        failures = 0
        while True:
            try:
                data = self._read(len(buffer))
            except ERRORS as error:
                self._hang_up()
                answered = self.stamp is not None
                time.sleep(retry_wait(self._url, error, failures, answered, self._settings))
                failures += 1
            else:
                buffer[: len(data)] = data
                self._position += len(data)
                return len(data)

    def close(self) -> None:
        self._hang_up()
        self._session.close()
        super().close()

    def _read(self, count: int) -> bytes:
        if self.size is not None and self._position >= self.size:
            return b""
        response = self._response or self._connect()
        data: bytes = response.raw.read1(count, decode_content=False)
        if not data and self.size is not None and self._position < self.size:
            raise ConnectionError("the body ended early")
        if not self._position:
            if (short := min(count, _START_BYTES) - len(data)) > 0:
                data += response.raw.read(short, decode_content=False)
            self.start = data[:_START_BYTES]
        return data

    def _connect(self) -> requests.Response:
        headers = {"Range": f"bytes={self._position}-"} if self._position else {}
        response = self._response = self._session.get(
            self._signed, headers=headers, stream=True, timeout=self._settings.timeout
        )
        raise_if_busy(self._url, response, self._settings)
        status = response.status_code
        if status not in (200, 206):
            kind = UsageError if status in (404, 410) and self.stamp is None else ImgsumError
            raise kind(f"cannot read {self._url}: HTTP {status}")
        self._note_identity(response)
        unwanted = self._position if status == 200 else 0  # the server ignored the range
        while unwanted:
            if not (data := response.raw.read(min(unwanted, 1 << 20), decode_content=False)):
                raise ConnectionError("the body ended early")
            unwanted -= len(data)
        return response

    def _note_identity(self, response: requests.Response) -> None:
        headers = response.headers
        name = "Content-Range" if response.status_code == 206 else "Content-Length"
        total = headers.get(name, "").rpartition("/")[2]
        stamp = headers.get("ETag") or headers.get("Last-Modified") or total
        if self.stamp not in (None, stamp):
            raise ImgsumError(
                f"{self._url} changed while it was being read: the same command reads the new file"
            )
        self.stamp = stamp
        if total.isdecimal():
            self.size = int(total)

    def _hang_up(self) -> None:
        if self._response is not None:
            self._response.close()
            self._response = None


def innermost_cause(error: BaseException) -> str:
    """The innermost error, without the wrappers that repeat it."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(error) or type(error).__name__
