"""Sends one HTTP request, and reads its reply within a deadline and a size limit.

This does not use aiohttp, with which benchmarks/fetch.py took 50% more CPU time even after tuning:
4.7 s against 3.1 s for 10,000 photos (aiohttp 3.14, Python 3.11). uvloop did not close the gap.
"""

import asyncio
import ssl
import time
from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import dataclass, field

from imgsum.extract.images.image_formats import format_of
from imgsum.fetch.clock import deadline_clock
from imgsum.fetch.connections import Connection, Connections
from imgsum.fetch.resolver import Resolver
from imgsum.fetch.response import Headers, Response, plain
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
    """Returns the opt-out that a reply's headers state, if any."""
    formats: Container[str] | None = None
    """A body in any other format is abandoned after its first bytes."""


@dataclass(slots=True)
class Reply:
    """Filled in as it arrives, so that the status and headers are known even if the body fails."""

    sent_at: float = 0.0
    status: int | None = None
    headers: Headers = field(default_factory=list)
    body: bytes = b""

    def header(self, name: str) -> str | None:
        return next((value for found, value in self.headers if found == name), None)


class Client:
    def __init__(self, resolver: Resolver, agent: str) -> None:
        self._connections = Connections(resolver)
        self._agent = agent

    def close(self) -> None:
        self._connections.close()

    async def exchange(
        self, target: Target, request: Request, deadline: float, reply: Reply
    ) -> None:
        """Sends one request and fills in `reply`, with a body only if its status is 200. Raises
        FetchError if the connection fails, or the reply breaks a limit of the request."""
        try:
            if connection := self._connections.reuse(target.origin):
                try:
                    return await self._exchange_on(connection, target, request, deadline, reply)
                except (ConnectionError, ssl.SSLError):
                    # With no status, the host had closed the idle connection: open a new one.
                    if reply.status is not None:
                        raise
            connection = await self._connections.open(target.origin, deadline)
            await self._exchange_on(connection, target, request, deadline, reply)
        except _ERRORS as error:
            raise _failure(error) from error

    async def _exchange_on(
        self,
        connection: Connection,
        target: Target,
        request: Request,
        deadline: float,
        reply: Reply,
    ) -> None:
        response = Response(connection)
        try:
            async with asyncio.timeout_at(deadline):
                await connection.send(
                    f"GET {target.path} HTTP/1.1\r\nHost: {target.origin.authority}\r\n"
                    f"User-Agent: {self._agent}\r\nAccept: {plain(request.accept)}\r\n"
                    "Accept-Encoding: gzip\r\n\r\n".encode()
                )
                reply.sent_at = time.monotonic()
                reply.status, reply.headers = await response.read_head()
                if reply.status == 200:
                    _check_opt_out(reply.headers, request)
                    body = _decoded(await _read_body(response, request), reply.headers, request)
                    _check_format(body, request)
                    reply.body = body
                    return
            await _drain(response, deadline)
        except FetchError as error:
            if error.reason in (Drop.OPTED_OUT, Drop.NOT_JPEG):
                await _drain(response, deadline)
            raise
        finally:
            if response.leaves_connection_usable:
                self._connections.keep(connection)
            else:
                connection.close()


def _check_opt_out(headers: Headers, request: Request) -> None:
    if request.opted_out and (refusal := request.opted_out(headers)):
        raise FetchError(Drop.OPTED_OUT, refusal)


def _check_format(start: bytes, request: Request) -> None:
    if request.formats is not None and (name := format_of(start)) not in request.formats:
        raise FetchError(Drop.NOT_JPEG, name)


async def _read_body(response: Response, request: Request) -> bytes:
    """Stops once it has more than `max_bytes`, or the first bytes show an unwanted format."""
    if (response.length or 0) > request.max_bytes and not request.clip:
        raise FetchError(Drop.FETCH_TOO_LARGE, f"{response.length} bytes")
    pieces, size = [], 0
    while size <= request.max_bytes and (piece := await response.read()):
        pieces.append(piece)
        size += len(piece)
        if size - len(piece) < _SNIFFED_BYTES <= size and bodies.is_image(b"".join(pieces)):
            _check_format(b"".join(pieces), request)
    return b"".join(pieces)


def _decoded(data: bytes, headers: Headers, request: Request) -> bytes:
    """Decompresses a body. `max_bytes` holds both before and after that."""
    body = bodies.Body(data)
    if len(data) <= request.max_bytes or request.clip:
        body = bodies.decompress(data, bodies.is_encoded(headers), request.max_bytes)
    if max(len(data), len(body.data)) > request.max_bytes:
        if not request.clip:
            raise FetchError(Drop.FETCH_TOO_LARGE, f"over {request.max_bytes} bytes")
    elif not body.whole:
        raise FetchError(Drop.FETCH_CONNECTION, "the compressed body ended early")
    return body.data[: request.max_bytes]


async def _drain(response: Response, deadline: float) -> None:
    """Reads past a short, unwanted body, which is cheaper for both sides than a new connection."""
    if not response.will_close:
        with suppress(FetchError, *_ERRORS):
            async with asyncio.timeout_at(min(deadline, deadline_clock() + _DRAIN_SECONDS)):
                await _read_body(response, Request("", _DRAINED_BYTES))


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
