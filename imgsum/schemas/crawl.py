"""Archives and the records in them."""

from dataclasses import dataclass, field, replace
from enum import StrEnum


@dataclass(frozen=True, slots=True)
class Part:
    """A unit of reading: the records of an archive that start in [start, end)."""

    path: str
    """The file's path, or its URL without password or signature."""
    stamp: str
    """A value that changes when the file does."""
    size: int = 0
    """Bytes in this part, or 0 when unknown."""
    start: int = 0
    end: int | None = None
    table: str = ""
    """Set when the URL index chose the pages: the path of a table of their locations. `path` is
    then the index's file, and `start` and `end` are row numbers in the table."""
    secret_url: str = field(default="", repr=False)
    """The URL to request, where that is not `path`. It is never written to a file."""
    feed_unit: str = ""
    """Set for a part of a feed: the unit in the work folder that holds its rows."""

    @property
    def public(self) -> "Part":
        return replace(self, secret_url="")


class Content(StrEnum):
    PAGE = "page"
    """HTML with status 200."""
    IMAGE = "image"
    """Status 200, and an image by its bytes or else by its Content-Type."""
    REDIRECT = "redirect"
    REVISIT = "revisit"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Response:
    """A response, revisit or resource record."""

    url: str
    content: Content
    ordinal: int
    """The record's number within its part. It does not depend on which bodies are read."""
    offset: int | None
    date: str | None
    headers: list[tuple[str, str]]
    """HTTP headers, names in lower case."""
    body: bytes | None = None
    """Without transfer and content encodings. None when it was not asked for."""
    truncated: bool = False
    digest: str | None = None
    """The WARC payload digest; for a revisit, that of the original."""
    target: str | None = None
    """The absolute URL that a redirect leads to, or that a revisit refers to."""
    file: str | None = None
    """The archive that holds it, where that is not its part's path."""
