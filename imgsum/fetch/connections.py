"""Kept-alive connections to permitted addresses, on which nothing outlasts its deadline."""

import os
import socket
import ssl
import threading
import time
from functools import cached_property
from selectors import EVENT_READ, EVENT_WRITE

import certifi

from imgsum.fetch.resolver import Resolver
from imgsum.fetch.steps import Steps, Wait
from imgsum.fetch.targets import Origin

_IDLE_SECONDS = 30
_IN_USE_SECONDS = 5
_MOST_IDLE = 4096
_MOST_OPEN_ON_WINDOWS = 512
_READ = 96 << 10  # a larger buffer would be mapped anew for each read
_NOT_READY = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


class Connection:
    """Each wait gets only the time that is left, so a host cannot drip for ever."""

    def __init__(self, origin: Origin, sock: socket.socket, deadline: float) -> None:
        self.origin = origin
        self.sock = sock
        self.deadline = deadline
        self._broken: OSError | None = None

    def connect(self, address: str) -> Steps[None]:
        self.sock.setblocking(False)
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            self.sock.connect((address, self.origin.port))
        except BlockingIOError:
            yield self._wait(EVENT_WRITE)
            if code := self.sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
                raise OSError(code, os.strerror(code)) from None
            try:
                self.sock.getpeername()
            except OSError:  # still not connected
                raise TimeoutError from None

    def secure(self, context: ssl.SSLContext) -> Steps[None]:
        name = self.origin.host.rstrip(".")
        self.sock = sock = context.wrap_socket(
            self.sock, server_hostname=name, do_handshake_on_connect=False
        )
        while True:
            try:
                return sock.do_handshake()
            except _NOT_READY as error:
                events = _events(error, EVENT_READ)
            yield self._wait(events)

    def send(self, data: bytes) -> Steps[None]:
        while data:
            try:
                data = data[self.sock.send(data) :]
            except _NOT_READY as error:
                yield self._wait(_events(error, EVENT_WRITE))

    def receive(self) -> Steps[bytes]:
        """Empty once the host has hung up. It always waits first, so that a flood holds up no
        other download."""
        if self._broken:
            raise self._broken
        events = EVENT_READ
        while True:
            yield self._wait(events)
            try:
                data = self.sock.recv(_READ)
                return self._with_more_records(data) if data and self.origin.secure else data
            except _NOT_READY as error:
                events = _events(error, EVENT_READ)

    def _with_more_records(self, data: bytes) -> bytes:
        """TLS gives 16 KB a call."""
        try:
            while len(data) < _READ and (more := self.sock.recv(_READ)):
                data += more
        except _NOT_READY:
            pass
        except OSError as error:
            self._broken = error
        return data

    def _wait(self, events: int) -> Wait:
        if time.monotonic() >= self.deadline:
            raise TimeoutError
        return Wait(self.deadline, self.sock.fileno(), events)


def _events(error: OSError, otherwise: int) -> int:
    if isinstance(error, BlockingIOError):
        return otherwise
    return EVENT_READ if isinstance(error, ssl.SSLWantReadError) else EVENT_WRITE


class Connections:
    """Thread-safe. It takes no proxy or password from the environment."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._lock = threading.Lock()
        self._idle: dict[Origin, list[Connection]] = {}
        self._idle_since: dict[Connection, float] = {}  # oldest first
        most_open = os.sysconf("SC_OPEN_MAX") if hasattr(os, "sysconf") else _MOST_OPEN_ON_WINDOWS
        self._most_idle = min(_MOST_IDLE, most_open // 3)

    def reuse(self, origin: Origin) -> Connection | None:
        with self._lock:
            self._close_idle(_IDLE_SECONDS)
            return self._take(self._idle[origin][-1]) if origin in self._idle else None

    def keep(self, connection: Connection) -> None:
        with self._lock:
            if len(self._idle_since) >= self._most_idle:
                self._close_idle(_IN_USE_SECONDS)
            # Hosts take turns, so closing the oldest instead would leave none to be reused.
            if len(self._idle_since) >= self._most_idle:
                connection.sock.close()
            else:
                self._idle.setdefault(connection.origin, []).append(connection)
                self._idle_since[connection] = time.monotonic()

    def close(self) -> None:
        with self._lock:
            self._most_idle = 0
            self._close_idle(0)

    def open(self, origin: Origin, deadline: float) -> Steps[Connection]:
        """To an address that has been checked, never to a name that could resolve anew."""
        known = yield from self._resolver.addresses(origin.host, deadline)
        addresses = known[:]
        for address in addresses:
            is_last, now = address == addresses[-1], time.monotonic()
            try:
                until = deadline if is_last else now + (deadline - now) / 4
                connection = yield from self._connect(origin, address, until)
                break
            except OSError:
                if is_last:
                    raise
        known[:] = [address, *(other for other in addresses if other != address)]
        connection.deadline = deadline
        try:
            self._resolver.permitted([connection.sock.getpeername()[0]])
            if origin.secure:
                yield from connection.secure(self._tls)
        except BaseException:
            connection.sock.close()
            raise
        return connection

    def _connect(self, origin: Origin, address: str, deadline: float) -> Steps[Connection]:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        connection = Connection(origin, socket.socket(family), deadline)
        try:
            yield from connection.connect(address)
        except BaseException:
            connection.sock.close()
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
            self._take(oldest).sock.close()
