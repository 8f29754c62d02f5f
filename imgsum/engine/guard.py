"""Runs a unit of work in a child process, so that no single record can stop or stall a job.

The child notes in shared memory which record it is on. The parent samples the child's memory and
CPU time, kills it when a record passes a limit, and runs the unit again with that record refused.
"""

import atexit
import errno
import hashlib
import os
import struct
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import psutil

from imgsum.engine.children import Child, ChildDied, shared_memory
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.settings.records import RecordLimits
from imgsum.schemas.settings.section import MB

T = TypeVar("T")

_SAMPLE_SECONDS = 0.05
# After this many deaths that no record explains, the machine or the code must be at fault.
_MAX_UNEXPLAINED = 3
# What the child writes in shared memory: its process id (on Windows, not the one that Popen
# reports), and a digest of its current record's key.
_MARK = struct.Struct("q16s")
_NO_RECORD = bytes(16)

_lock = threading.Lock()
_idle: list[Child] = []
_busy: dict[Child, Hashable] = {}


class Watch:
    """Lets the work say which record it is on. Without arguments it guards nothing, for work that
    runs in the caller's process."""

    def __init__(self, refusals: dict[bytes, str] | None = None, memory: Any = None) -> None:
        self._refusals = refusals or {}
        self._memory = bytearray(_MARK.size) if memory is None else memory
        self._pid = os.getpid()

    def refusal(self, key: int | str) -> str | None:
        """Why an earlier attempt died on this record, which must now be audited and skipped."""
        return self._refusals.get(_digest(key)) if self._refusals else None

    @contextmanager
    def record(self, key: int | str) -> Iterator[None]:
        """Charges what happens inside to this record. Its key must be the same in each attempt."""
        self._memory[: _MARK.size] = _MARK.pack(self._pid, _digest(key))
        try:
            yield
        except MemoryError:
            if not isinstance(self._memory, bytearray):
                os._exit(errno.ENOMEM)  # The parent finds the record still marked.
            raise
        finally:
            self._memory[: _MARK.size] = _MARK.pack(self._pid, _NO_RECORD)


def guarded(work: Callable[..., T], *args: Any, limits: RecordLimits, owner: Hashable = None) -> T:
    """Calls `work(*args, watch)` in a child, again and again until the child survives. So `work`
    must be safe to repeat.

    `owner` tells apart, for `stop_children`, the jobs that run side by side in one program.
    """
    refusals: dict[bytes, str] = {}
    unexplained: list[bytes] = []
    while True:
        with _borrowed(owner) as child, _Meter(child, limits) as meter:
            try:
                return cast(T, child.call(_attempt, work, args, refusals))
            except ChildDied as error:
                if is_stopped(child):
                    raise ImgsumError("the job was stopped") from None
                death = error
        record, why = meter.verdict or (_mark_of(child)[1], None)
        # A crash counts against a record the second time: the first may have had another cause.
        if not why and record != _NO_RECORD and record in unexplained:
            unexplained.remove(record)
            why = f"its process {death.how}"
        if not why:
            unexplained.append(record)
        elif record in refusals:
            raise RuntimeError(f"{work!r} did not skip a record that was refused: {why}")
        else:
            refusals[record] = why
        if len(unexplained) > _MAX_UNEXPLAINED:
            raise death


def prestart(module: str, count: int = 1) -> None:
    """Has `count` idle children import the module, while the caller does something else."""
    with _lock:
        _idle.extend(Child(module) for _ in range(count - len(_idle)))


def owned_child(owner: Hashable) -> Child:
    """A new child that is the caller's alone, until `release` or `stop_children(owner)`."""
    with _lock:
        child = Child()
        _busy[child] = owner
    return child


def release(child: Child) -> None:
    with _lock:
        _busy.pop(child, None)


def is_stopped(child: Child) -> bool:
    """Whether `stop_children` has taken a child from its work."""
    return child not in _busy


def prefer_to_be_killed() -> None:
    """Asks Linux to kill this process first when memory runs out, so that its parent survives."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def stop_children(owner: Hashable = None) -> None:
    """Kills the idle children, and those at work for `owner`, whose `guarded` calls then fail."""
    with _lock:
        stopped = [*_idle, *(child for child, whose in _busy.items() if whose == owner)]
        _idle.clear()
        for child in stopped:
            _busy.pop(child, None)
    for child in stopped:
        child.close()


class _Meter:
    """Samples a child during one call, and kills it when its record passes a limit."""

    def __init__(self, child: Child, limits: RecordLimits) -> None:
        self.verdict: tuple[bytes, str] | None = None
        self._child, self._limits = child, limits
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._sample, daemon=True)

    def __enter__(self) -> "_Meter":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _sample(self) -> None:
        current, memory, memory_before, cpu_before = _NO_RECORD, 0, 0, 0.0
        while not self._done.wait(_SAMPLE_SECONDS):
            pid, record = mark = _mark_of(self._child)
            if not pid:
                continue
            try:
                process = psutil.Process(pid)
                last, memory, cpu = memory, process.memory_info().rss, sum(process.cpu_times()[:2])
            except psutil.Error:
                continue
            if record != current or mark != _mark_of(self._child):
                # Time counts from now, so that a late sample never charges one record for many.
                current, memory_before, cpu_before = record, last or memory, cpu
                continue
            why = self._excess(memory - memory_before, cpu - cpu_before)
            if why and record != _NO_RECORD:
                self.verdict = record, why
                self._child.close()
                return

    def _excess(self, memory: int, cpu: float) -> str | None:
        if memory > self._limits.max_memory_bytes:
            return f"it took more than {self._limits.max_memory_bytes // MB:,} MB of memory"
        if cpu > self._limits.max_cpu_seconds:
            return f"it took more than {self._limits.max_cpu_seconds:g} s of CPU time"
        return None


@contextmanager
def _borrowed(owner: Hashable) -> Iterator[Child]:
    with _lock:
        while _idle and not _idle[-1].is_alive:
            _idle.pop().close()
        child = _idle.pop() if _idle else Child()
        _busy[child] = owner
    try:
        yield child
    finally:
        with _lock:
            if child in _busy:
                del _busy[child]
                if not child.closed:
                    _idle.append(child)


def _attempt(work: Callable[..., T], args: tuple[Any, ...], refusals: dict[bytes, str]) -> T:
    prefer_to_be_killed()
    memory = shared_memory()
    memory[: _MARK.size] = _MARK.pack(os.getpid(), _NO_RECORD)
    return work(*args, Watch(refusals, memory))


def _mark_of(child: Child) -> tuple[int, bytes]:
    return _MARK.unpack_from(child.shared)


def _digest(key: int | str) -> bytes:
    return hashlib.blake2b(ascii(key).encode(), digest_size=len(_NO_RECORD)).digest()


def _forget_children() -> None:
    """Clears the lists of children in a fork, which must not use those of its parent."""
    global _lock
    _lock = threading.Lock()
    _idle.clear()
    _busy.clear()


atexit.register(stop_children)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_children)
