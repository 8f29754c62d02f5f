"""Transforms that apply rules to samples. Every sample is either kept or gets an audit row."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias, TypedDict

import apache_beam as beam

from imgsum.engine.joins import Join
from imgsum.engine.transform import Rows, Transform
from imgsum.filters.rule_failures import Judge, judged, judged_together
from imgsum.schemas.drops import Dropped, Kind
from imgsum.schemas.samples import Sample


class KeptAndDropped(TypedDict):
    kept: Rows[Sample]
    dropped: Rows[Dropped]


Outcomes: TypeAlias = KeptAndDropped | Any


class ApplyRule(Transform):
    """Applies a rule to each sample, or to each (sample, what was joined to it). The rule yields
    what it keeps, and a `Dropped` for what it does not. If it raises, the sample is dropped."""

    def __init__(self, rule: Callable[[Any], Iterable[Any]]) -> None:
        super().__init__()
        self._rule = rule

    def expand(self, rows: Rows[Any]) -> Outcomes:
        rule = self._rule

        def guarded(row: Any) -> list[Any]:
            return judged(row[0] if isinstance(row, tuple) else row, lambda _: rule(row))

        return rows | "Rule" >> beam.FlatMap(guarded) | PartOutcomes()


class PartOutcomes(Transform):
    """Splits the output of rules into kept samples and audit rows."""

    def expand(self, outcomes: Rows[Any]) -> Outcomes:
        def tag(row: Any) -> list[Any]:
            return [beam.pvalue.TaggedOutput("dropped", row) if isinstance(row, Dropped) else row]

        outputs = outcomes | "Tag" >> beam.FlatMap(tag).with_outputs("dropped", main="kept")
        return {"kept": outputs.kept, "dropped": outputs.dropped}


def then(first: Outcomes, step: Transform) -> Outcomes:
    """Applies `step` to the rows that `first` kept, and merges the dropped rows of both."""
    second = first["kept"] | step
    dropped = (
        first["dropped"],
        second["dropped"],
    ) | f"Dropped({type(step).__name__})" >> beam.Flatten()
    return {"kept": second["kept"], "dropped": dropped}


class OnlyFor(Transform):
    """Applies `step` to the samples of some kinds. The others are kept, and enter no shuffle."""

    def __init__(self, kinds: Sequence[Kind], step: Transform) -> None:
        super().__init__()
        self._kinds, self._step = kinds, step

    def expand(self, samples: Rows[Sample]) -> Outcomes:
        kinds = self._kinds
        others = samples | "Others" >> beam.Filter(lambda sample: sample.kind not in kinds)
        chosen = samples | "Chosen" >> beam.Filter(lambda sample: sample.kind in kinds) | self._step
        return {"kept": (chosen["kept"], others) | beam.Flatten(), "dropped": chosen["dropped"]}


class JudgeByKey(Transform):
    """Groups samples by `key`. `compare` sees each group, and returns the rule for its samples."""

    def __init__(
        self, key: Callable[[Sample], str], compare: Callable[[Iterable[Sample]], Judge]
    ) -> None:
        super().__init__()
        self.key, self.compare = key, compare

    def expand(self, samples: Rows[Sample]) -> Outcomes:
        by_key = samples | "Key" >> ApplyRule(lambda sample: [(self.key(sample), sample)])
        outcomes = (by_key["kept"],) | Join(lambda _, same: judged_together(same, self.compare))
        return (outcomes, by_key["dropped"]) | beam.Flatten() | PartOutcomes()
