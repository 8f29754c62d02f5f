"""Runs a user's step in child processes, so that a hang, a leak or a crash costs one record."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from cachetools import LRUCache, cached

from imgsum.custom_steps import child as in_child
from imgsum.custom_steps.checked import CheckedStep, Result
from imgsum.engine.children import ChildDied
from imgsum.engine.local_runner import raise_if_stopped
from imgsum.engine.watched import TimedOut, WatchedChild
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.settings.images import ImageLimits

# The time limits of a batch and of `setup`, as multiples of the limit for one record.
_BATCH_TIME, _SETUP_TIME = 5, 10
# The build stops after this many deaths with no result, or a step that always hangs would take a
# minute for each record of the crawl.
_DEATHS_BEFORE_ANY_ANSWER = 3


@dataclass(frozen=True)
class StepRun:
    """One step in one job. Each worker process that it reaches starts children for it."""

    checked: CheckedStep
    root: str
    images: ImageLimits
    id: str = field(default_factory=lambda: uuid4().hex)

    def results(self, records: Sequence[Any]) -> list[Result]:
        """A batch that fails is tried one by one, so that only the record at fault is lost."""
        given = _processes_of(self).process(records)
        if isinstance(given, list):
            return given
        return [given] if len(records) == 1 else [self.results([one])[0] for one in records]


class _Processes:
    def __init__(self, run: StepRun) -> None:
        self._run, self._checked = run, run.checked
        self._turns = threading.Semaphore(run.checked.limits.processes)
        self._idle: list[WatchedChild] = []
        self._deaths, self._has_answered = 0, False

    def process(self, records: Sequence[Any]) -> list[Result] | Result:
        seconds = self._checked.limits.seconds * (_BATCH_TIME if len(records) > 1 else 1)
        with self._turns:
            child = self._idle_child()
            while True:
                is_new, child = child is None, child or self._new_child()
                try:
                    given = child.call(seconds, in_child.process, records, self._run.images)
                except ChildDied as error:
                    # Earlier records may have caused a leak or a crash, so a single record is tried
                    # again in a new process.
                    if is_new or isinstance(error, TimedOut) or len(records) > 1:
                        return self._death(error, len(records))
                    child = None
                else:
                    self._has_answered = True
                    self._idle.append(child)
                    return given

    def _idle_child(self) -> WatchedChild | None:
        while True:
            try:
                child = self._idle.pop()
            except IndexError:
                return None
            if not child.closed:
                return child
            child.close()

    def _new_child(self) -> WatchedChild:
        raise_if_stopped()
        checked, child = self._checked, WatchedChild(self._run.root)
        try:
            failure = child.call(checked.limits.seconds * _SETUP_TIME, in_child.set_up, checked)
        except ChildDied as error:
            failure = checked.death(error.how)
        if failure:
            child.close()
            raise ImgsumError(f"the step {failure.detail}, in setup")
        child.limit_growth(checked.limits.memory_bytes)
        return child

    def _death(self, error: ChildDied, records: int) -> Result:
        result = self._checked.death(error.how)
        self._deaths += records == 1
        if self._deaths >= _DEATHS_BEFORE_ANY_ANSWER and not self._has_answered:
            raise ImgsumError(
                f"the step {result.detail}, on each of its first {self._deaths} records. If it "
                "needs more, raise its `max_record_seconds` or `max_memory_bytes`"
            )
        return result


@cached(LRUCache(64), key=lambda run: run.id, lock=threading.Lock())
def _processes_of(run: StepRun) -> _Processes:
    return _Processes(run)
