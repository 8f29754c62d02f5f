"""Looks for many patterns in one pass over some bytes, in linear time."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Generic, TypeVar
from weakref import WeakSet

import hyperscan
from platformdirs import user_cache_path

from imgsum.schemas.ids import digest

Name = TypeVar("Name")

_ALL: "WeakSet[PatternSet[Any]]" = WeakSet()


class PatternSet(Generic[Name]):
    """Named regular expressions that ignore ASCII case. They may not look ahead or behind.

    A name may have a list of them, of which any may match. Hyperscan is several times as fast where
    it can search for an expression's fixed words first, and gives that up for a large choice of
    short words, or after a repeat that has no limit.
    """

    _flags = hyperscan.HS_FLAG_CASELESS | hyperscan.HS_FLAG_SINGLEMATCH

    def __init__(self, patterns: Mapping[Name, str | Sequence[str]]) -> None:
        self.names = list(patterns)
        self._expressions = [
            (number, expression.encode())
            for number, some in enumerate(patterns.values())
            for expression in ([some] if isinstance(some, str) else some)
        ]
        self._of_thread = threading.local()
        _ALL.add(self)

    def found_in(self, data: bytes) -> set[Name]:
        """The names of the patterns that match somewhere."""
        found: set[Name] = set()
        self._scan(data, lambda index, *_: found.add(self.names[index]))
        return found

    def _scan(self, data: bytes, on_match: Callable[..., bool | None]) -> None:
        if not hasattr(self._of_thread, "scratch"):  # Two scans must not share their work space.
            self._of_thread.scratch = hyperscan.Scratch(self._database)
        self._database.scan(data, on_match, scratch=self._of_thread.scratch)

    @cached_property
    def _database(self) -> hyperscan.Database:
        """Compiling takes over a second of each process's start, so the result is kept on disk.
        Hyperscan refuses a file that is damaged, or from another version or kind of CPU."""
        path = user_cache_path("imgsum") / "patterns" / digest(repr(self._expressions), self._flags)
        with suppress(OSError, hyperscan.error):
            return hyperscan.loadb(path.read_bytes(), hyperscan.HS_MODE_BLOCK)
        database = hyperscan.Database()
        ids, expressions = zip(*self._expressions, strict=True)
        database.compile(expressions=expressions, ids=ids, flags=self._flags)
        with suppress(OSError):  # A worker's home may be read-only.
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(hyperscan.dumpb(database))
        return database


class PatternSequence(PatternSet[Name]):
    """Patterns of which every match counts."""

    _flags = hyperscan.HS_FLAG_CASELESS

    def is_accepted(self, data: bytes, accepts: Callable[[Name, int], bool]) -> bool:
        """Gives `accepts` each match's name and end in turn, until it returns True."""
        try:
            self._scan(data, lambda index, _, end, *__: accepts(self.names[index], end))
        except hyperscan.ScanTerminated:
            return True
        return False


def compile_all() -> None:
    """Compiles every `PatternSet` now. Otherwise each is compiled at its first search."""
    for patterns in _ALL:
        patterns.found_in(b"")
