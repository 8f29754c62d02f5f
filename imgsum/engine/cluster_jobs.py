"""Runs a pipeline on a cluster, and leaves no job behind when the launcher is told to stop."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import GoogleCloudOptions

from imgsum.engine.flink import FlinkJob, flink_job, was_not_retried
from imgsum.engine.progress import note
from imgsum.schemas.errors import ImgsumError

_ATTEMPTS = 3
# Dataflow takes some minutes to stop a job, and keeps its name until then.
_NAME_ATTEMPTS = 30
_NAME_PAUSE_SECONDS = 20


def run_on_cluster(pipeline: beam.Pipeline) -> None:
    name = pipeline.options.view_as(GoogleCloudOptions).job_name
    failures = waits = 0
    while True:
        job = _Job(pipeline, name)
        try:
            with _failure_not_logged():
                return job.run()
        except Exception as error:
            # The error is matched by name, since only the gcp extra has its class.
            if type(error).__name__ == "DataflowJobAlreadyExistsError":
                _wait_for_name(name, waits := waits + 1)
            elif was_not_retried(job.result, error) and (failures := failures + 1) < _ATTEMPTS:
                note(f"{name} failed, and the cluster has no restart strategy: running it again.")
            else:
                raise


class _Job:
    def __init__(self, pipeline: beam.Pipeline, name: str) -> None:
        self._pipeline, self._name = pipeline, name
        self.result: Any = None
        self._flink: FlinkJob | None = None

    def run(self) -> None:
        try:
            # A job that is submitted but not yet known here could not be cancelled.
            with _stop_postponed():
                self.result = self._pipeline.run()
                self._flink = flink_job(self.result, self._name, self._pipeline.options)
            with _on_stop(signal.default_int_handler):
                self.result.wait_until_finish()
        except (KeyboardInterrupt, SystemExit):
            self._cancel()
            raise
        except Exception:
            if self._flink:  # A Flink job goes on even if its job server has died.
                with suppress(OSError):
                    self._flink.cancel()
            raise

    def _cancel(self) -> None:
        """Cancels the job, which would otherwise go on writing, and spending, beside the next
        run."""
        if self.result is None:
            return
        try:
            (self._flink or self.result).cancel()
        except Exception as error:  # noqa: BLE001 - each runner has errors of its own
            note(f"Cancel the job {self._name} by hand: {' '.join(str(error).split())[:200]}")


def _wait_for_name(name: str, waits: int) -> None:
    if waits > _NAME_ATTEMPTS:
        raise ImgsumError(
            f"Dataflow's job {name} is still active: cancel it, or let it end, and run again"
        )
    if waits == 1:
        note(f"Waiting for Dataflow's earlier job {name} to end.")
    time.sleep(_NAME_PAUSE_SECONDS)


@contextmanager
def _stop_postponed() -> Iterator[None]:
    stopped = threading.Event()

    def postpone(*_: Any) -> None:
        if stopped.is_set():
            raise KeyboardInterrupt
        stopped.set()
        note("Stopping once the job is submitted; a second Ctrl-C may leave it running.")

    try:
        with _on_stop(postpone):
            yield
    finally:
        if stopped.is_set():
            raise KeyboardInterrupt


@contextmanager
def _on_stop(handler: Callable[..., Any]) -> Iterator[None]:
    """Handles Ctrl-C and SIGTERM, unless the calling program ignores or handles them itself."""
    usual = (signal.SIG_DFL, signal.default_int_handler)
    is_main = threading.current_thread() is threading.main_thread()
    before = {
        number: signal.signal(number, handler)
        for number in (signal.SIGINT, signal.SIGTERM)
        if is_main and signal.getsignal(number) in usual
    }
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextmanager
def _failure_not_logged() -> Iterator[None]:
    """Beam logs a failed job's whole traceback on the root logger, and then raises it too."""

    def keeps(record: logging.LogRecord) -> bool:
        return record.module != "portable_runner" or record.levelno < logging.ERROR

    logging.getLogger().addFilter(keeps)
    try:
        yield
    finally:
        logging.getLogger().removeFilter(keeps)
