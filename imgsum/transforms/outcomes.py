"""What every transform of the recipe shares: rows are kept or dropped, and never vanish."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias, TypedDict

import apache_beam as beam

from imgsum.engine.transform import Rows, Transform
from imgsum.schemas.drops import Dropped
from imgsum.schemas.samples import Sample


class KeptAndDropped(TypedDict):
    kept: Rows[Sample]
    dropped: Rows[Dropped]


Outcomes: TypeAlias = KeptAndDropped | Any


class ApplyRule(Transform):
    """Applies a rule that yields what it keeps, and a `Dropped` for what it does not. Without a
    rule, it parts rows that are such outcomes already."""

    def __init__(self, rule: Callable[[Any], Iterable[Any]] = lambda outcome: [outcome]) -> None:
        super().__init__()
        self._rule = rule

    def expand(self, rows: Rows[Any]) -> Outcomes:
        rule = self._rule

        def tag(row: Any) -> Iterator[Any]:
            for outcome in rule(row):
                is_drop = isinstance(outcome, Dropped)
                yield beam.pvalue.TaggedOutput("dropped", outcome) if is_drop else outcome

        outputs = rows | "Rule" >> beam.FlatMap(tag).with_outputs("dropped", main="kept")
        return {"kept": outputs.kept, "dropped": outputs.dropped}


def then(first: Outcomes, step: Transform) -> Outcomes:
    """Applies a step to what was kept, and gives all that either dropped."""
    second = first["kept"] | step
    dropped = (first["dropped"], second["dropped"]) | "AllDropped" >> beam.Flatten()
    return {"kept": second["kept"], "dropped": dropped}
