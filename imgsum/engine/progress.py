"""Progress on standard error. It is read from the files that workers commit, so it works on
every runner."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from tqdm import tqdm

from imgsum.schemas.credentials import without_credentials
from imgsum.schemas.errors import harmless

_LOG_EVERY_SECONDS = 20
# Listing a large folder is expensive, so polling may take only this share of the time.
_POLL_SHARE = 0.02


@dataclass(frozen=True)
class Gauge:
    unit: str
    total: int | None
    read: Callable[[], int]
    """A count that rises by `total` while the job runs."""


def note(message: str) -> None:
    print(harmless(without_credentials(message)), file=sys.stderr, flush=True)


@contextmanager
def showing(label: str, gauge: Gauge | None) -> Iterator[None]:
    """Shows a live bar on a terminal, and writes a line now and then to a log."""
    on_terminal = sys.stderr.isatty()
    if not on_terminal:
        note(label)
    bar = tqdm(
        desc=label,
        total=gauge.total if gauge else None,
        unit=f" {gauge.unit}" if gauge else "",
        bar_format=None if gauge else "{desc} [{elapsed}]",
        leave=gauge is not None,
        disable=not on_terminal,
    )
    began, ended = time.monotonic(), threading.Event()
    start = gauge.read() if gauge else 0

    def show() -> None:
        done = gauge.read() - start if gauge else 0
        if on_terminal:
            bar.n = min(done, bar.total or done)
            bar.refresh()
        elif gauge:
            elapsed = time.monotonic() - began
            note(
                tqdm.format_meter(done, gauge.total or 0, elapsed, 0, label, unit=f" {gauge.unit}")
            )

    def poll() -> None:
        least = pause = 0.5 if on_terminal else _LOG_EVERY_SECONDS
        while not ended.wait(pause):
            before = time.monotonic()
            with suppress(OSError):
                show()
            pause = max(least, (time.monotonic() - before) / _POLL_SHARE)

    watcher = threading.Thread(target=poll, daemon=True)
    watcher.start()
    try:
        yield
        if on_terminal:
            show()
    finally:
        ended.set()
        watcher.join()
        bar.close()
