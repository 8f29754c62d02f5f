"""Which of the index's candidates to read.

All candidates stand in one seeded order that does not depend on how many are wanted, so a larger
sample includes a smaller one. The order opens slices gradually, so a small sample needs few of
them, and takes one page of each site in the open slices before a second of any.
"""

import heapq
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from imgsum.schemas.crawl import Part
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.languages import ALL, name_of
from imgsum.schemas.settings import Settings
from imgsum.sources.index.candidates import read_candidates, store_candidates
from imgsum.sources.index.slices import Index, Slice
from imgsum.sources.ranges import RangeReader
from imgsum.storage import files

# Reading 1,000 rows of the index moves about as many bytes as reading one page.
ROWS_PER_PAGE = 1000
FIRST_ROWS = 4_000_000
_FEW_DOMAINS = 100
_FIRST_ROWS_OF_DOMAINS = 100_000_000
_PART_PAGES = 250


@dataclass(slots=True)
class OpenSlice:
    slice: Slice
    ranks: NDArray[np.float64]
    lengths: NDArray[np.int64]
    cpu_ms: int
    taken: int = 0
    """The sample holds this many of its first candidates."""


@dataclass(frozen=True, slots=True)
class PageSample:
    parts: list[Part]
    slices: list[OpenSlice]
    index_rows: float
    """The rows in the whole index, or in the slices that may hold the wanted sites."""


def choose_pages(
    index: Index, store_all: Callable[[list[Slice]], None] | None = None
) -> PageSample:
    """`store_all` may run `store_candidates` on workers. What it leaves is read here."""
    settings, wanted = index.settings, index.settings.input.max_pages
    first_rows = _first_rows(len(set(settings.sites.domains)))
    with RangeReader(settings.input) as reader:
        slices = index.slices(reader)
        needed = _covering(slices, _rows_for(wanted - 1, first_rows)) if wanted else list(slices)
        if store_all and (missing := [s for s in needed if not files.exists(s.table)]):
            store_all(missing)
        opening = (_opened(piece, settings) for piece in chain(needed, slices))
        opened = _take(opening, wanted, first_rows) if wanted else list(map(_take_all, opening))
    if not any(piece.taken for piece in opened):
        where = " on sites.domains" if settings.sites.domains else ""
        names = [name_of(code) for code in settings.languages if code != ALL]
        kinds = "listing or product page" if settings.recipe == "full" else "listing"
        listing = f"{' or '.join(names)} {kinds}".lstrip()
        raise UsageError(f"the index of {', '.join(index.crawls)} has no likely {listing}{where}")
    return PageSample(
        _parts(opened, files.join(index.folder, "parts-1.json")), opened, index.rows()
    )


def _first_rows(domains: int) -> int:
    """How many index rows to open at the start. For a few named sites, it is all that may hold
    them."""
    if not domains:
        return FIRST_ROWS
    return sys.maxsize if domains <= _FEW_DOMAINS else _FIRST_ROWS_OF_DOMAINS


def _rows_for(pages_before: int, first_rows: int) -> int:
    """How much of the index is open when a page is chosen."""
    return max(first_rows, pages_before * ROWS_PER_PAGE)


def _covering(slices: Iterator[Slice], rows: int) -> list[Slice]:
    taken = []
    while rows > 0 and (piece := next(slices, None)):
        taken.append(piece)
        rows -= piece.rows
    return taken


def _opened(piece: Slice, settings: Settings) -> OpenSlice:
    if (table := read_candidates(piece.table)) is None:
        store_candidates(piece, settings)
        if (table := read_candidates(piece.table)) is None:
            raise ImgsumError(f"{piece.table} was written, but cannot be read back")
    cpu_ms = int(table.schema.metadata[b"cpu_ms"])
    return OpenSlice(piece, table["rank"].to_numpy(), table["length"].to_numpy(), cpu_ms)


def _take_all(piece: OpenSlice) -> OpenSlice:
    piece.taken = len(piece.ranks)
    return piece


def _take(opening: Iterator[OpenSlice], wanted: int, first_rows: int) -> list[OpenSlice]:
    opened: list[OpenSlice] = []
    heads: list[tuple[float, int]] = []
    rows = 0
    for count in range(wanted):
        while (rows < _rows_for(count, first_rows) or not heads) and (new := next(opening, None)):
            if len(new.ranks):
                heapq.heappush(heads, (float(new.ranks[0]), len(opened)))
            opened.append(new)
            rows += new.slice.rows
        if not heads:
            break
        _, number = heapq.heappop(heads)
        piece = opened[number]
        piece.taken += 1
        if piece.taken < len(piece.ranks):
            heapq.heappush(heads, (float(piece.ranks[piece.taken]), number))
    return opened


def _parts(opened: list[OpenSlice], memory: str) -> list[Part]:
    """Parts end where those of earlier runs did, so that their scans are reused."""
    earlier = _earlier_spans(memory)
    parts = []
    for piece in opened:
        name = files.name_of(piece.slice.table).partition(".")[0]
        spans, start = earlier.setdefault(name, set()), 0
        while start < piece.taken:
            fresh = min(piece.taken, start - start % _PART_PAGES + _PART_PAGES)
            end = max((e for s, e in spans if s == start and s < e <= fresh), default=fresh)
            spans.add((start, end))
            size = int(piece.lengths[start:end].sum())
            parts.append(Part(piece.slice.path, name, size, start, end, piece.slice.table))
            start = end
    files.write(memory, json.dumps({name: sorted(s) for name, s in earlier.items()}).encode())
    return parts


def _earlier_spans(memory: str) -> dict[str, set[tuple[int, int]]]:
    with suppress(FileNotFoundError, ValueError):  # without them, some pages are read again
        stored = json.loads(files.read(memory))
        return {name: {(start, end) for start, end in spans} for name, spans in stored.items()}
    return {}
