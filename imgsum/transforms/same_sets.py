"""A shop may show one set of goods on many pages, each titled for another search."""

from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam

from imgsum.engine.joins import Join, keyed
from imgsum.engine.transform import Rows, Transform
from imgsum.filters.rule_failures import attempt, judged
from imgsum.filters.same_sets import after_verdicts, outlines_by_bucket, verdicts_in
from imgsum.schemas.drops import Kind
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.work import Failure
from imgsum.transforms.common.outcomes import OnlyFor, Outcomes, PartOutcomes
from imgsum.transforms.common.step import Step


class OneGroupASet(Step):
    """Of groups that share 80% of their photos, keeps the best, less the words that none shows."""

    def expand(self, samples: Rows[Sample]) -> Outcomes:
        return samples | OnlyFor([Kind.GROUP], _CompareSets())


class _CompareSets(Transform):
    def expand(self, groups: Rows[Sample]) -> Outcomes:
        outlined = groups | "Outline" >> beam.FlatMap(_outlined).with_outputs("failed", main="ok")
        compared = (outlined.ok,) | "Compare" >> Join(lambda _, bucket: verdicts_in(bucket))
        verdicts = (compared, outlined.failed) | beam.Flatten()
        by_id = keyed(groups, "ById", lambda group: group.id)
        return (by_id, verdicts) | "Judge" >> Join(_judged) | PartOutcomes()


def _outlined(group: Sample) -> list[Any]:
    found = attempt(lambda: list(outlines_by_bucket(group)))
    if isinstance(found, Failure):
        return [beam.pvalue.TaggedOutput("failed", (group.id, found))]
    return found


def _judged(_: str, same: Iterable[Sample], verdicts: Iterable[Any]) -> Iterator[Outcome]:
    failure = next((verdict for verdict in verdicts if isinstance(verdict, Failure)), None)
    for group in same:
        yield from judged(group, failure or (lambda group: after_verdicts(group, verdicts)))
