"""Parses an HTTP/1.1 response as it arrives.

A malformed header is skipped, so that it costs neither the photo nor an opt-out in a later header.
"""

import re

from imgsum.fetch.connections import Connection
from imgsum.sources.records import HEAD_END, MAX_HEAD, header_fields, stated_length
from imgsum.sources.responses import STATUS_LINE

Headers = list[tuple[str, str]]

_CONTROLS = re.compile(r"[\0-\x1f\x7f-\x9f]")
_LINE_END = re.compile(rb"\n")
_CHUNK_SIZE = re.compile(rb"\s*([0-9a-f]{1,15})\s*(;|\Z)", re.IGNORECASE)
_STATUS_BYTES = 32


def plain(text: str) -> str:
    """Replaces control characters, so that the text is safe in a header or a terminal."""
    return text if text.isprintable() else _CONTROLS.sub(" ", text)


class Response:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._unread = b""
        self._chunked = False
        self._chunks = 0
        self._ended = False
        self.length: int | None = None
        """The bytes left of the body or its current chunk. None if it ends with the connection."""
        self.will_close = True

    @property
    def leaves_connection_usable(self) -> bool:
        return self._ended and not self.will_close and not self._unread

    async def read_head(self) -> tuple[int, Headers]:
        """Skips interim replies such as 103 Early Hints."""
        status = 0
        while status < 200:
            while len(self._unread) < _STATUS_BYTES and b"\n" not in self._unread:
                await self._receive("the host hung up")
            if not (line := STATUS_LINE.match(self._unread)):
                raise ConnectionError(f"{self._unread[:40]!r} is not HTTP")
            status, head = int(line[1]), await self._up_to(HEAD_END, "headers")
        headers = [(plain(name), plain(value)) for name, value in header_fields(head)]
        fields = dict(headers)
        empty = status in (204, 304)
        self._chunked = not empty and "chunked" in fields.get("transfer-encoding", "").lower()
        self.length = 0 if empty or self._chunked else stated_length(fields)
        self.will_close = (
            not head.startswith(b"HTTP/1.1")
            or "close" in fields.get("connection", "").lower()
            or self.length is None
        )
        return status, headers

    async def read(self) -> bytes:
        """Returns the next piece of the body, or no bytes at its end."""
        if self._chunked and not self.length and not self._ended:
            await self._start_chunk()
        if self.length is None:
            data, self._unread = self._unread or await self._connection.receive(), b""
            return data
        if not self.length:
            self._ended = True
            return b""
        if not self._unread:
            await self._receive(f"the body ended {self.length} bytes early")
        data, self._unread = self._unread[: self.length], self._unread[self.length :]
        self.length -= len(data)
        return data

    async def _start_chunk(self) -> None:
        if self._chunks and (await self._up_to(_LINE_END, "chunks")).strip():
            raise ConnectionError("a chunk is longer than it says")
        if not (size := _CHUNK_SIZE.match(await self._up_to(_LINE_END, "chunks"))):
            raise ConnectionError("a chunk has no size")
        self._chunks, self.length = self._chunks + 1, int(size[1], 16)
        try:
            while not self.length and (await self._up_to(_LINE_END, "trailers")).strip():
                pass
        except ConnectionError:  # only the trailers are cut, and the body is complete
            self.will_close = True

    async def _up_to(self, end: re.Pattern[bytes], what: str) -> bytes:
        searched = 0
        while not (found := end.search(self._unread, searched, MAX_HEAD)):
            if len(self._unread) >= MAX_HEAD:
                raise ConnectionError(f"the {what} are too long")
            searched = max(0, len(self._unread) - 2)
            await self._receive(f"the {what} are cut short")
        data, self._unread = self._unread[: found.end()], self._unread[found.end() :]
        return data

    async def _receive(self, if_closed: str) -> None:
        if not (data := await self._connection.receive()):
            raise ConnectionError(if_closed)
        self._unread += data
