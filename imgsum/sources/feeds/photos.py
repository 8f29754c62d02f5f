"""The photos that a local feed names by their paths."""

import os
import stat
from collections.abc import Iterable, Iterator

from imgsum.schemas.crawl import Content, Response
from imgsum.schemas.drops import Drop
from imgsum.schemas.feeds import FeedListing
from imgsum.schemas.work import Failure


def local_photos(listings: Iterable[FeedListing]) -> list[tuple[str, str]]:
    """The URL and path of each file, once. A file's place in this list is its ordinal."""
    photos = (photo for listing in listings for p in listing.products for photo in p.photos)
    return list({photo.url: photo.path for photo in photos if photo.path}.items())


def stamp_of(path: str) -> str:
    """Changes when the file does, even if a copying tool has set its time back."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def file_failure(path: str, max_bytes: int) -> Failure | None:
    """Why a file cannot be read. The detail leaves out the path, which is private."""
    try:
        status = os.stat(path)
    except (OSError, ValueError) as error:
        return Failure(Drop.FILE_MISSING, getattr(error, "strerror", None) or "")
    if not stat.S_ISREG(status.st_mode):
        return Failure(Drop.FILE_MISSING, "it is a folder, pipe or device")
    if not os.access(path, os.R_OK):
        return Failure(Drop.FILE_MISSING, "Permission denied")
    if status.st_size > max_bytes:
        return Failure(Drop.RECORD_TOO_LARGE, f"{status.st_size:,} bytes", status.st_size)
    return None


def read_photos(
    listings: Iterable[FeedListing], wanted: frozenset[int], max_bytes: int
) -> Iterator[Response]:
    """The wanted files as an archive's records. One that can no longer be read is left out."""
    for ordinal, (url, path) in enumerate(local_photos(listings)):
        if ordinal in wanted and not file_failure(path, max_bytes):
            try:
                with open(path, "rb") as file:
                    body = file.read(max_bytes)
            except OSError:
                continue
            yield Response(url, Content.IMAGE, ordinal, None, None, [], body)
