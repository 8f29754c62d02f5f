"""Joins that iterate over a key's values and never hold them all in memory.

One logo may be on a million pages, and CoGroupByKey would build a list of them.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import apache_beam as beam

from imgsum.engine.transform import Rows, Transform

Keyed = Rows[tuple[str, Any]]
Tagged = Iterable[tuple[int, Any]]


def keyed(rows: Rows[Any], label: str, key: Callable[[Any], str] = lambda row: row.key) -> Any:
    return rows | label >> beam.Map(lambda row: (key(row), row))


class Shuffle(Transform):
    """Groups a tuple of keyed PCollections into (key, [(the input's number, value), ...])."""

    def expand(self, inputs: tuple[Keyed, ...]) -> Any:
        tagged = [rows | f"Tag{number}" >> _tag(number) for number, rows in enumerate(inputs)]
        return (tagged | beam.Flatten() if len(tagged) > 1 else tagged[0]) | beam.GroupByKey()


def _tag(number: int) -> Any:
    return beam.Map(lambda row: (row[0], (number, row[1]))).with_output_types(tuple[str, Any])


@dataclass(frozen=True)
class Side:
    """One input's values for a key. It can be iterated many times."""

    tagged: Tagged
    number: int

    def __iter__(self) -> Iterator[Any]:
        return (value for number, value in self.tagged if number == self.number)


class Join(Transform):
    """Joins a tuple of keyed PCollections in one shuffle. `join(key, side, side, ...)` is called
    for each key with each input's values, and yields the output."""

    def __init__(self, join: Callable[..., Iterable[Any]]) -> None:
        super().__init__()
        self._join = join

    def expand(self, inputs: tuple[Keyed, ...]) -> Any:
        join, numbers = self._join, range(len(inputs))
        sides = beam.FlatMap(lambda same: join(same[0], *(Side(same[1], n) for n in numbers)))
        return inputs | Shuffle() | "Join" >> sides


def least(values: Iterable[Any], rank: Callable[[Any], Any]) -> Any:
    """Like `min`, but gives None if empty, and does not call `rank` for a single value."""
    best = None
    for value in values:
        best = value if best is None else min(best, value, key=rank)
    return best


class Gather(Transform):
    """Takes rows with an `id`, and (id, (key, value)) pairs. Gives (row, {key: value})."""

    def expand(self, rows_and_found: tuple[Rows[Any], Keyed]) -> Any:
        rows, found = rows_and_found
        by_id = keyed(rows, "ById", lambda row: row.id)
        return (by_id, found) | Join(lambda _, same, values: ((row, dict(values)) for row in same))


class LookupEach(Transform):
    """Takes rows with an `id`, and a keyed table. Gives (row, {key: value}) for those of the row's
    `keys` that the table has."""

    def __init__(
        self, keys: Callable[[Any], Iterable[str]], rank: Callable[[Any], Any] = repr
    ) -> None:
        super().__init__()
        self._keys, self._rank = keys, rank

    def expand(self, rows_and_table: tuple[Rows[Any], Keyed]) -> Any:
        rows, table = rows_and_table
        keys, rank = self._keys, self._rank

        def find(key: str, ids: Side, values: Side) -> Iterator[tuple[str, Any]]:
            if (best := least(values, rank)) is not None:
                yield from ((row_id, (key, best)) for row_id in ids)

        wanted = rows | "Keys" >> beam.FlatMap(lambda row: ((k, row.id) for k in set(keys(row))))
        return (rows, (wanted, table) | Join(find)) | Gather()


class Collect(Transform):
    """Calls `finish` once with all the rows, on one worker, even if there are none."""

    def __init__(self, finish: Callable[[Iterable[Any]], Iterable[Any]]) -> None:
        super().__init__()
        self._finish = finish

    def expand(self, rows: Rows[Any]) -> Any:
        finish = self._finish
        seed = rows.pipeline | beam.Impulse()
        inputs = keyed(rows, "Rows", lambda _: ""), keyed(seed, "Seed", lambda _: "")
        return inputs | Join(lambda _, every, __: finish(every))
