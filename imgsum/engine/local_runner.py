"""The Beam runner for one machine: every core, shuffles on disk, and no open port.

Beam's own local runner holds each shuffle in memory several times over. Its worker processes are
given their share in advance, each load a model, and listen on every interface.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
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

_BUNDLES_A_CORE = 4
_SPREAD_BUNDLES_A_CORE = 32
_MEAN_BUNDLE_BYTES = 64 * 2**20
_LARGE_SHUFFLE_BYTES = 8 * 2**20

_stopped: ContextVar[threading.Event | None] = ContextVar("stopped", default=None)


def raise_if_stopped() -> None:
    """For long work in a thread, which Ctrl-C or another thread's error does not reach."""
    if (stopped := _stopped.get()) and stopped.is_set():
        raise CancelledError


class LocalRunner(PipelineRunner):  # type: ignore[misc]
    """Runs what imgsum's transforms use: ParDo with iterable side inputs, GroupByKey and Flatten,
    in the global window. The calling thread works too, so one core starts no process."""

    def __init__(self, cores: int) -> None:
        self.cores = cores
        self.root = ""
        self._children: dict[int, tuple[Child, threading.Event]] = {}

    def run_pipeline(self, pipeline: beam.Pipeline, options: Any) -> PipelineResult:
        graph, outputs = Graph(pipeline), Outputs()
        # Beside the work where that is local, since the system's own may be small or in memory.
        parent = files.join(self.root, "work/spill") if files.is_local(self.root) else None
        if parent:
            files.remove_folder(parent)  # what a killed run left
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
        def assist(core: int) -> None:
            with stage.catching():
                if threaded:
                    stage.work(_run_here)
                elif child := self._ready_child(core, stage, alone):
                    stage.work(partial(child.call, run_bundle))

        token, threads = _stopped.set(stage.stopped), []
        try:
            with stage.catching():
                threads += [_started(assist, n) for n in range(1, min(workers, len(stage.bundles)))]
                stage.work(_run_here)
            stage.drained.set()
            for thread in threads:
                while thread.is_alive():
                    if stage.errors:
                        self.close()
                    thread.join(0.1)
        except BaseException:  # Ctrl-C, which must not wait for the other threads
            stage.stopped.set()
            stage.drained.set()
            raise
        finally:
            _stopped.reset(token)
        if stage.errors:
            raise stage.errors[0]

    def _ready_child(self, core: int, stage: "_Stage", alone: float) -> Child | None:
        """None if the work runs out first: a starting process never holds a stage up."""
        if core not in self._children:
            if stage.drained.wait(alone) or not stage.bundles:
                return None
            self._children[core] = Child("imgsum.pipeline.recipe"), threading.Event()
            _started(_await, *self._children[core])
        child, ready = self._children[core]
        while not ready.wait(0.02):
            if stage.drained.is_set():
                return None
        return child


class _Stage:
    """Bundles that workers take as they come free."""

    def __init__(self, bundles: Iterable[Bundle], outputs: Outputs) -> None:
        self.bundles, self._outputs = deque(bundles), outputs
        self.errors: list[BaseException] = []
        self.stopped, self.drained = threading.Event(), threading.Event()

    def work(self, run: Callable[[Bundle], Outputs]) -> None:
        while not self.stopped.is_set():
            try:
                bundle = self.bundles.popleft()
            except IndexError:
                return
            self._outputs.update(run(bundle))

    @contextmanager
    def catching(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # noqa: BLE001 - the first is raised when all have stopped
            # A thread ends in silence on SystemExit, and the command would end with its status.
            is_exit = isinstance(error, SystemExit)
            self.errors.append(ImgsumError(f"a worker called exit({error})") if is_exit else error)
            self.stopped.set()


def _seconds_alone(graph: Graph, source: int, outputs: Outputs) -> float:
    """How long a stage runs before it starts processes, which each cost seconds of a core."""
    if graph.nodes[source].kind == "spread":  # whose size is not known
        return 0.5
    return 0 if outputs.size(source) > _LARGE_SHUFFLE_BYTES else 3


def _run_here(bundle: Bundle) -> Outputs:
    return run_bundle(bundle, raise_if_stopped)


def _started(work: Callable[..., None], *args: Any) -> threading.Thread:
    thread = threading.Thread(target=copy_context().run, args=(work, *args), daemon=True)
    thread.start()
    return thread


def _await(child: Child, ready: threading.Event) -> None:
    with suppress(ChildDied):  # it was closed, or its next call says so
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
    """The larger ones first, so that the workers end together."""
    start = 0
    for left in range(count, 0, -1):
        size = 1 + math.ceil(2 * (len(shares) - start - left) / (left + 1))
        yield shares[start : start + size]
        start += size


class _Done(PipelineResult):  # type: ignore[misc]
    def wait_until_finish(self, duration: Any = None) -> Any:
        return self.state
