"""One HTTP request and its reply."""

import http.client
import re
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from imgsum.archives import bodies
from imgsum.archives.records import MAX_HEAD, header_fields, stated_length
from imgsum.archives.responses import STATUS_LINE
from imgsum.fetch.connections import Connection, Connections
from imgsum.fetch.targets import FetchError, Target
from imgsum.filters.opt_out import AGENT
from imgsum.schemas.drops import Drop
from imgsum.schemas.version import VERSION

Headers = list[tuple[str, str]]

_READ = 256 << 10
_DRAINED_BYTES = 64 << 10
_DRAIN_SECONDS = 1.0
_CONTROLS = re.compile(r"[\0-\x1f\x7f-\x9f]")
_ERRORS = (OSError, http.client.HTTPException, ValueError, OverflowError)


def user_agent(purpose: str, contact: str) -> str:
    about = "; ".join(filter(None, [purpose, contact]))
    return f"{AGENT}/{VERSION} ({about})"


@dataclass(frozen=True, slots=True)
class Request:
    accept: str
    max_bytes: int
    clip: bool = False
    """Past `max_bytes`, keep the body's start instead of failing."""
    opted_out: Callable[[Headers], str | None] | None = None


@dataclass(slots=True)
class Reply:
    """Filled in as it arrives, so that a failure leaves what was learned."""

    sent_at: float = 0.0
    status: int | None = None
    headers: Headers = field(default_factory=list)
    body: bytes = b""

    def header(self, name: str) -> str | None:
        return next((value for found, value in self.headers if found == name), None)


class _Response(http.client.HTTPResponse):
    """http.client frames the body. Its own reading of the head is slow, takes 103 Early Hints for
    the reply, and loses every header after a malformed one, opt-outs included."""

    def read_head(self) -> tuple[int, Headers]:
        status = 0
        while status < 200:
            head = self.fp.readline(MAX_HEAD)
            if not (line := STATUS_LINE.match(head)):
                raise ConnectionError(f"{head[:40]!r} is not HTTP" if head else "the host hung up")
            status = int(line[1])
            while not head.endswith((b"\n\r\n", b"\n\n")):
                if not (more := self.fp.readline(MAX_HEAD - len(head))):
                    raise ConnectionError("the headers are cut short or too long")
                head += more
        headers = [(_plain(name), _plain(value)) for name, value in header_fields(head)]
        fields = dict(headers)
        empty = status in (204, 304)
        self.chunked = not empty and "chunked" in fields.get("transfer-encoding", "").lower()
        self.chunk_left = None
        self.length = 0 if empty else None if self.chunked else stated_length(fields)
        self.will_close = (
            not head.startswith(b"HTTP/1.1")
            or "close" in fields.get("connection", "").lower()
            or (self.length is None and not self.chunked)
        )
        return status, headers


class Client:
    def __init__(self, connections: Connections, agent: str) -> None:
        self._connections = connections
        self._agent = agent

    def exchange(self, target: Target, request: Request, deadline: float, reply: Reply) -> None:
        """Only a reply with status 200 gets a body."""
        try:
            if connection := self._connections.reuse(target.origin):
                try:
                    return self._converse(connection, target, request, deadline, reply)
                except (ConnectionError, ssl.SSLError):
                    if reply.status is not None:  # else the host had closed it while it was idle
                        raise
            connection = self._connections.open(target.origin, deadline)
            return self._converse(connection, target, request, deadline, reply)
        except _ERRORS as error:
            raise _failure(error) from error

    def _converse(
        self, connection: Connection, target: Target, request: Request, until: float, reply: Reply
    ) -> None:
        reusable = False
        connection.deadline = until
        response = _Response(connection, method="GET")  # type: ignore[arg-type]
        try:
            connection.send(
                f"GET {target.path} HTTP/1.1\r\nHost: {target.origin.authority}\r\n"
                f"User-Agent: {self._agent}\r\nAccept: {_plain(request.accept)}\r\n"
                "Accept-Encoding: gzip\r\n\r\n".encode()
            )
            reply.sent_at = time.monotonic()
            reply.status, reply.headers = response.read_head()
            refusal = reply.status == 200 and request.opted_out and request.opted_out(reply.headers)
            if reply.status == 200 and not refusal:
                data = _read_body(response, request)
                reusable = len(data) <= request.max_bytes
                reply.body = _decoded(data, reply.headers, request)
            else:
                reusable = _drained(response, connection)
            if refusal:
                raise FetchError(Drop.OPTED_OUT, refusal)
        finally:
            if reusable and not response.will_close:
                self._connections.keep(connection)
            else:
                connection.sock.close()


def _plain(text: str) -> str:
    return text if text.isprintable() else _CONTROLS.sub(" ", text)


def _read_body(response: http.client.HTTPResponse, request: Request) -> bytes:
    """Stops soon after the cap."""
    if (response.length or 0) > request.max_bytes and not request.clip:
        raise FetchError(Drop.FETCH_TOO_LARGE, f"{response.length} bytes")
    chunks, size = [], 0
    while size <= request.max_bytes and (chunk := response.read1(_READ)):
        chunks.append(chunk)
        size += len(chunk)
    if size <= request.max_bytes and response.length:
        raise FetchError(Drop.FETCH_CONNECTION, f"the body ended {response.length} bytes early")
    return b"".join(chunks)


def _decoded(data: bytes, headers: Headers, request: Request) -> bytes:
    body = bodies.Body(data)
    if len(data) <= request.max_bytes or request.clip:
        body = bodies.decompress(data, bodies.is_encoded(headers), request.max_bytes)
    if max(len(data), len(body.data)) > request.max_bytes:
        if not request.clip:
            raise FetchError(Drop.FETCH_TOO_LARGE, f"over {request.max_bytes} bytes")
    elif not body.whole:
        raise FetchError(Drop.FETCH_CONNECTION, "the compressed body ended early")
    return body.data[: request.max_bytes]


def _drained(response: http.client.HTTPResponse, connection: Connection) -> bool:
    """Read past a short, unwanted body, which is cheaper for both sides than a new connection."""
    if response.will_close or (response.length or 0) > _DRAINED_BYTES:
        return False
    connection.deadline = min(connection.deadline, time.monotonic() + _DRAIN_SECONDS)
    with suppress(FetchError, *_ERRORS):
        return len(_read_body(response, Request("", _DRAINED_BYTES))) <= _DRAINED_BYTES
    return False


def _failure(error: Exception) -> FetchError:
    if isinstance(error, TimeoutError):
        return FetchError(Drop.FETCH_TIMEOUT, "the deadline passed")
    if isinstance(error, ssl.SSLCertVerificationError):
        return FetchError(Drop.FETCH_TLS, str(error.verify_message))
    if isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError):
        return FetchError(Drop.FETCH_TLS, str(error.reason))
    return FetchError(
        Drop.FETCH_CONNECTION, str(error) if isinstance(error, OSError) else ascii(error)
    )
