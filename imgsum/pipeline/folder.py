"""The output folder: whose it is, the state of its work folder, and the dataset that it holds."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context

from imgsum.schemas.errors import UsageError
from imgsum.schemas.manifest import Manifest, Shard, TableFile
from imgsum.storage import files
from imgsum.storage.block_file import REMOVALS
from imgsum.storage.lock import Check, locked
from imgsum.storage.manifest import NAME, find_manifest, write_manifest
from imgsum.storage.shards import checksum

WORK = "work"
WORK_FORMAT_VERSION = 3
DESCRIPTIONS = "README.md", "report.html", "croissant.json"
FOLDERS = "groups", "alt_text", "pages", "audit"

_MOVES_AT_ONCE = 32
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
        raise UsageError(f"{root}/{link} is a link, and imgsum replaces it: link the whole folder")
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
    """Locks the folder. Gives the lock's check, and the number of runs that have retried."""
    path = files.join(root, WORK, _STATE)
    if not has_work(root):
        # Before the lock's own file, so that a kill never leaves a folder that looks foreign.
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
        # Any number serves that no earlier run has had.
        return {"format_version": WORK_FORMAT_VERSION, "retries": int(time.time())}


def _write_state(path: str, retries: int) -> None:
    state = {"format_version": WORK_FORMAT_VERSION, "retries": retries}
    files.write(path, json.dumps(state).encode())


def is_whole(root: str, manifest: Manifest) -> bool:
    """By checksums, or in a bucket by sizes, which spares downloading the dataset."""
    sizes = {path: size for name in FOLDERS for path, size in files.walk(files.join(root, name))}
    listed: list[Shard | TableFile] = [*manifest.shards, *manifest.files]
    for file in listed:
        path = files.join(root, file.path)
        if sizes.get(path) != file.bytes or (
            files.is_local(root) and checksum(path)[1] != file.sha256
        ):
            return False
    can_be_written = manifest.is_export or (manifest.command == "build" and has_work(root))
    described = DESCRIPTIONS if can_be_written else ()
    return all(files.exists(files.join(root, name)) for name in described)


def install(root: str, staged: str, manifest: Manifest) -> None:
    """Moves a whole dataset in place of the last. Only meanwhile does the folder hold none."""

    def move(path: str) -> None:
        target = root + path.removeprefix(staged)
        if files.is_local(root):
            os.makedirs(os.path.dirname(target), exist_ok=True)
            shutil.move(path, target)
        else:
            files.copy(path, target)

    files.remove(*(files.join(root, name) for name in (NAME, *DESCRIPTIONS)))
    for name in FOLDERS:
        files.remove_folder(files.join(root, name))
    with ThreadPoolExecutor(_MOVES_AT_ONCE) as pool:
        for moved in [pool.submit(copy_context().run, move, p) for p in files.listing(staged)]:
            moved.result()
    write_manifest(root, manifest)
