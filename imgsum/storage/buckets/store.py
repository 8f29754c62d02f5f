"""What imgsum asks of an object store. Paths are whole URLs, and every failure is an OSError."""

import errno
import uuid
from collections.abc import Iterator, Sequence
from typing import BinaryIO, Protocol

PARTIAL = ".partial-"


class Store(Protocol):
    def open(self, path: str) -> BinaryIO: ...

    def read(self, path: str, start: int = 0, length: int | None = None) -> bytes:
        """In one request."""

    def upload(self, path: str, file: BinaryIO) -> None: ...

    def copy(self, source: str, target: str) -> None: ...

    def exists(self, path: str) -> bool: ...

    def list(self, prefix: str) -> Iterator[tuple[str, int]]:
        """Each object's path and size, a page at a time."""

    def delete(self, paths: Sequence[str]) -> None:
        """In batches. An object that is not there is no error."""


def bucket_and_key(path: str) -> tuple[str, str]:
    bucket, _, key = path.partition("://")[2].partition("/")
    return bucket, key


def partial_path(path: str) -> str:
    """Where a file is written before it is renamed, if it cannot appear all at once."""
    folder, slash, _ = path.rpartition("/")
    return f"{folder}{slash}{PARTIAL}{uuid.uuid4().hex}"


def os_error(path: str, status: object, cause: object) -> OSError:
    if status == 404:
        return FileNotFoundError(errno.ENOENT, "No such object or bucket", path)
    return OSError(f"{path}: {' '.join(str(cause).split())}")
