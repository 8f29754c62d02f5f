"""Local files and buckets, both through fsspec. Paths use "/", and every failure is an OSError."""

import errno
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, NamedTuple, cast

from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.storage.file_systems import EXTRAS, check_installed, file_system, google_credentials
from imgsum.storage.local_files import LocalFiles

_LOCAL = LocalFiles()
_PARTIAL = ".partial-"
_PARTIAL_NAME = re.compile(r"\.partial-[0-9a-f]{32}")
_SCHEME = re.compile(r"([a-zA-Z][-a-zA-Z0-9+.]*)://")
_UP_TO_WILDCARD = re.compile(r"[*?[].*", re.DOTALL)
_BLOCK = 16 << 20
_DELETES_AT_ONCE = 32


class Listed(NamedTuple):
    path: str
    size: int
    modified: str


def scheme_of(path: str) -> str | None:
    found = _SCHEME.match(path)
    return found[1] if found else None


def is_local(path: str) -> bool:
    return scheme_of(path) is None


def join(folder: str, *names: str) -> str:
    return "/".join([folder.rstrip("/"), *names])


def name_of(path: str) -> str:
    return _slashed(path).rpartition("/")[2]


def open_read(path: str) -> BinaryIO:
    """Opens the file's own bytes, so a .gz file is not decompressed. A bucket is read ahead."""
    with _file_system(path) as system:
        return cast(BinaryIO, system.open(path, block_size=_BLOCK, cache_type="readahead"))


def read(path: str) -> bytes:
    with _file_system(path) as system:
        return bytes(system.cat_file(path))


def read_range(path: str, start: int, length: int) -> bytes:
    """Reads just those bytes, in one request."""
    with _file_system(path) as system:
        return bytes(system.cat_file(path, start=start, end=start + length)) if length else b""


@contextmanager
def create(path: str) -> Iterator[BinaryIO]:
    """Opens a file for writing. It appears whole when the block ends, or not at all."""
    # A local file is renamed into place, which only works within one disk.
    folder = (os.path.dirname(path) or ".") if is_local(path) else tempfile.gettempdir()
    os.makedirs(folder, exist_ok=True)
    partial = join(folder, _PARTIAL + uuid.uuid4().hex)
    try:
        with open(partial, "wb") as file:
            yield file
        with _file_system(path) as system:
            system.put_file(partial, path, chunksize=_BLOCK)
    finally:
        with suppress(OSError):
            os.remove(partial)


def write(path: str, data: bytes) -> None:
    with create(path) as file:
        file.write(data)


def copy(source: str, target: str) -> None:
    if scheme_of(source) in EXTRAS and scheme_of(source) == scheme_of(target):
        with _file_system(source) as system:
            system.cp_file(source, target)
    else:
        with open_read(source) as original, create(target) as file:
            shutil.copyfileobj(original, file)


def exists(path: str) -> bool:
    if is_local(path):
        return os.path.exists(path)
    with suppress(FileNotFoundError), _file_system(path) as system:
        return bool(system.info(path)["type"] == "file")
    return False


def walk(folder: str) -> Iterator[tuple[str, int]]:
    """The path and size of each whole file below a folder, whatever characters its name holds."""
    return ((path, size) for path, size in _all_below(folder) if not _is_partial(path))


def listing(folder: str, prefix: str = "", suffix: str = "") -> list[str]:
    paths = (path for path, _ in walk(folder))
    return sorted(p for p in paths if name_of(p).startswith(prefix) and p.endswith(suffix))


def starting_with(start: str) -> list[str]:
    """The whole files whose paths begin with `start`. A bucket is asked for only those."""
    if is_local(start):
        return listing(os.path.dirname(start), prefix=name_of(start))
    return [file.path for file in _objects(start)]


def matching(pattern: str) -> list[Listed]:
    """The objects of a bucket that match a glob: * stays within a folder, and ** does not."""
    from apache_beam.io.filesystem import FileSystem  # takes seconds to import

    wanted = re.compile(FileSystem.translate_pattern(pattern))
    return [file for file in _objects(_UP_TO_WILDCARD.sub("", pattern)) if wanted.match(file.path)]


