"""A Fetcher for code that does not use asyncio."""

import asyncio
import threading
from contextlib import closing

from imgsum.fetch.fetcher import PURPOSE, Fetcher
from imgsum.schemas.fetch import Download
from imgsum.schemas.settings.fetch import FetchSettings


class BlockingFetcher:
    """Runs a Fetcher on a thread of its own. Any number of threads may call `get`."""

    def __init__(self, settings: FetchSettings, purpose: str = PURPOSE) -> None:
        self._fetcher = Fetcher(settings, purpose)
        self._runner = asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)
        self._loop = self._runner.get_loop()
        self._closed = asyncio.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def get(self, url: str, accept: str, *, obey_robots: bool = True) -> Download:
        """See `Fetcher.get`."""
        download = self._fetcher.get(url, accept, obey_robots=obey_robots)
        return asyncio.run_coroutine_threadsafe(download, self._loop).result()

    def close(self) -> None:
        """Cancels the downloads in flight and closes the connections."""
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closed.set)
            self._thread.join()

    def _run(self) -> None:
        with closing(self._fetcher), self._runner:
            self._runner.run(self._closed.wait())
