"""Telling one version of an input file from the next.

A stamp holds a file's size and its time or ETag, which tell a rerun to read it anew. A hash of a
few bytes follows, so that a run goes on with a file that was only touched or appended to.
"""

import hashlib
import io
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import IO, TypeVar

from imgsum.schemas.crawl import Part
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.sources.remote import HttpFile, is_http
from imgsum.storage import files

T = TypeVar("T")

_END_BYTES = 4096


@dataclass(frozen=True, slots=True)
class File:
    path: str
    stamp: str = ""
    """Empty for a remote file that is only known by name."""
    size: int = 0


def local_file(path: str, status: os.stat_result) -> File:
    return File(path, f"{status.st_size}-{status.st_mtime_ns}", status.st_size)


def with_ends(file: File) -> File:
    """Completes the stamp of a local file that is going to be read."""
    return replace(file, stamp=file.stamp + _ends(file.path, file.size))


def served_file(path: str, file: IO[bytes]) -> File | None:
    """For an http(s) file from which something has been read."""
    if isinstance(file, io.BufferedReader) and isinstance(file.raw, HttpFile):
        size = file.raw.size or 0
        return File(path, f"{size}-{file.raw.stamp}{_mark(file.raw.start)}", size)
    return None


def listed(pattern: str) -> list[File]:
    """The files of a bucket that match a glob."""
    try:
        matches = files.matching(pattern)
    except OSError as error:
        raise UsageError(f"cannot list {pattern}: {' '.join(str(error).split())}") from error
    return [File(file.path, f"{file.size}-{file.modified}", file.size) for file in matches]


def while_unchanged(items: Iterable[T], part: Part, file: IO[bytes]) -> Iterator[T]:
    """Yields `items`, which are read from `file`, and raises if the file changes meanwhile."""
    if "://" in part.path:
        _check_remote(part, file)
        yield from items
        if not is_http(part.path):  # an HttpFile checks itself whenever it reconnects
            _check_remote(part, file)
        return
    sound = _check_local(part, file, part.stamp.rpartition("#")[0])
    for item in items:  # A local file can be overwritten while it is open.
        sound = _check_local(part, file, sound)
        yield item
    _check_local(part, file, sound)


def _check_local(part: Part, file: IO[bytes], sound: str) -> str:
    """Raises if the file has changed. `sound` is its last good stamp, and the new one is
    returned."""
    now = local_file(part.path, os.fstat(file.fileno())).stamp
    if sound not in ("", now) and not part.stamp.endswith(_ends(part.path, size_in(part.stamp))):
        raise _changed(part)
    return sound and now


def _check_remote(part: Part, file: IO[bytes]) -> None:
    if not part.stamp:
        return
    if served := served_file(part.path, file):
        same_start = served.stamp.rpartition("#")[2] == part.stamp.rpartition("#")[2]
        same = same_start and served.size >= size_in(part.stamp)
    else:  # a bucket's file can only be replaced
        matches = listed(re.sub(r"[*?\[]", "?", part.path))
        same = any((match.path, match.stamp) == (part.path, part.stamp) for match in matches)
    if not same:
        raise _changed(part)


def _changed(part: Part) -> ImgsumError:
    return ImgsumError(f"{part.path} changed during the run: the same command reads the new file")


def size_in(stamp: str) -> int:
    return int(stamp.partition("-")[0])


def _ends(path: str, size: int) -> str:
    with open(path, "rb") as file:
        start = file.read(min(size, _END_BYTES))
        file.seek(size - len(start))
        return _mark(start + file.read(len(start)))


def _mark(data: bytes) -> str:
    return f"#{hashlib.sha256(data).hexdigest()[:16]}"
