"""Keeps libraries' remarks on strangers' files off the user's terminal."""

import warnings


def hush_libraries() -> None:
    """For processes that imgsum owns: a program that imports it keeps its own filters."""
    warnings.filterwarnings("ignore", module="PIL")
