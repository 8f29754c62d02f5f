"""Limits how many units of work run at once, on any runner."""

from collections.abc import Callable
from typing import Any

import apache_beam as beam

from imgsum.engine.joins import Join, keyed
from imgsum.engine.transform import MapUnits, Rows, Transform
from imgsum.schemas.ids import bucket, digest


class MapInLanes(Transform):
    """Like `MapUnits`, but at most `lanes` of the elements with a key are worked on at once."""

    def __init__(
        self,
        work: Callable[[Any], Any],
        key: Callable[[Any], str | None],
        lanes: int | None,
        threads: int = 0,
    ) -> None:
        super().__init__()
        self._work, self._key, self._lanes, self._threads = work, key, lanes, threads

    def expand(self, units: Rows[Any]) -> Any:
        work, key, lanes = self._work, self._key, self._lanes
        if not lanes:
            return units | MapUnits(work, self._threads)

        def lane_of(unit: Any) -> str:
            return str(bucket(name, lanes)) if (name := key(unit)) else f"alone-{digest(unit)}"

        return (
            (keyed(units, "Lane", lane_of),)
            | Join(lambda _, lane: [list(lane)])
            | MapUnits(lambda lane: [work(unit) for unit in lane], self._threads)
            | "Results" >> beam.FlatMap(lambda results: results)
        )
