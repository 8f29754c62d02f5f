"""Keeps two jobs from writing one folder."""

import json
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import filelock
import psutil

from imgsum.schemas.errors import ImgsumError
from imgsum.storage import files

_RENEW_SECONDS = 30
_STALE_SECONDS = 180

Check = Callable[[], None]


def locked(folder: str) -> AbstractContextManager[Check]:
    """Locks the folder. Yields a check to call before writing, which raises if the lock is lost."""
    return _file_lock(folder) if files.is_local(folder) else _lease(folder)


@contextmanager
def _file_lock(folder: str) -> Iterator[Check]:
    """The operating system frees a file lock when its holder dies, however that happens."""
    lock = filelock.FileLock(files.join(folder, "lock"), blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise ImgsumError(f"another imgsum job is writing {_dataset(folder)}") from None
    try:
        yield lambda: None
    finally:
        lock.release()


@contextmanager
def _lease(folder: str) -> Iterator[Check]:
    """Object stores have no locks, so the holder renews a file, and notices if it is replaced."""
    path = files.join(folder, "lease.json")
    mine = {"id": uuid.uuid4().hex, "host": socket.gethostname(), "pid": os.getpid()}
    ended, turn = threading.Event(), threading.Lock()

    def holder() -> dict[str, Any] | None:
        return json.loads(files.read(path)) if files.exists(path) else None

    def write() -> None:
        files.write(path, json.dumps(mine | {"renewed": time.time()}).encode())

    def check() -> None:
        if (holder() or {}).get("id") != mine["id"]:
            raise ImgsumError(f"another imgsum job has taken over {_dataset(folder)}")

    def renew() -> None:
        while not ended.wait(_RENEW_SECONDS):
            with turn, suppress(OSError, ImgsumError):  # the job's own next check reports it
                check()
                write()

    if (other := holder()) and _is_alive(other):
        raise ImgsumError(
            f"another imgsum job (process {other['pid']} on {other['host']}) is writing "
            f"{_dataset(folder)}; if it has died, try again in {_STALE_SECONDS} seconds"
        )
    write()
    threading.Thread(target=renew, daemon=True).start()
    try:
        yield check
    finally:
        ended.set()
        with turn, suppress(OSError):
            if (holder() or {}).get("id") == mine["id"]:
                files.remove(path)


def _is_alive(lease: dict[str, Any]) -> bool:
    if lease["host"] == socket.gethostname() and not psutil.pid_exists(lease["pid"]):
        return False
    return bool(time.time() - lease["renewed"] < _STALE_SECONDS)


def _dataset(work_folder: str) -> str:
    return work_folder.rpartition("/")[0]
