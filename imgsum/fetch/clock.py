"""The clock that downloads' deadlines are measured on."""

import asyncio
import time

# Shorter pauses still count, or the usual ones between results would stretch every polite wait.
_LONG_PAUSE_SECONDS = 0.25


def deadline_clock() -> float:
    return asyncio.get_running_loop().time()


class PausingLoop(asyncio.SelectorEventLoop):
    """An event loop whose clock leaves out the time between its runs. Otherwise a slow disk or
    bucket, which keeps the loop from running, would make the downloads in flight time out."""

    _paused = 0.0
    _stopped_at = float("inf")

    def time(self) -> float:
        return time.monotonic() - self._paused

    def run_forever(self) -> None:
        if (pause := time.monotonic() - self._stopped_at) > _LONG_PAUSE_SECONDS:
            self._paused += pause
        super().run_forever()
        self._stopped_at = time.monotonic()
