"""The base of every transform, and the way that units of work are spread over workers."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar, get_args, get_origin

import apache_beam as beam
from apache_beam.typehints.decorators import IOTypeHints

T = TypeVar("T")

CORES = -1
"""As a number of threads: one for each core."""

if TYPE_CHECKING:  # Beam's own types say nothing that a checker can use

    class PCollection(Generic[T]):
        pipeline: Any

        def __or__(self, transform: Any) -> Any: ...

    Rows: TypeAlias = PCollection[T] | Any  # what `|` gives is known only to Beam

    class Transform:
        def __ror__(self, rows: Any) -> Any: ...
        def __rrshift__(self, label: str) -> "Transform": ...

    class DoFn: ...

else:
    Rows, DoFn = beam.PCollection, beam.DoFn

    class Transform(beam.PTransform):
        def default_type_hints(self):
            """Passes on only the plain `Rows[T]` annotations of `expand`. Beam warns about
            others."""
            hints = IOTypeHints.empty()
            for name, kind in self.expand.__annotations__.items():
                if get_origin(kind) is Rows and get_origin(row := get_args(kind)[0]) is None:
                    add = hints.with_output_types if name == "return" else hints.with_input_types
                    hints = add(row)
            return hints


class ThreadedDoFn(DoFn):
    """A DoFn that the local runner runs in threads, as it shares a model or mostly waits."""

    threads = CORES


class Spread(Transform):
    """Spreads a few expensive elements over the workers. Beam would keep them on one."""

    def expand(self, rows: Rows[Any]) -> Any:
        return rows | beam.Reshuffle()


class Unfuse(Transform):
    """Ends a local run's stage, so that what is on either side of a `ThreadedDoFn` can run in
    processes. `by_key` keeps (key, value) rows of one key together. A cluster ignores it."""

    def __init__(self, by_key: bool = False) -> None:
        super().__init__()
        self.by_key = by_key

    def expand(self, rows: Rows[Any]) -> Any:
        return rows | beam.Map(lambda row: row)


class MapUnits(Transform):
    """Spreads the elements, and maps them. A local run uses processes, unless given `threads`."""

    def __init__(self, work: Callable[[Any], Any], threads: int = 0) -> None:
        super().__init__()
        self._work, self._threads = work, threads

    def expand(self, units: Rows[Any]) -> Any:
        work, threads = self._work, self._threads
        call = beam.ParDo(_InThreads(work, threads)) if threads else beam.Map(lambda u: work(u))
        return units | Spread() | "Work" >> call


class _InThreads(ThreadedDoFn):
    def __init__(self, work: Callable[[Any], Any], threads: int) -> None:
        self._work, self.threads = work, threads

    def process(self, unit: Any) -> Iterator[Any]:
        yield self._work(unit)
