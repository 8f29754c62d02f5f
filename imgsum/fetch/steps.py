"""Work that never blocks, so that one thread can do many downloads at once."""

import selectors
import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

POLL_SECONDS = 0.01


@dataclass(slots=True)
class Wait:
    """For a socket to be ready, or for `until` to pass."""

    until: float
    descriptor: int | None = None
    events: int = 0


T = TypeVar("T")
Steps = Generator[float | Wait, None, T]
"""It yields a Wait while it is on the network, and during a polite pause the time at which it can
go on. Times are by time.monotonic."""


def new_selector() -> selectors.BaseSelector:
    """Each wait registers anew, which under epoll would cost two system calls."""
    selector: selectors.BaseSelector = getattr(
        selectors, "PollSelector", selectors.SelectSelector
    )()
    return selector


def finish(steps: Steps[T]) -> T:
    """Do the work now, blocking."""
    while True:
        try:
            step = next(steps)
        except StopIteration as done:
            result: T = done.value
            return result
        seconds = max(0.0, (step.until if isinstance(step, Wait) else step) - time.monotonic())
        if isinstance(step, Wait) and step.descriptor is not None:
            with new_selector() as selector:
                selector.register(step.descriptor, step.events)
                selector.select(seconds)
        else:
            time.sleep(seconds)
