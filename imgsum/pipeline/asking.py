"""The stages that put questions to a back end: find what is new, then ask it."""

import math
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

import apache_beam as beam

from imgsum.annotators.backends import Backend
from imgsum.annotators.google.meters import Meter
from imgsum.pipeline.job import Job
from imgsum.pipeline.progress import Gauge, note
from imgsum.pipeline.stage import Plan, Stage
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.work import Question
from imgsum.storage import files
from imgsum.storage.units import QUESTIONS, Table
from imgsum.transforms.annotate import Ask, ReadAnswers, Unanswered, answers_cached
from imgsum.transforms.answers import QUESTIONS_A_UNIT
from imgsum.transforms.pools import Pool

_PRICE = "millionths"


def ask(
    job: Job,
    what: str,
    backend: Backend,
    source: Stage,
    table: Table[Any],
    questions: Callable[[Any], Iterable[Question]],
    *depends_on: Any,
) -> Stage:
    """Afterwards the back end's cache answers the `questions` of every row in `source`."""
    stage = job.stage(f"ask-{what}", source, backend.identity, job.retries, *depends_on)
    if stage.is_done:
        return stage
    meter, things = backend.meter, what.removeprefix("google-")

    def find_new(plan: Plan) -> None:
        asked = plan.read(table, source) | "Questions" >> beam.FlatMap(questions)
        answers = plan.pipeline | ReadAnswers(job.root, backend)
        new = (asked, answers) | Unanswered(job.retry_failed)
        plan.deal(QUESTIONS, new, rows_per_file=QUESTIONS_A_UNIT)
        if meter:
            price = meter.price
            plan.count("Price", new, lambda question: {_PRICE: price(question)})

    new = job.run(job.fresh_stage(f"new-{what}"), f"Finding new {things}", find_new)
    count = new.counts[QUESTIONS.name]
    if not count:
        stage.finish([])
        return stage
    pool = job.runner.threads
    if meter:
        _budget(job, meter, f"{count:,} {things}", count, new.counts[_PRICE])
        # Lanes mostly wait, so they need no core each.
        pool = Pool(job.settings.google.lanes) if job.runner.in_process else pool

    def put(plan: Plan) -> None:
        plan.keep(plan.holding(new, QUESTIONS) | Ask(job.root, backend, pool=pool))

    gauge = Gauge(things, count, lambda: answers_cached(job.root, backend))
    try:
        return job.run(stage, f"Annotating {count:,} {things}", put, gauge)
    except BaseException:
        if meter:
            # Lanes outlive a stopped launcher's thread, and stop when their questions are gone.
            files.remove_folder(new.path(""))
        raise


def _budget(job: Job, meter: Meter, things: str, count: int, price: int) -> None:
    """Says what a stage will cost, and refuses one that would pass the cap."""
    job.spent += price
    calls = math.ceil(count / meter.at_once)
    time = timedelta(seconds=math.ceil(60 * count / meter.per_minute))
    note(
        f"Google {meter.service}: {things} (about {calls:,} call{'s' * (calls != 1)}), "
        f"taking about {time}. Estimate at list prices: {_dollars(price)}, "
        f"or {_dollars(job.spent)} with this run's earlier stages."
    )
    cap = job.settings.google.max_dollars
    if cap is not None and job.spent > round(cap * 1e6):
        raise ImgsumError(
            f"{things} would take this run to {_dollars(job.spent)}, past google.max_dollars "
            f"({cap:g}), so none was sent: raise the cap or use fewer inputs; earlier work is kept"
        )


def _dollars(millionths: int) -> str:
    return f"${math.ceil(millionths / 10_000) / 100:,.2f}"