def remove(*paths: str) -> None:
    """Delete files, if they are there."""

    def delete(path: str) -> None:
        with suppress(FileNotFoundError), _file_system(path) as system:
            system.rm_file(path)

    # fsspec's own bulk delete takes names for patterns, and does not report a failure.
    with ThreadPoolExecutor(_DELETES_AT_ONCE) as threads:
        list(threads.map(delete, paths))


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
    """Delete what killed writers left below a folder. In a bucket they leave nothing."""
    if is_local(folder):
        remove(*(path for path, _ in _all_below(folder) if _is_partial(path)))


def check_input(path: str) -> None:
    """Refuses at once, in one line, a path that this machine has no way to read."""
    if (scheme := scheme_of(path)) in EXTRAS:
        _check_bucket(scheme, path)
    elif scheme and scheme not in ("http", "https", "file"):
        file_system(scheme)


def check_output(folder: str) -> None:
    """Refuses at once, in one line, a folder that this machine has no way to write in."""
    scheme = scheme_of(folder)
    if scheme == "gs" and "STORAGE_EMULATOR_HOST" not in os.environ:
        check_google_credentials(folder)
    if scheme in EXTRAS:
        _check_bucket(scheme, join(folder, ""))
    elif scheme and file_system(scheme).beam.has_dirs():
        # Beam lists only the top of a folder there, so finished work would not be found.
        raise UsageError(
            f"{scheme}:// can hold inputs, but not the output: use a bucket or a mounted folder"
        )


def check_google_credentials(purpose: str) -> None:
    check_installed("gs")
    google_credentials(purpose)


def _check_bucket(scheme: str, path: str) -> None:
    check_installed(scheme)
    folder, start = _UP_TO_WILDCARD.sub("", path), ""
    if folder.count("/") > 2:
        folder, _, start = folder.rpartition("/")
    path = path.rstrip("/")
    try:
        with _file_system(path, patient=False) as system:
            system.find(folder, prefix=start + _PARTIAL)
    except FileNotFoundError:
        raise UsageError(f"the bucket of {path} does not exist") from None
    except OSError as error:
        if error.errno == errno.EBUSY:  # S3's SlowDown reply, which the job waits out
            return
        if scheme == "gs" and "STORAGE_EMULATOR_HOST" not in os.environ:
            google_credentials(path)
        if type(error.__cause__).__name__ == "NoCredentialsError":
            raise ImgsumError(
                f"no AWS credentials for {path}: run `aws configure`, "
                "or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            ) from None
        raise ImgsumError(f"cannot list {error.strerror}") from None


@contextmanager
def _file_system(path: str, patient: bool = True) -> Iterator[Any]:
    """Gives the path's file system, and turns its errors into OSErrors that name the path."""
    if (scheme := scheme_of(path)) is None:
        yield _LOCAL  # Its errors already name the path.
        return
    try:
        yield file_system(scheme, patient)
    except FileNotFoundError as error:
        raise FileNotFoundError(errno.ENOENT, "No such object or bucket", path) from error
    except ImgsumError:
        raise
    except Exception as error:  # each client has errors of its own
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())
        raise OSError(getattr(error, "errno", None) or errno.EIO, f"{path}: {cause}") from error


def _objects(start: str) -> list[Listed]:
    """The objects of a bucket whose paths begin with `start`."""
    folder, _, prefix = (start if start.count("/") > 2 else f"{start}/").rpartition("/")
    with _file_system(start) as system:
        found = system.find(folder, prefix=prefix, detail=True)
    listed = (
        Listed(
            f"{scheme_of(start)}://{name}", of["size"], str(of.get("LastModified") or of["mtime"])
        )
        for name, of in found.items()
    )
    return sorted(f for f in listed if f.path.startswith(start) and not f.path.endswith("/"))


def _all_below(folder: str) -> Iterator[tuple[str, int]]:
    if not is_local(folder):
        yield from (file[:2] for file in _objects(join(folder, "")))
        return
    # fsspec lists a whole tree before it gives the first file, and takes a link to a folder for
    # a file. A caller that asks whether a home folder is empty needs only the first file.
    for parent, _, names in os.walk(folder):
        # The folder stays as it was given, so that these paths equal those that `join` makes.
        below = _slashed(parent[len(folder) :])
        for path in (join(folder + below, name) for name in names):
            with suppress(FileNotFoundError):  # a writer has just renamed it
                yield path, os.path.getsize(path)


def _is_partial(path: str) -> bool:
    """Matches the whole name that `create` gives, since a user's file may have a similar one."""
    return bool(_PARTIAL_NAME.fullmatch(name_of(path)))


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")
