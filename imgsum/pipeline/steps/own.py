"""A user's step, as a step of the recipe."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import apache_beam as beam

from imgsum.custom_steps.checked import CheckedStep
from imgsum.custom_steps.processes import StepRun
from imgsum.engine.cache import AnnotatedEach
from imgsum.engine.jobs import Checkpoint
from imgsum.filters.samples import gives_samples
from imgsum.pipeline.step import Flow, Step
from imgsum.schemas.drops import Drop, Dropped
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.work import StepAnnotation
from imgsum.storage.work_tables import AUDIT
from imgsum.transforms.outcomes import ApplyRule
from imgsum.transforms.own_steps import (
    PhotoStepCache,
    page_after,
    photos_after,
    sample_after,
    step_questions,
)


def own_step(checked: CheckedStep, place: int) -> Step:
    label = f"{checked.name}-{place}"
    return Step(
        checked.name,
        checked.about,
        partial(_lay_out, checked, label),
        checked.version,
        settings=["groups.min_images", "images"] if checked.of == "photo" else [],
        reasons={**checked.reasons, Drop.STEP_FAILED.value: Drop.STEP_FAILED.meaning},
        columns=[column.name for column in checked.columns],
        prepare=lambda build: (checked.key, build.retries),
        check=partial(_refuse_total_failure, checked.name, label),
        own=checked.of,
    )


def _lay_out(checked: CheckedStep, label: str, flow: Flow) -> None:
    limits, added = flow.settings.groups, flow.build.added_columns
    kind, rows = checked.of, flow.rows
    run = StepRun(checked, flow.root, flow.settings.images)

    def seen(row: Any) -> list[tuple[str, int]]:
        count = gives_samples(row) if kind == "page" else row.kind == kind
        return [(f"seen/{label}", len(row.photos) if kind == "photo" else count)]

    flow.plan.count(f"Seen({label})", rows, seen)
    if kind == "page":
        judged = rows | label >> beam.Map(lambda page: (page.drop_reason, page_after(run, page)))
        flow.rows = judged | f"Pages({label})" >> beam.Values()
        reasons = judged | f"New({label})" >> beam.FlatMapTuple(
            lambda before, page: [page.drop_reason] * (page.drop_reason is not before)
        )
    else:
        rule = ApplyRule(lambda sample: sample_after(run, sample, added))
        if kind == "photo":
            cache = PhotoStepCache(run)
            rows |= f"Photos({label})" >> AnnotatedEach(cache, step_questions)
            flow.plan.count(f"Replaced({label})", rows, _replaced)
            rule = ApplyRule(lambda joined: photos_after(joined[0], joined[1], limits))
        flow.take(outcomes := rows | label >> rule)
        reasons = outcomes["dropped"] | f"New({label})" >> beam.Map(lambda row: row.reason)
    flow.plan.count(
        f"Failed({label})", reasons, lambda r: [(f"failed/{label}", r is Drop.STEP_FAILED)]
    )


def _replaced(joined: tuple[Any, Mapping[str, StepAnnotation]]) -> list[tuple[str, int]]:
    return [("replaced", sum(bool(found.replacement) for found in joined[1].values()))]


def _is_failure(row: Dropped, name: str) -> bool:
    return row.reason is Drop.STEP_FAILED and row.detail.startswith(f"{name}: ")


def _refuse_total_failure(name: str, label: str, job: Checkpoint) -> None:
    if 0 < (seen := job.counts[f"seen/{label}"]) <= job.counts[f"failed/{label}"]:
        audit = (row for unit in job.units() for row in unit.rows(job.root, AUDIT))
        error = next(row for row in audit if _is_failure(row, name)).detail.removeprefix(
            f"{name}: "
        )
        raise ImgsumError(f"the step {name} failed on every record ({seen:,}): {error}")
