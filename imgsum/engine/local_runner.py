"""The default Beam runner for one machine. It uses every core, shuffles on disk and opens no port.

Beam's own local runner holds each shuffle in memory several times over. Its worker processes get
their share of the work in advance, each load their own model, and listen on every interface.
"""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import apache_beam as beam
from apache_beam.runners.runner import PipelineResult, PipelineRunner, PipelineState

from imgsum.engine.children import Child, ChildDied
from imgsum.engine.fusion import Bundle, Graph, Outputs, run_bundle
from imgsum.engine.guard import stop_children
from imgsum.schemas.errors import ImgsumError
from imgsum.storage import files
from imgsum.storage.options import StorageOptions

_BUNDLES_A_CORE = 4
_SPREAD_BUNDLES_A_CORE = 32
_MEAN_BUNDLE_BYTES = 64 * 2**20
_LARGE_SHUFFLE_BYTES = 8 * 2**20
_CHILD_START_SECONDS = 2


def raise_if_stopped() -> None:
    """Call this during long work, since Python cannot interrupt a thread from outside.

    It raises in a worker of the local runner after Ctrl-C or another worker's error.
    """
    thread = threading.current_thread()
    if isinstance(thread, _Worker) and thread.stage.stopped.is_set():
        raise CancelledError


class LocalRunner(PipelineRunner):  # type: ignore[misc]
    """Runs the part of Beam that imgsum's transforms use, and refuses the rest (see `Graph`).

    The first worker of a stage is always a thread of this process, so one core starts no child.
    """

    def __init__(self, cores: int) -> None:
        self.cores = cores
        self.root = ""
        self._children: dict[int, tuple[Child, threading.Event]] = {}

    def run_pipeline(self, pipeline: beam.Pipeline, options: Any) -> PipelineResult:
        graph, outputs = Graph(pipeline), Outputs()
        # Spill into a local output folder, since the system's /tmp may be small or in memory.
        parent = files.join(self.root, "work/spill") if files.is_local(self.root) else None
        if parent:
            files.remove_folder(parent)  # A killed run may have left it.
            os.makedirs(parent)
        with TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as spill:
            for source in graph.sources:
                threads = graph.threads(source)
                workers = threads if threads > 0 else self.cores
                stage = _Stage(_bundles(graph, source, outputs, spill, workers), outputs)
                self._run(stage, workers, bool(threads), _seconds_alone(graph, source, outputs))
                outputs.discard(source)
        return _Done(PipelineState.DONE)

    def close(self) -> None:
        stop_children(self.root)
        while self._children:
            self._children.popitem()[1][0].close()

    def _run(self, stage: "_Stage", workers: int, threaded: bool, alone: float) -> None:
        def work(core: int) -> None:
            if threaded or core == 0:
                stage.work(partial(run_bundle, check=raise_if_stopped))
            elif child := self._ready_child(core, stage, alone):
                stage.work(partial(child.call, run_bundle))

        threads = [
            _Worker(stage, partial(work, n)) for n in range(min(workers, len(stage.bundles)))
        ]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                while thread.is_alive():
                    if stage.errors:
                        self.close()
                    thread.join(0.1)
        except BaseException:  # Ctrl-C, which must not wait for the workers
            stage.stop()
            raise
        if stage.errors:
            raise stage.errors[0]

    def _ready_child(self, core: int, stage: "_Stage", alone: float) -> Child | None:
        """The core's child process, or None if the stage runs out of work before it is ready."""
        if core not in self._children:
            if not stage.lasts(alone):
                return None
            self._children[core] = Child("imgsum.recipe"), threading.Event()
            threading.Thread(target=_await, args=self._children[core], daemon=True).start()
        child, ready = self._children[core]
        while not ready.wait(0.02):
            if stage.drained.is_set():
                return None
        return child


class _Stage:
    """The bundles between two shuffles, which workers take as they come free."""

    def __init__(self, bundles: Iterable[Bundle], outputs: Outputs) -> None:
        self.bundles, self._outputs = deque(bundles), outputs
        self._shares, self._began = self._shares_left(), time.monotonic()
        self.errors: list[BaseException] = []
        self.stopped, self.drained = threading.Event(), threading.Event()

    def work(self, run: Callable[[Bundle], Outputs]) -> None:
        while not self.stopped.is_set():
            try:
                bundle = self.bundles.popleft()
            except IndexError:
                self.drained.set()
                return
            self._outputs.update(run(bundle))

    def lasts(self, alone: float) -> bool:
        """Waits for `alone` seconds, and then until the stage has outlasted a child's start, or
        will at the pace so far. False if the work runs out first."""
        while not self.drained.wait(alone) and (left := self._shares_left()):
            spent = time.monotonic() - self._began
            # The pace alone misleads in a resumed stage, whose first shares take no time.
            expected = left * spent / max(self._shares - left, 1)
            if not alone or max(spent, expected) > _CHILD_START_SECONDS:
                return True
        return False

    def _shares_left(self) -> int:
        return sum(len(bundle.shares) for bundle in self.bundles.copy())

    def stop(self) -> None:
        self.stopped.set()
        self.drained.set()


class _Worker(threading.Thread):
    """A thread that works on one stage. An error in it stops the whole stage."""

    def __init__(self, stage: _Stage, work: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self.stage, self._work = stage, work
        self._storage = StorageOptions.current()

    def run(self) -> None:
        try:
            # After Ctrl-C a worker may outlast its build, and must not take the next one's options.
            with self._storage.applied():
                self._work()
        except SystemExit as error:  # which would end the command with its status and no message
            self._fail(ImgsumError(f"a worker called exit({error})"))
        except BaseException as error:  # noqa: BLE001 - the runner raises the first one
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        self.stage.errors.append(error)
        self.stage.stop()


def _seconds_alone(graph: Graph, source: int, outputs: Outputs) -> float:
    """How long a stage runs before it starts child processes, which each take seconds to load."""
    if graph.nodes[source].kind == "spread":  # Its size is not known.
        return 0.5
    return 0 if outputs.size(source) > _LARGE_SHUFFLE_BYTES else 3


def _await(child: Child, ready: threading.Event) -> None:
    with suppress(ChildDied):  # It was closed, or its next call reports the death.
        child.call(int)
    ready.set()


def _bundles(
    graph: Graph, source: int, outputs: Outputs, spill: str, workers: int
) -> Iterator[Bundle]:
    kind = graph.nodes[source].kind
    shares = [b""] if kind == "impulse" else outputs.shares(source)
    each = _SPREAD_BUNDLES_A_CORE if kind == "spread" else _BUNDLES_A_CORE
    least = math.ceil(outputs.size(source) / _MEAN_BUNDLE_BYTES)
    count = min(len(shares), max(least, each * workers if workers > 1 else 1))
    for some in _shrinking(shares, count):
        yield Bundle(graph, source, some, outputs.side_input(source), spill)


def _shrinking(shares: list[Any], count: int) -> Iterator[list[Any]]:
    """Splits the shares into bundles, the larger first, so that the workers finish together."""
    start = 0
    for left in range(count, 0, -1):
        size = 1 + math.ceil(2 * (len(shares) - start - left) / (left + 1))
        yield shares[start : start + size]
        start += size


class _Done(PipelineResult):  # type: ignore[misc]
    def wait_until_finish(self, duration: Any = None) -> Any:
        return self.state
