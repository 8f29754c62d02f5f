"""Crawl files to pages, and to an index of where the images are."""

from functools import partial

from imgsum.schemas.settings import Settings
from imgsum.transforms.base import Rows, Transform
from imgsum.transforms.pools import NO_POOL, MapUnits, Pool
from imgsum.workers.scan import scan_part


class ScanParts(Transform):
    """From `Part`s of archives: a `Unit` for each, holding its pages, captures and aliases.

    A part already scanned with these settings is skipped.
    """

    def __init__(self, root: str, settings: Settings, *, pool: Pool = NO_POOL) -> None:
        super().__init__()
        self._scan, self._pool = partial(scan_part, root=root, settings=settings), pool

    def expand(self, parts: Rows) -> Rows:
        return parts | MapUnits(self._scan, self._pool)
