"""Runs a recipe's jobs in turn, each unless its result is already there."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from typing import NamedTuple, TypeGuard

from imgsum import recipe
from imgsum.engine.jobs import Checkpoint, Plan, run_job
from imgsum.pipeline.balance import check_balance
from imgsum.pipeline.capacity import photos_found, warn_if_too_large
from imgsum.pipeline.pricing import price
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.ids import digest
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.step import ModelStep, SideStep, Step


class ActiveJob(NamedTuple):
    """A job with the steps that apply to this build."""

    name: str
    label: str
    steps: Sequence[Step]


def active_jobs(jobs: Sequence[recipe.Job], build: Build) -> list[ActiveJob]:
    """The jobs with only the steps that apply to this build. A paid step starts a new job, so that
    its requests can be priced before any is sent."""
    active = []
    for job in jobs:
        steps = (step for listed in job.steps for step in listed.for_build(build))
        for place, step in enumerate(steps):
            if not place or _is_paid(step, build):
                active.append(ActiveJob(job.name, job.label, current := list[Step]()))
            current.append(step)
    return active


def versions_of(jobs: Sequence[ActiveJob], build: Build) -> object:
    """The steps' names and versions, for the dataset's fingerprint. Side steps are left out, since
    they run with --retry-failed and not in the next run without it."""
    steps = (step for job in jobs for step in job.steps if not isinstance(step, SideStep))
    return [(step.name, step.version) for step in steps], [s.key for s in build.custom_steps]


def execute(jobs: Sequence[ActiveJob], build: Build) -> None:
    is_warm = False
    for place, job in enumerate(jobs):
        if isinstance(first := job.steps[0], SideStep):
            if first.is_needed(build):
                _run(job, checkpoint := Checkpoint.fresh(build.root, job.name), build)
                first.finish(build, checkpoint)
                build.side_jobs.append(checkpoint)
            continue
        # A job's rows point into the files of the job before, so they hold only for those files.
        earlier = build.done[-1].result_key if build.done else ""
        key = digest(earlier, [_key_of(step, build) for step in job.steps])
        checkpoint = Checkpoint(build.root, job.name, key[:12])
        if job is jobs[-1]:  # The last job's files become the dataset, so it always runs.
            checkpoint = Checkpoint.fresh(build.root, job.name)
        if not checkpoint.is_done:
            if build.runner.local and not is_warm:
                _warm([step for later in jobs[place:] for step in later.steps], build)
                is_warm = True
            _run(job, checkpoint, build)
        try:
            check_balance(job.name, checkpoint.counts, build.counts)
            for step in job.steps:
                step.finish(build, checkpoint)
        except ImgsumError:
            checkpoint.remove()
            raise
        build.done.append(checkpoint)
        if not place:
            warn_if_too_large(build.runner, photos_found(checkpoint.counts))


def _key_of(step: Step, build: Build) -> object:
    return step.name, step.version, build.settings.values_of(step.record.settings), step.key(build)


def _is_paid(step: Step, build: Build) -> TypeGuard[ModelStep]:
    return isinstance(step, ModelStep) and build.backends[step.role].meter is not None


def _run(job: ActiveJob, checkpoint: Checkpoint, build: Build) -> None:
    def lay_out(plan: Plan) -> None:
        flow = Flow(build, plan)
        for step in job.steps:
            # Beam ties a transform to its first pipeline, and a job is laid out again after damage.
            copy(step).run(flow)
        flow.write_audit()
        if flow.table and not isinstance(job.steps[0], SideStep):
            plan.write(flow.table, flow.rows)

    build.check_lock()
    if _is_paid(first := job.steps[0], build):
        price(first, build)
    gauge = next(filter(None, (step.gauge(build) for step in job.steps)), None)
    run_job(build.runner, checkpoint, job.label, lay_out, gauge)


def _warm(steps: Sequence[Step], build: Build) -> None:
    """Loads the built-in models in the background. A failure is raised later, at first use."""
    roles = {step.role for step in steps if isinstance(step, ModelStep)} | {"tagger"}

    def load() -> None:
        for backend in (b for role, b in build.backends.items() if role in roles and b.is_built_in):
            with suppress(Exception):
                model = backend.open()
                if hasattr(model, "warm"):
                    model.warm()

    threading.Thread(target=load).start()
