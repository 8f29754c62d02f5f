"""Loopback servers: well-behaved, faulty, and a mirror with Common Crawl's layout.

    with Server({"/a.jpg": reply(jpeg), "/slow.jpg": stall}) as server:
        server.url("/a.jpg"), server.requests, server.paths

A route is a function that answers through the request's handler. Other paths get 404.
"""

import gzip
import socket
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

RULES_PATHS = ("/robots.txt", "/.well-known/tdmrep.json")
CRAWL = "CC-MAIN-2025-38"


@dataclass
class Seen:
    path: str
    headers: Message
    time: float
    connection: int
    """The client's port."""
    in_flight: int
    """Requests that the server was working on, this one included."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server = self.server
        with server.lock:
            server.working.add(self)
            seen = (time.monotonic(), self.client_address[1], len(server.working))
            server.requests.append(Seen(self.path, self.headers, *seen))
        try:
            server.routes.get(self.path, server.fallback)(self)
        finally:
            server.working.discard(self)

    def do_POST(self):
        self.do_GET()

    def handle(self):
        with suppress(OSError):  # clients hang up on faulty routes
            super().handle()

    def head(self, status, headers):
        self.server.working.discard(self)
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def pause(self, seconds):
        """False once the server is closing."""
        return not self.server.closing.wait(seconds)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    """Any 127.x.y.z, or ::1, serves as a host of its own. `tls` is a server-side SSLContext."""

    request_queue_size = 128

    def __init__(self, routes=None, *, host="127.0.0.1", fallback=None, tls=None):
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.host, self.port = self.server_address[:2]
        name = f"[{host}]" if ":" in host else host
        self.base = f"{'https' if tls else 'http'}://{name}:{self.port}"
        self.routes = dict(routes or {})
        self.fallback = fallback or reply(b"no such page", status=404)
        self.requests = []
        self.working = set()
        self.lock = threading.Lock()
        self.closing = threading.Event()

    def server_bind(self):
        self.socket.bind(self.server_address)  # without HTTPServer's reverse DNS look-up
        self.server_address = self.socket.getsockname()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def url(self, path):
        return self.base + path

    @property
    def paths(self):
        """What was asked for, less robots.txt and tdmrep.json."""
        return [seen.path for seen in self.requests if seen.path not in RULES_PATHS]


def reply(body=b"", *, status=200, headers=None, delay=0):
    def route(handler):
        handler.pause(delay)
        handler.head(status, {"Content-Length": len(body), **(headers or {})})
        handler.wfile.write(body)

    return route


def redirect(location, status=302):
    return reply(status=status, headers={"Location": location})


def redirect_loop(handler):
    redirect(handler.path)(handler)


def busy(status=429, retry_after=None):
    return reply(status=status, headers={} if retry_after is None else {"Retry-After": retry_after})


def in_turn(*routes):
    """Each route answers once, and the last one from then on."""
    waiting = list(routes)
    return lambda handler: (waiting.pop(0) if len(waiting) > 1 else waiting[0])(handler)


def raw(data):
    """These bytes, whether or not they are HTTP, and then the connection closes."""

    def route(handler):
        handler.wfile.write(data)
        handler.close_connection = True

    return route


def cut(body):
    return raw(
        b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(body) + body[: len(body) // 2]
    )


def stall(handler):
    handler.pause(None)


def _for_ever(start, again, every):
    def route(handler):
        handler.wfile.write(start)
        while handler.pause(every):
            handler.wfile.write(again)

    return route


drip = _for_ever(b"HTTP/1.1 200 OK\r\n\r\n", b"x", 0.02)
drip_headers = _for_ever(b"HTTP/1.1 200 OK\r\nX-Slow: ", b"x", 0.02)
endless_hints = _for_ever(b"", b"HTTP/1.1 103 Early Hints\r\n\r\n", 0.001)
flood = _for_ever(
    b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n",
    b"8000\r\n" + bytes(0x8000) + b"\r\n",
    0,
)


@cache
def gzip_bomb():
    """A gigabyte of zeros in a megabyte."""
    packer = zlib.compressobj(9, wbits=31)
    start, again = (packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    return start + again * 1023


def bomb(handler):
    reply(gzip_bomb(), headers={"Content-Encoding": "gzip"})(handler)


def file(data, *, break_after=None, ranges=True):
    """A static file. Each reply breaks off after `break_after` bytes."""

    def route(handler):
        asked = handler.headers.get("Range") if ranges else None
        start = int(asked.removeprefix("bytes=").rstrip("-")) if asked else 0
        headers = {"Content-Length": len(data) - start, "ETag": f'"{zlib.crc32(data)}"'}
        if asked:
            headers["Content-Range"] = f"bytes {start}-{len(data) - 1}/{len(data)}"
        handler.head(206 if asked else 200, headers)
        handler.wfile.write(data[start:][:break_after])
        handler.close_connection = break_after is not None

    return route


def mirror(archives, *, crawl=CRAWL, serve=file):
    """A Server for `input.commoncrawl_url`, given the bytes of each WARC file."""
    paths = [
        f"crawl-data/{crawl}/segments/1757047532641.{index % 100}/warc/CC-MAIN-{index:05}.warc.gz"
        for index in range(len(archives))
    ]
    routes = {f"/{path}": serve(data) for path, data in zip(paths, archives, strict=True)}
    listing = gzip.compress("".join(f"{path}\n" for path in paths).encode(), 1)
    return Server({**routes, f"/crawl-data/{crawl}/warc.paths.gz": file(listing)})
