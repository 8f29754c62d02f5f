"""Runs a recipe's jobs in turn, each unless its result is already there."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import apache_beam as beam

from imgsum.engine.guard import stop_children
from imgsum.engine.jobs import Checkpoint, Plan, run_job
from imgsum.engine.progress import note
from imgsum.models.backends import Backend
from imgsum.pipeline.balance import check_balance
from imgsum.pipeline.capacity import photos_found, warn_if_too_large
from imgsum.pipeline.step import Build, Flow, Job, Step
from imgsum.pipeline.steps.pages import backend_cache
from imgsum.schemas.crawl import Part
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.ids import digest
from imgsum.storage.work_tables import PENDING_PAGES
from imgsum.transforms.paid import PaidAnnotated, check_cap, dollars

_SMALL_CRAWL_BYTES = 4 * 2**20


def active(recipe: Sequence[Job], build: Build) -> list[Job]:
    """With only the steps that apply. A paid step starts a job, so that it can be priced first."""
    return [cut for job in recipe for cut in _cut(job, build) if cut.steps]


def _cut(job: Job, build: Build) -> Iterator[Job]:
    steps: list[Step] = []
    for step in (step for step in job.steps if step.when(build)):
        if steps and _is_paid(step, build):
            yield replace(job, steps=steps)
            job, steps = replace(job, reads=job.reads or PENDING_PAGES), []
        steps.append(step)
    yield replace(job, steps=steps)


def _is_paid(step: Step, build: Build) -> bool:
    return bool(step.requests and step.model and build.backends[step.model].meter)


def execute(jobs: Sequence[Job], build: Build) -> None:
    key, is_warm = "", False
    for place, job in enumerate(jobs):
        key = digest(key, [(step.key(build), step.prepare(build)) for step in job.steps])
        checkpoint = Checkpoint(build.root, job.name, key[:12])
        if job is jobs[-1]:  # its files are moved away
            checkpoint = Checkpoint.fresh(build.root, job.name)
        if not checkpoint.is_done:
            if build.runner.local and not is_warm:
                roles = dict.fromkeys(step.model for later in jobs[place:] for step in later.steps)
                _warm([build.backends[role] for role in roles if role], build.parts)
                is_warm = True
            _run(job, checkpoint, build)
        try:
            check_balance(job.name, checkpoint.counts, build.counts)
            for step in job.steps:
                step.check(checkpoint)
        except ImgsumError:
            checkpoint.remove()
            raise
        build.done.append(checkpoint)
        if job.name == "photos":  # the last to read archives
            stop_children(build.root)
        if not place:
            warn_if_too_large(build.runner, photos_found(checkpoint.counts))


def _run(job: Job, checkpoint: Checkpoint, build: Build) -> None:
    def lay_out(plan: Plan) -> None:
        flow = Flow(build, plan, job.reads)
        for step in job.steps:
            step.lay_out(flow)
        flow.write_audit()
        if flow.table:
            plan.write(flow.table, flow.rows)

    build.check_lock()
    if _is_paid(job.steps[0], build):
        _price(job, build)
    gauge = next((step.gauge(build) for step in job.steps if step.gauge), None)
    run_job(build.runner, checkpoint, job.label, lay_out, gauge)


def _warm(backends: Sequence[Backend], parts: Sequence[Part]) -> None:
    """Loads the built-in models while other work runs. An error shows when one is needed."""
    # Few texts need the entity model, so a small crawl may well do without it.
    if sum(part.size or _SMALL_CRAWL_BYTES for part in parts) < _SMALL_CRAWL_BYTES:
        backends = [backend for backend in backends if backend.role != "language"]

    def load() -> None:
        for backend in (backend for backend in backends if backend.is_built_in):
            with suppress(Exception):
                backend.open().warm()

    threading.Thread(target=load).start()


def _price(job: Job, build: Build) -> None:
    """Says what a paid step will cost, and refuses one that would pass the cap."""
    first, settings = job.steps[0], build.settings
    assert first.model and first.requests
    (things, requests), cache = first.requests, backend_cache(build, first.model)
    meter = cache.backend.meter
    assert meter
    price_of = meter.price

    def lay_out(plan: Plan) -> None:
        wanted = Flow(build, plan, job.reads).rows | beam.FlatMap(
            lambda row: ((request.key, (None, request)) for request in requests(row, settings))
        )
        missing = PaidAnnotated(cache).missing(wanted)
        plan.count("Price", missing, lambda request: [("count", 1), ("price", price_of(request))])

    priced = Checkpoint.fresh(build.root, f"price-{things}")
    counts = run_job(build.runner, priced, f"Pricing {things}", lay_out).counts
    if count := counts["count"]:
        build.spent += counts["price"]
        calls = math.ceil(count / meter.at_once)
        about = f"about {calls:,} call{'s' * (calls != 1)}"
        time = timedelta(seconds=math.ceil(60 * count / meter.per_minute))
        note(
            f"Google {meter.service}: {count:,} {things} ({about}), "
            f"taking about {time}. Estimate at list prices: {dollars(counts['price'])}, "
            f"or {dollars(build.spent)} with this run's earlier steps."
        )
        check_cap(f"{count:,} {things}", build.spent, settings.google)
