"""Tunes Python's garbage collector, in imgsum's own processes only."""

import gc


def collect_less_often() -> None:
    """Each collection walks the libraries' many objects, and finds little to free."""
    gc.set_threshold(20_000, 20, 100)
