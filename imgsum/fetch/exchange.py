"""One HTTP request and its reply."""

import ssl
import time
from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import dataclass, field

from imgsum.extract.images.image_formats import format_of
from imgsum.fetch.connections import Connection, Connections
from imgsum.fetch.response import Headers, Response, plain
from imgsum.fetch.steps import Steps
from imgsum.fetch.targets import FetchError, Target
from imgsum.filters.opt_out import AGENT
from imgsum.schemas.drops import Drop
from imgsum.schemas.version import VERSION
from imgsum.sources import bodies

_SNIFFED_BYTES = 1024
_DRAINED_BYTES = 64 << 10
_DRAIN_SECONDS = 1.0
_ERRORS = (OSError, ValueError, OverflowError)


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
    formats: Container[str] | None = None
    """A body in any other format is abandoned after its first bytes."""


@dataclass(slots=True)
class Reply:
    """Filled in as it arrives, so that a failure leaves what was learned."""

    sent_at: float = 0.0
    status: int | None = None
    headers: Headers = field(default_factory=list)
    body: bytes = b""

    def header(self, name: str) -> str | None:
        return next((value for found, value in self.headers if found == name), None)


class Client:
    def __init__(self, connections: Connections, agent: str) -> None:
        self._connections = connections
        self._agent = agent

    def exchange(
        self, target: Target, request: Request, deadline: float, reply: Reply
    ) -> Steps[None]:
        """Only a reply with status 200 gets a body."""
        try:
            if connection := self._connections.reuse(target.origin):
                try:
                    connection.deadline = deadline
                    return (yield from self._converse(connection, target, request, reply))
                except (ConnectionError, ssl.SSLError):
                    if reply.status is not None:  # else the host had closed it while it was idle
                        raise
            connection = yield from self._connections.open(target.origin, deadline)
            return (yield from self._converse(connection, target, request, reply))
        except _ERRORS as error:
            raise _failure(error) from error

    def _converse(
        self, connection: Connection, target: Target, request: Request, reply: Reply
    ) -> Steps[None]:
        response = Response(connection)
        try:
            yield from connection.send(
                f"GET {target.path} HTTP/1.1\r\nHost: {target.origin.authority}\r\n"
                f"User-Agent: {self._agent}\r\nAccept: {plain(request.accept)}\r\n"
                "Accept-Encoding: gzip\r\n\r\n".encode()
            )
            reply.sent_at = time.monotonic()
            reply.status, reply.headers = yield from response.read_head()
            if reply.status != 200:
                return (yield from _drain(response, connection))
            _check_opt_out(reply.headers, request)
            body = _decoded((yield from _read_body(response, request)), reply.headers, request)
            _check_format(body, request)
            reply.body = body
        except FetchError as error:
            if error.reason in (Drop.OPTED_OUT, Drop.NOT_JPEG):
                yield from _drain(response, connection)
            raise
        finally:
            if response.leaves_connection_usable:
                self._connections.keep(connection)
            else:
                connection.sock.close()


def _check_opt_out(headers: Headers, request: Request) -> None:
    if request.opted_out and (refusal := request.opted_out(headers)):
        raise FetchError(Drop.OPTED_OUT, refusal)


def _check_format(start: bytes, request: Request) -> None:
    if request.formats is not None and (name := format_of(start)) not in request.formats:
        raise FetchError(Drop.NOT_JPEG, name)


def _read_body(response: Response, request: Request) -> Steps[bytes]:
    """Stops soon after the cap."""
    if (response.length or 0) > request.max_bytes and not request.clip:
        raise FetchError(Drop.FETCH_TOO_LARGE, f"{response.length} bytes")
    pieces, size = [], 0
    while size <= request.max_bytes and (piece := (yield from response.read())):
        pieces.append(piece)
        size += len(piece)
        if size - len(piece) < _SNIFFED_BYTES <= size and bodies.is_image(b"".join(pieces)):
            _check_format(b"".join(pieces), request)
    return b"".join(pieces)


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


def _drain(response: Response, connection: Connection) -> Steps[None]:
    """Read past a short, unwanted body, which is cheaper for both sides than a new connection."""
    if not response.will_close:
        connection.deadline = min(connection.deadline, time.monotonic() + _DRAIN_SECONDS)
        with suppress(FetchError, *_ERRORS):
            yield from _read_body(response, Request("", _DRAINED_BYTES))


def _failure(error: Exception) -> FetchError:
    if isinstance(error, TimeoutError):
        return FetchError(Drop.FETCH_TIMEOUT, "the deadline passed")
    if isinstance(error, ssl.SSLCertVerificationError):
        return FetchError(Drop.FETCH_TLS, str(error.verify_message))
    if isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError):
        return FetchError(Drop.FETCH_TLS, str(error.reason))
    detail = str(error) if isinstance(error, OSError) else ascii(error)
    no_server = isinstance(error, ConnectionRefusedError)
    return FetchError(Drop.FETCH_CONNECTION, detail, no_server=no_server)
