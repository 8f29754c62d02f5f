"""Whole files, local or on any Beam file system."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, cast

from imgsum.schemas.errors import UsageError
from imgsum.storage import buckets
from imgsum.storage.buckets import BUCKET_SCHEMES, scheme_of, store_of
from imgsum.storage.buckets.store import PARTIAL, partial_path

_UPLOAD_FROM_MEMORY = 16 << 20


def is_local(path: str) -> bool:
    return scheme_of(path) is None


def join(folder: str, *names: str) -> str:
    return "/".join([folder.rstrip("/"), *names])


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def open_read(path: str) -> BinaryIO:
    """The file's own bytes, seekable: a .gz name is not decompressed."""
    store = store_of(path)
    return store.open(path) if store else open(path, "rb")


def read(path: str) -> bytes:
    if store := store_of(path):
        return store.read(path)
    with open_read(path) as file:
        return file.read()


def read_range(path: str, start: int, length: int) -> bytes:
    if store := store_of(path):
        return store.read(path, start, length)
    with open_read(path) as file:
        file.seek(start)
        return file.read(length)


def check_input(path: str) -> None:
    """Refuses at once, in one line, a path that this machine has no way to read."""
    if scheme_of(path) not in (None, "http", "https", "file"):
        buckets.check_installed(path)


def check_output(folder: str) -> None:
    """Refuses at once, in one line, a folder that this machine has no way to write in."""
    buckets.check_output(folder)


def check_google_credentials(purpose: str) -> None:
    buckets.check_google_credentials(purpose)


@contextmanager
def create(path: str) -> Iterator[BinaryIO]:
    """A file that appears whole, or not at all."""
    if store := store_of(path):
        # An upload is all or nothing by itself.
        with tempfile.SpooledTemporaryFile(_UPLOAD_FROM_MEMORY) as spooled:
            yield cast(BinaryIO, spooled)
            store.upload(path, cast(BinaryIO, spooled))
        return
    partial = partial_path(path)
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    try:
        with open(partial, "wb") as file:
            yield file
        _flush_to_disk(partial)
        os.replace(partial, path)
    except BaseException:
        with suppress(OSError):
            os.remove(partial)
        raise


def write(path: str, data: bytes) -> None:
    with create(path) as file:
        file.write(data)


def copy(source: str, target: str) -> None:
    if (store := store_of(target)) and store is store_of(source):
        store.copy(source, target)
    else:
        with open_read(source) as original, create(target) as file:
            shutil.copyfileobj(original, file)


def exists(path: str) -> bool:
    store = store_of(path)
    return store.exists(path) if store else os.path.exists(path)


def walk(folder: str) -> Iterator[tuple[str, int]]:
    """The path and size of each whole file below a folder, whatever characters its name holds."""
    return ((path, size) for path, size in _all_below(folder) if PARTIAL not in name_of(path))


def listing(folder: str, prefix: str = "", suffix: str = "") -> list[str]:
    paths = (path for path, _ in walk(folder))
    return sorted(p for p in paths if name_of(p).startswith(prefix) and p.endswith(suffix))


def starting_with(start: str) -> list[str]:
    """The files whose paths start so. An object store lists only those."""
    if store := store_of(start):
        return [path for path, _ in store.list(start)]
    return listing(start.rpartition("/")[0], prefix=name_of(start))


def remove(*paths: str) -> None:
    """Delete files, if they are there."""
    if paths and (store := store_of(paths[0])):
        store.delete(paths)
        return
    for path in paths:
        with suppress(FileNotFoundError):
            os.remove(path)


def remove_folder(folder: str) -> None:
    if not is_local(folder):
        remove(*(path for path, _ in _all_below(folder)))
    elif os.path.islink(folder):
        raise UsageError(
            f"{folder} is a link, and imgsum replaces it: link the whole output folder"
        )
    elif os.path.isdir(folder):
        shutil.rmtree(folder)
    else:
        remove(folder)


def remove_partial(folder: str) -> None:
    """Delete what killed writers left below a folder."""
    if scheme_of(folder) not in BUCKET_SCHEMES:
        remove(*(path for path, _ in _all_below(folder) if PARTIAL in name_of(path)))


def _all_below(folder: str) -> Iterator[tuple[str, int]]:
    if store := store_of(folder):
        yield from store.list(join(folder, ""))
        return
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # a writer has just renamed it
                yield join(parent, name), os.path.getsize(join(parent, name))


def _flush_to_disk(path: str) -> None:
    with open(path, "r+b") as file:
        os.fsync(file.fileno())
