"""A cache for expensive annotations, so that each is made once across all runs in a folder."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import apache_beam as beam
from apache_beam.transforms.window import GlobalWindows

from imgsum.engine.joins import Gather, Keyed, Shuffle, Side, least
from imgsum.engine.tables import Generate
from imgsum.engine.transform import Rows, Spread, ThreadedDoFn, Transform, Unfuse
from imgsum.schemas.ids import digest
from imgsum.storage import files
from imgsum.storage.packs import PackWriter
from imgsum.storage.units import MARKER, Table, UnitWriter, finished, once

CACHES = "work/cache"
# Annotations are stored in units of this many, which is the most that a killed worker loses.
# Smaller units would leave a cluster with millions of files.
_REQUESTS_A_UNIT = 256
_ROWS_HELD = 5000


class Cache(ABC):
    """Requests and annotations both have a `key`, and an annotation has an `error` or None."""

    def __init__(self, root: str, name: str, table: Table[Any], retry: int = 0) -> None:
        """`name` must change with anything that changes the annotations. A `retry` other than 0
        makes cached errors be tried again, and must differ from run to run."""
        self.root, self.folder, self.table, self.retry = root, f"{CACHES}/{name}", table, retry

    @abstractmethod
    def annotate(self, requests: Sequence[Any], pack: PackWriter) -> Iterable[Any]:
        """An annotation for each request. Its bytes, if it has any, go into `pack`."""

    def paths(self) -> list[str]:
        return files.listing(files.join(self.root, self.folder), suffix=MARKER)

    def read(self, path: str) -> Iterable[Any]:
        """The annotations of one unit. A damaged unit gives none, so they are made again."""
        *_, folder, name = path.removesuffix(MARKER).split("/")
        unit = finished(self.root, f"{CACHES}/{folder}/{name}")
        return unit.rows(self.root, self.table) if unit else ()

    def is_current(self, annotation: Any) -> bool:
        return True

    def refreshed(self, annotation: Any) -> Any:
        """Updates an annotation that is not current, which is cheaper than making it again."""
        return annotation

    def annotated(self, once_a_key: bool = False) -> "Annotated":
        return Annotated(self, once_a_key)

    def settled(self, annotations: Iterable[Any]) -> Any:
        """The best of a key's cached annotations, or None if the request must be made (again)."""
        best = least(annotations, annotation_rank)
        return None if best and best.error and self.retry else best

    def add(self, requests: Sequence[Any]) -> Iterable[Any]:
        """Annotates and stores the requests. Their unit is named after them, so a retry finds
        it."""

        def work(unit: UnitWriter) -> None:
            began = time.thread_time()
            for annotation in self.annotate(requests, unit.pack):
                unit.add(self.table, annotation)
            unit.counts["cpu_ms"] = round(1000 * (time.thread_time() - began))

        name = digest([request.key for request in requests], self.retry)[:16]
        unit = once(self.root, f"{self.folder}/{name}-{len(requests)}", work)
        return unit.rows(self.root, self.table)

    def size(self) -> int:
        """The number of annotations. It needs only a listing, since a unit's name holds its
        size."""
        markers = files.listing(files.join(self.root, self.folder), suffix=MARKER)
        return sum(int(path.removesuffix(MARKER).rpartition("-")[2]) for path in markers)


def annotation_rank(annotation: Any) -> tuple[bool, str]:
    return annotation.error is not None, repr(annotation)


class ReadCache(Transform):
    """Reads (key, annotation) pairs from a cache. Applied to a PCollection in place of the
    pipeline, it waits for an element before it reads."""

    def __init__(self, cache: Cache) -> None:
        super().__init__()
        self._cache = cache

    def expand(self, start: Any) -> Any:
        cache = self._cache
        is_element = isinstance(start, beam.PCollection)
        paths = start | (
            beam.FlatMap(lambda _: cache.paths()) if is_element else Generate(cache.paths)
        )
        return (
            paths | Spread() | "Read" >> beam.FlatMap(lambda p: ((a.key, a) for a in cache.read(p)))
        )


