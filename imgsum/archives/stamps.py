"""Telling one version of an input file from the next."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, TypeVar

from imgsum.archives.remote import HttpFile
from imgsum.schemas.crawl import Part
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.storage import files

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class File:
    path: str
    stamp: str = ""
    """Empty for a remote file that is only known by name."""
    size: int = 0


def local_file(path: str, status: os.stat_result) -> File:
    return File(path, f"{status.st_size}-{status.st_mtime_ns}", status.st_size)


def served_file(path: str, file: IO[bytes]) -> File | None:
    """For an http(s) file from which something has been read."""
    if isinstance(file, io.BufferedReader) and isinstance(file.raw, HttpFile):
        return File(path, f"{file.raw.size}-{file.raw.stamp}", file.raw.size or 0)
    return None


def listed(pattern: str) -> list[File]:
    """The files of a bucket that match a glob."""
    try:
        matches = files.matching(pattern)
    except OSError as error:
        raise UsageError(f"cannot list {pattern}: {' '.join(str(error).split())}") from error
    return [File(file.path, f"{file.size}-{file.modified}", file.size) for file in matches]


def while_unchanged(items: Iterable[T], part: Part, file: IO[bytes]) -> Iterator[T]:
    """What is read from a part's open file, as long as that is the file that the run found."""
    local = "://" not in part.path
    _check(part, file)
    for item in items:
        if local:  # it can be overwritten while it is open, and looking costs nothing
            _check(part, file)
        yield item
    _check(part, file)


def _check(part: Part, file: IO[bytes]) -> None:
    if part.stamp and part.stamp != _stamp_now(part.path, file):
        raise ImgsumError(
            f"{part.path} changed during the run: the same command reads the new file"
        )


def _stamp_now(path: str, file: IO[bytes]) -> str | None:
    if "://" not in path:
        return local_file(path, os.fstat(file.fileno())).stamp
    if served := served_file(path, file):
        return served.stamp
    matches = listed(re.sub(r"[*?\[]", "?", path))
    return next((match.stamp for match in matches if match.path == path), None)
