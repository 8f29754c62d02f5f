"""A child process for code that imgsum did not write, killed when it hangs or grows too large."""

import os
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, TypeVar

import psutil

from imgsum.engine.children import ChildDied
from imgsum.engine.guard import is_stopped, owned_child, prefer_to_be_killed, release
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.settings.section import MB

T = TypeVar("T")

_SAMPLE_SECONDS = 0.05
# A cluster's worker outlives its job, and nothing else would end the child.
_IDLE_SECONDS = 300


class TimedOut(ChildDied):
    """A call passed its time limit."""


class WatchedChild:
    def __init__(self, owner: Hashable) -> None:
        """`stop_children(owner)` ends it."""
        self._child = owned_child(owner)
        self._verdict: ChildDied | None = None
        self._growth_limit: tuple[int, int] | None = None
        self._seconds, self._elapsed = float(_IDLE_SECONDS), 0.0
        self._child.call(prefer_to_be_killed)
        # On Windows, this differs from the id that Popen reports.
        self._process = psutil.Process(self._child.call(os.getpid))
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def closed(self) -> bool:
        return self._child.closed

    def limit_growth(self, most_bytes: int) -> None:
        """Limits the child's memory to `most_bytes` more than it holds now."""
        with suppress(psutil.Error):  # If it has died, its next call says so.
            self._growth_limit = self._process.memory_info().rss, most_bytes

    def call(self, seconds: float, function: Callable[..., T], *args: Any) -> T:
        """Raises `ChildDied` if the child crashes or passes a limit."""
        self._elapsed, self._seconds = 0.0, seconds
        try:
            return self._child.call(function, *args)
        except ChildDied as error:
            if is_stopped(self._child):
                raise ImgsumError("the job was stopped") from None
            self.close()
            raise self._verdict or error from None
        finally:
            self._elapsed, self._seconds = 0.0, _IDLE_SECONDS

    def close(self) -> None:
        self._child.close()
        release(self._child)

    def _watch(self) -> None:
        while not self.closed:
            # Samples are counted in place of reading a clock, which runs on while a job is paused.
            time.sleep(_SAMPLE_SECONDS)
            self._elapsed += _SAMPLE_SECONDS
            with suppress(psutil.Error):
                if verdict := self._excess():
                    self._verdict = verdict
                    self._child.close()

    def _excess(self) -> ChildDied | None:
        if self._elapsed > self._seconds:
            return TimedOut(f"gave no answer in {self._seconds:g} s")
        if self._growth_limit:
            before, most = self._growth_limit
            if self._process.memory_info().rss - before > most:
                return ChildDied(f"grew by more than {most // MB:,} MB")
        return None
