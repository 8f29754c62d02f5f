"""Reads the model-written word lists in words/."""

from functools import cache
from importlib.resources import files


@cache
def word_list(name: str) -> tuple[str, ...]:
    """Entries are separated by white space, and "_" joins the words of a phrase."""
    lines = (files(__package__) / "words" / f"{name}.txt").read_text("utf-8").splitlines()
    entries = (entry for line in lines if not line.startswith("#") for entry in line.split())
    return tuple(entry.replace("_", " ") for entry in entries)
