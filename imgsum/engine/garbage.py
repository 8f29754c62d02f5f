"""Tunes Python's garbage collector and the C library's allocator."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def collect_less_often() -> None:
    """Each collection walks the libraries' many objects, and finds little to free. Call it only in
    imgsum's own processes."""
    gc.set_threshold(20_000, 20, 100)


@contextmanager
def importing() -> Iterator[None]:
    """Pauses the collector, which takes a quarter of the time that Beam and torch need to load."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()  # The new objects are now in the oldest generation, without a walk.
        if was_enabled:
            gc.enable()


def keep_freed_memory() -> None:
    """glibc gives large freed blocks back to the system, which must then clear every page of the
    next tensor or tree anew. Call it only in imgsum's own processes."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 128 * 2**20)