class Annotated(Transform):
    """Takes (key, (row, request)), and gives (row, annotation). One shuffle both looks up the cache
    and brings equal requests together."""

    def __init__(self, cache: Cache, once_a_key: bool = False) -> None:
        super().__init__()
        self.cache, self._most_rows = cache, 1 if once_a_key else None

    def expand(self, rows: Keyed) -> Any:
        return self.joined(rows, self.cache, rows.pipeline)

    def joined(self, rows: Keyed, cache: Cache, start: Any) -> Any:
        most_rows = self._most_rows

        def look_up(key: str, every: Side, stored: Side) -> Iterator[Any]:
            same, found = islice(every, most_rows), cache.settled(stored)
            if found and cache.is_current(found):
                return ((row, found) for row, _ in same)
            return (beam.pvalue.TaggedOutput("missing", (key, (*row, found))) for row in same)

        sides = beam.FlatMapTuple(lambda key, both: look_up(key, Side(both, 0), Side(both, 1)))
        looked_up = (
            (rows, start | "Stored" >> ReadCache(cache))
            | Shuffle()
            | "LookUp" >> sides.with_outputs("missing", main="found")
        )
        made = (
            looked_up.missing
            | "Before" >> Unfuse(by_key=True)
            | "Annotate" >> beam.ParDo(_AnnotateMissing(cache))
            | "After" >> Unfuse()
        )
        return (looked_up.found, made) | beam.Flatten()


class _AnnotateMissing(ThreadedDoFn):
    """Annotates in batches. The rows of one key arrive together, and share one request."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def start_bundle(self) -> None:
        self._requests: dict[str, Any] = {}
        self._rows: list[tuple[str, Any]] = []
        self._recent: dict[str, Any] = {}

    def process(self, missing: tuple[str, tuple[Any, Any, Any]]) -> Iterator[Any]:
        key, (row, request, outdated) = missing
        if outdated and key not in self._recent:
            self._recent = {key: self._cache.refreshed(outdated)}
        if key in self._recent:
            yield row, self._recent[key]
            return
        self._requests[key] = request
        self._rows.append((key, row))
        if len(self._requests) >= _REQUESTS_A_UNIT or len(self._rows) >= _ROWS_HELD:
            yield from self._annotated()

    def finish_bundle(self) -> Iterator[Any]:
        if self._rows:
            yield from map(GlobalWindows.windowed_value, self._annotated())

    def _annotated(self) -> list[Any]:
        made = self._cache.add([self._requests[key] for key in sorted(self._requests)])
        self._recent = {annotation.key: annotation for annotation in made}
        rows, self._requests, self._rows = self._rows, {}, []
        return [(row, self._recent[key]) for key, row in rows]


class AnnotatedOnce(Transform):
    """Takes rows that make at most one request, and gives (row, its annotation or None)."""

    def __init__(self, cache: Cache, requests: Callable[[Any], Iterable[Any]]) -> None:
        super().__init__()
        self._cache, self._requests = cache, requests

    def expand(self, rows: Rows[Any]) -> Any:
        requests = self._requests
        paired = rows | "Request" >> beam.Map(lambda row: (next(iter(requests(row)), None), row))
        spared = paired | "Spared" >> beam.FlatMapTuple(lambda r, row: [] if r else [(row, None)])
        found = (
            paired
            | "Keyed" >> beam.FlatMapTuple(lambda r, row: [(r.key, (row, r))] if r else [])
            | self._cache.annotated()
        )
        return (found, spared) | beam.Flatten()


class AnnotatedEach(AnnotatedOnce):
    """Takes rows with an `id`, and gives (row, {key: annotation}) for all the row's `requests`."""

    def expand(self, rows: Rows[Any]) -> Any:
        requests = self._requests
        found = (
            rows
            | "Requests" >> beam.FlatMap(lambda row: ((r.key, (row.id, r)) for r in requests(row)))
            | self._cache.annotated()
            | "ByRow" >> beam.MapTuple(lambda row, annotation: (row, (annotation.key, annotation)))
        )
        return (rows, found) | Gather()
