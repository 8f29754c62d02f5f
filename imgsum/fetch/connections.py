"""Kept-alive connections to permitted addresses, on which nothing outlasts its deadline."""

import io
import os
import socket
import ssl
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property
from ipaddress import ip_address, ip_network
from typing import Any

import certifi
from cachetools import TTLCache

from imgsum.fetch.addresses import may_contact
from imgsum.fetch.targets import FetchError, Origin
from imgsum.schemas.drops import Drop

_DNS_SECONDS = 300
_DNS_NAMES = 10_000
_IDLE_SECONDS = 30
_IN_USE_SECONDS = 5
_MOST_IDLE = 4096
_MOST_ADDRESSES = 4


def seconds_left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left


class Connection:
    def __init__(self, origin: Origin, sock: socket.socket) -> None:
        self.origin = origin
        self.sock = sock
        self.deadline = 0.0

    def send(self, data: bytes) -> None:
        self._limit_wait()
        self.sock.sendall(data)

    def receive(self, buffer: Any) -> int:
        self._limit_wait()
        return self.sock.recv_into(buffer)

    def makefile(self, mode: str) -> io.BufferedReader:
        """All that http.client asks of a socket."""
        return io.BufferedReader(_Incoming(self), 64 << 10)

    def _limit_wait(self) -> None:
        """Each call gets only the time that is left, so a host cannot drip for ever.

        Within 2%, which spares a prompt reply its system calls.
        """
        left = seconds_left(self.deadline)
        if not left <= (self.sock.gettimeout() or 0) <= left * 1.02:
            self.sock.settimeout(left * 1.01)


class _Incoming(io.RawIOBase):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._connection.receive(buffer)


class Connections:
    """Thread-safe. It takes no proxy or password from the environment."""

    def __init__(self, allow: Sequence[str]) -> None:
        self._allowed = [ip_network(network) for network in allow]
        self._lock = threading.Lock()
        self._lookups: TTLCache[str, Future[list[str]]] = TTLCache(_DNS_NAMES, _DNS_SECONDS)
        self._idle: dict[Origin, list[Connection]] = {}
        self._idle_since: dict[Connection, float] = {}  # oldest first
        self._most_idle = min(_MOST_IDLE, os.sysconf("SC_OPEN_MAX") // 3)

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

    def open(self, origin: Origin, deadline: float) -> Connection:
        sock = self._connect(origin, deadline)
        try:
            self._permitted([sock.getpeername()[0]])
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if origin.secure:
                sock.settimeout(seconds_left(deadline))
                sock = self._tls.wrap_socket(sock, server_hostname=origin.host.rstrip("."))
        except BaseException:
            sock.close()
            raise
        return Connection(origin, sock)

    def _connect(self, origin: Origin, deadline: float) -> socket.socket:
        """To an address that has been checked, never to a name that could resolve anew."""
        addresses = self._permitted(self._addresses(origin.host, deadline))[:_MOST_ADDRESSES]
        for address in addresses[:-1]:
            with suppress(OSError):
                return socket.create_connection((address, origin.port), seconds_left(deadline) / 4)
        return socket.create_connection((addresses[-1], origin.port), seconds_left(deadline))

    def _permitted(self, addresses: list[str]) -> list[str]:
        if permitted := [a for a in addresses if may_contact(a, self._allowed)]:
            return permitted
        detail = f"{addresses[0]} is not public; --fetch-allow can admit it"
        raise FetchError(Drop.FETCH_ADDRESS_REFUSED, detail)

    def _addresses(self, host: str, deadline: float) -> list[str]:
        with suppress(ValueError):
            return [str(ip_address(host))]
        with self._lock:
            lookup: Future[list[str]] | None = self._lookups.get(host)
            if lookup is None:
                lookup = self._lookups[host] = Future()
                # The resolver has no time limit, so it gets a thread that can be left behind.
                threading.Thread(target=_look_up, args=(host, lookup), daemon=True).start()
        try:
            if error := lookup.exception(seconds_left(deadline)):
                raise FetchError(Drop.FETCH_DNS, str(error))
        except TimeoutError:
            raise FetchError(Drop.FETCH_DNS, "the look-up passed the deadline") from None
        return lookup.result()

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


def _look_up(host: str, lookup: Future[list[str]]) -> None:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, ValueError) as error:
        lookup.set_exception(error)
    else:
        # IPv4 first: a machine without an IPv6 route would wait for each such address.
        addresses = dict.fromkeys(str(entry[4][0]) for entry in found)
        lookup.set_result(sorted(addresses, key=lambda address: ":" in address))
