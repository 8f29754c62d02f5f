"""Checks and locks the output folder, and checks the dataset that it holds."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from imgsum.schemas.errors import UsageError
from imgsum.schemas.manifest import Manifest, Shard, TableFile
from imgsum.storage import files
from imgsum.storage.block_file import REMOVALS
from imgsum.storage.lock import Check, locked
from imgsum.storage.manifest import find_manifest
from imgsum.storage.shards import checksum

WORK = "work"
WORK_FORMAT_VERSION = 3
DESCRIPTIONS = "README.md", "report.html", "croissant.json"
FOLDERS = "groups", "alt_text", "products", "tasks", "pages", "audit"

_STATE = "imgsum.json"
_NO_DATA = {".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep", ".keep", "", REMOVALS}


def output_root(out: str | os.PathLike[str]) -> str:
    """The folder's full path, once it is known to be empty or imgsum's own."""
    root = os.fspath(out)
    if not root:
        raise UsageError("the output folder's name is empty")
    if files.is_local(root):
        root = os.path.abspath(os.path.expanduser(root))
        if os.path.exists(root) and not os.path.isdir(root):
            raise UsageError(f"the output folder {root} is a file")
    root = root.rstrip("/") or "/"
    if link := next((name for name in FOLDERS if os.path.islink(files.join(root, name))), None):
        raise UsageError(f"{root}/{link} is a link, and imgsum writes in it: link the whole folder")
    if not has_work(root) and not find_manifest(root):
        others = (path for path, _ in files.walk(root) if files.name_of(path) not in _NO_DATA)
        if other := next(others, None):
            raise UsageError(
                f"the output folder {root} holds other data ({other.removeprefix(root + '/')}): "
                "choose an empty or new one"
            )
    return root


def has_work(root: str) -> bool:
    return files.exists(files.join(root, WORK, _STATE))


@contextmanager
def claimed(root: str, retry_failed: bool) -> Iterator[tuple[Check, int]]:
    """Locks the folder. Yields a function that raises if the lock is lost, and the number of runs
    that have used --retry-failed."""
    path = files.join(root, WORK, _STATE)
    if not has_work(root):
        # The state is written before the lock file. A folder with only a lock file would be refused
        # as holding other data.
        try:
            _write_state(path, retries=0)
        except OSError as error:
            raise UsageError(f"cannot write in {root}: {error.strerror or error}") from None
    with locked(files.join(root, WORK)) as check:
        state = _read_state(path)
        if state["format_version"] > WORK_FORMAT_VERSION:
            raise UsageError(f"{root} was written by a newer imgsum: upgrade to go on with it")
        files.remove_partial(root)
        retries = state["retries"] + retry_failed
        _write_state(path, retries)
        yield check, retries


def _read_state(path: str) -> dict[str, int]:
    try:
        state = json.loads(files.read(path))
        return {name: int(state[name]) for name in ("format_version", "retries")}
    except (ValueError, LookupError, TypeError):
        # The count of retries is lost. The time gives a number that no earlier run has used.
        return {"format_version": WORK_FORMAT_VERSION, "retries": int(time.time())}


def _write_state(path: str, retries: int) -> None:
    state = {"format_version": WORK_FORMAT_VERSION, "retries": retries}
    files.write(path, json.dumps(state).encode())


def table_sizes(root: str) -> dict[str, int]:
    """The size of each file in the dataset's folders, by its path below `root`."""
    found = (file for name in FOLDERS for file in files.walk(files.join(root, name)))
    return {path.removeprefix(files.join(root, "")): size for path, size in found}


def is_unchanged(root: str, file: Shard | TableFile, size: int | None) -> bool:
    """Compares a local file's checksum. In a bucket only the size is compared, to save a
    download."""
    path = files.join(root, file.path)
    return size == file.bytes and (not files.is_local(root) or checksum(path)[1] == file.sha256)


def is_whole(root: str, manifest: Manifest) -> bool:
    sizes = table_sizes(root)
    if not all(is_unchanged(root, file, sizes.get(file.path)) for file in manifest.tables):
        return False
    can_be_written = manifest.is_export or (manifest.command == "build" and has_work(root))
    described = DESCRIPTIONS if can_be_written else ()
    return all(files.exists(files.join(root, name)) for name in described)
