"""Spreads dear units of work over a machine's cores.

Beam's own local workers are dealt their share in advance, each hold a copy of a model, and talk
over ports open on every interface. A pool under one in-process worker has none of these faults.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

import apache_beam as beam
import loky
from apache_beam.transforms.window import GlobalWindows

from imgsum.transforms.base import Rows, Transform
from imgsum.workers.process import start_process

# loky keeps an executor for each thread, and Beam may run bundles in threads of its own.
_started: dict[int, set[Executor]] = {}


@dataclass(frozen=True)
class Pool:
    """Of size 1 it does nothing, and the runner alone spreads the work."""

    size: int = 1
    processes: bool = False
    """Threads share one copy of a model; processes are for work that holds the GIL."""
    beam_flags: tuple[str, ...] = ()
    owner: int = 0
    """Tells apart the pools of builds that run side by side in one program."""

    def executor(self) -> Executor:
        if not self.processes:
            return ThreadPoolExecutor(self.size)
        executor: Executor = loky.get_reusable_executor(
            self.size,
            timeout=None,
            initializer=start_process,
            initargs=(os.getpid(), self.beam_flags),
        )
        _started.setdefault(self.owner, set()).add(executor)
        return executor

    def stop_processes(self) -> None:
        for executor in _started.pop(self.owner, ()):
            executor.shutdown(kill_workers=True)  # type: ignore[call-arg]


NO_POOL = Pool()


class MapUnits(Transform):
    """Map, for few elements that each take long."""

    def __init__(
        self, work: Callable[[Any], Any], pool: Pool, already_spread: bool = False
    ) -> None:
        super().__init__()
        self._work, self._pool, self._already_spread = work, pool, already_spread

    def expand(self, units: Rows) -> Rows:
        if self._pool.size > 1:
            return units | "Work" >> beam.ParDo(_InPool(self._work, self._pool))
        work = self._work
        spread = units if self._already_spread else units | beam.Reshuffle()
        return spread | "Work" >> beam.Map(lambda unit: work(unit))


class _InPool(beam.DoFn):  # type: ignore[misc]
    def __init__(self, work: Callable[[Any], Any], pool: Pool) -> None:
        self._work, self._pool = work, pool

    def start_bundle(self) -> None:
        self._waiting: list[Any] = []
        self._running: set[Future[Any]] = set()
        self._executor: Executor | None = None

    def process(self, unit: Any) -> Iterator[Any]:
        self._waiting.append(unit)
        # One unit alone is not worth starting a pool for.
        if self._executor or len(self._waiting) > 1:
            self._executor = self._executor or self._pool.executor()
            self._running |= {self._executor.submit(self._work, unit) for unit in self._waiting}
            self._waiting = []
            yield from self._finished(leaving=2 * self._pool.size)

    def finish_bundle(self) -> Iterator[Any]:
        results = [*map(self._work, self._waiting), *self._finished(leaving=0)]
        self._stop_threads()
        yield from map(GlobalWindows.windowed_value, results)

    def _finished(self, leaving: int) -> list[Any]:
        results = []
        try:
            while len(self._running) > leaving:
                done, self._running = wait(self._running, return_when=FIRST_COMPLETED)
                results += [future.result() for future in done]
        except BaseException as error:
            self._stop_threads(at_once=isinstance(error, KeyboardInterrupt))
            raise
        return results

    def _stop_threads(self, at_once: bool = False) -> None:
        """Processes are stopped by whoever runs the pipeline, who also sees a Ctrl-C."""
        if self._executor and not self._pool.processes:
            self._executor.shutdown(wait=not at_once, cancel_futures=True)
