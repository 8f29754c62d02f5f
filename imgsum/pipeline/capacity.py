"""Warns before a local run that may not fit in memory."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from imgsum.engine.progress import note
from imgsum.engine.runners import Runner
from imgsum.schemas.crawl import Part
from imgsum.storage.work_tables import CAPTURES

# docs/figures.md says where these come from.
BASE_BYTES = 3 * 10**9
BYTES_A_WORKER = 3 * 10**8
BYTES_A_PHOTO = 4000
_PHOTOS_A_GIGABYTE = 1100
_PHOTOS_A_LISTING = 11
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def photos_expected(parts: Sequence[Part]) -> int:
    """Guesses the number of photos from the input's size. A file of unknown size counts as 1 GB,
    like Common Crawl's, and every page that the index chose counts as a listing."""
    gigabytes = sum(part.size / 1e9 if part.stamp else 1 for part in parts if not part.table)
    listings = sum((part.end or 0) - part.start for part in parts if part.table)
    return round(gigabytes * _PHOTOS_A_GIGABYTE) + listings * _PHOTOS_A_LISTING


def photos_found(counts: Counter[str]) -> int:
    return max(counts["shown"], counts[CAPTURES.name])


def warn_if_too_large(runner: Runner, photos: int) -> None:
    needed = BASE_BYTES + runner.cores * BYTES_A_WORKER + photos * BYTES_A_PHOTO
    memory = _memory()
    if runner.is_local and needed > memory:
        note(
            f"Warning: a build of some {photos:,} photos may need {needed / 1e9:.0f} GB of memory, "
            f"and this machine has {memory / 1e9:.0f} GB. Use --max-files, --max-pages or fewer "
            "--workers, or run on a cluster."
        )


def _memory() -> int:
    total: int = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # no container, or one without a limit
        return min(total, int(CONTAINER_LIMIT.read_text()))
    return total
