"""Opens TCP and TLS connections to permitted addresses, and keeps idle ones for reuse.

These are non-blocking sockets and not asyncio's streams, because asyncio gives each TLS connection
a 256 KB buffer, and a worker keeps up to 4,096 connections open. They need a SelectorEventLoop,
which is not the default loop on Windows.
"""

import asyncio
import os
import socket
import ssl
import time
from contextlib import suppress
from functools import cached_property

import certifi

from imgsum.fetch.clock import deadline_clock
from imgsum.fetch.resolver import Resolver
from imgsum.fetch.targets import Origin

_IDLE_SECONDS = 30
_IDLE_SECONDS_WHEN_FULL = 5
_MOST_IDLE = 4096
_MOST_OPEN_ON_WINDOWS = 512
_READ = 96 << 10  # malloc would make a system call for each buffer of 128 KB or more
_NOT_READY = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


def most_in_flight(threads: int) -> int:
    return min(threads, _most_open_files() // 2)


def _most_open_files() -> int:
    return os.sysconf("SC_OPEN_MAX") if hasattr(os, "sysconf") else _MOST_OPEN_ON_WINDOWS


class Connection:
    """Its methods wait without limit: call them under `asyncio.timeout`."""

    def __init__(self, origin: Origin, sock: socket.socket) -> None:
        self.origin = origin
        self.sock = sock
        self._loop = asyncio.get_running_loop()
        self._received: asyncio.Future[bytes] | None = None
        """Set while the loop watches the socket for `receive`."""
        self._broken: OSError | None = None

    def close(self) -> None:
        self._stop_watching()
        self.sock.close()

    async def start_tls(self, context: ssl.SSLContext) -> None:
        name = self.origin.host.rstrip(".")
        self.sock = sock = context.wrap_socket(
            self.sock, server_hostname=name, do_handshake_on_connect=False
        )
        while True:
            try:
                return sock.do_handshake()
            except _NOT_READY as error:
                await self._until_ready(to_write=isinstance(error, ssl.SSLWantWriteError))

    async def send(self, data: bytes) -> None:
        while data:
            try:
                data = data[self.sock.send(data) :]
            except _NOT_READY as error:
                await self._until_ready(to_write=not isinstance(error, ssl.SSLWantReadError))

    async def receive(self) -> bytes:
        """Returns no bytes once the host has hung up."""
        if self._broken:
            raise self._broken
        # The socket stays watched between calls, which saves two system calls for each.
        if self._received is None:
            self._loop.add_reader(self.sock.fileno(), self._on_readable)
        self._received = self._loop.create_future()
        return await self._received

    def _on_readable(self) -> None:
        if self._received is None or self._received.done():  # nobody is waiting for data
            self._stop_watching()
            return
        try:
            data = self.sock.recv(_READ)
            self._received.set_result(self._with_more_records(data) if self.origin.secure else data)
        except _NOT_READY:
            pass
        except OSError as error:
            self._received.set_exception(error)

    def _stop_watching(self) -> None:
        if self._received is not None:
            self._loop.remove_reader(self.sock.fileno())
            self._received = None

    def _with_more_records(self, data: bytes) -> bytes:
        """A TLS socket returns one record of 16 KB at a time, so read the others that are there."""
        try:
            while 0 < len(data) < _READ and (more := self.sock.recv(_READ)):
                data += more
        except _NOT_READY:
            pass
        except OSError as error:  # raised by the next `receive`, since `data` may be all we need
            self._broken = error
        return data

    async def _until_ready(self, to_write: bool) -> None:
        self._stop_watching()
        loop, ready = self._loop, asyncio.Event()
        (loop.add_writer if to_write else loop.add_reader)(self.sock.fileno(), ready.set)
        try:
            await ready.wait()
        finally:
            (loop.remove_writer if to_write else loop.remove_reader)(self.sock.fileno())


class Connections:
    """A connection pool. It connects directly, whatever proxy the environment names."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._idle: dict[Origin, list[Connection]] = {}
        self._idle_since: dict[Connection, float] = {}  # oldest first
        self._most_idle = min(_MOST_IDLE, _most_open_files() // 3)

    def reuse(self, origin: Origin) -> Connection | None:
        self._close_idle(_IDLE_SECONDS)
        return self._take(self._idle[origin][-1]) if origin in self._idle else None

    def keep(self, connection: Connection) -> None:
        if len(self._idle_since) >= self._most_idle:
            self._close_idle(_IDLE_SECONDS_WHEN_FULL)
        # Hosts take turns, so the oldest connection is the next to be needed. Close the newest.
        if len(self._idle_since) >= self._most_idle:
            connection.close()
        else:
            self._idle.setdefault(connection.origin, []).append(connection)
            self._idle_since[connection] = time.monotonic()

    def close(self) -> None:
        self._most_idle = 0
        self._close_idle(0)

    async def open(self, origin: Origin, deadline: float) -> Connection:
        """Connects to an address that was checked, and never to the name, which could resolve to a
        private address the second time."""
        addresses = await self._resolver.addresses(origin.host, deadline - deadline_clock())
        async with asyncio.timeout_at(deadline):
            connection = Connection(origin, await _connect_to_any(addresses, origin.port, deadline))
            try:
                self._resolver.permitted([connection.sock.getpeername()[0]])
                if origin.secure:
                    await connection.start_tls(self._tls)
            except BaseException:
                connection.close()
                raise
        return connection

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        context.load_verify_locations(certifi.where())
        context.set_alpn_protocols(["http/1.1"])
        return context

    def _take(self, connection: Connection) -> Connection:
        del self._idle_since[connection]
        self._idle[connection.origin].remove(connection)
        if not self._idle[connection.origin]:
            del self._idle[connection.origin]
        return connection

    def _close_idle(self, seconds: float) -> None:
        while self._idle_since:
            oldest, since = next(iter(self._idle_since.items()))
            if time.monotonic() < since + seconds:
                return
            self._take(oldest).close()


async def _connect_to_any(addresses: list[str], port: int, deadline: float) -> socket.socket:
    """Tries the addresses in turn, and moves the one that answers to the front of the list. Each
    but the last gets a quarter of the time that is left."""
    *others, last = addresses
    for address in others:
        with suppress(OSError):
            async with asyncio.timeout((deadline - deadline_clock()) / 4):
                sock = await _connect(address, port)
            break
    else:
        address, sock = last, await _connect(last, port)
    addresses.sort(key=lambda other: other != address)
    return sock


async def _connect(address: str, port: int) -> socket.socket:
    sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        sock.setblocking(False)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await asyncio.get_running_loop().sock_connect(sock, (address, port))
    except BaseException as error:
        sock.close()
        if isinstance(error, OSError) and error.errno:  # asyncio's message leaves out the cause
            raise OSError(error.errno, os.strerror(error.errno)) from None
        raise
    return sock
