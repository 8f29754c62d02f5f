"""A scan or a build, from its inputs to its manifest."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal

from imgsum import recipe
from imgsum.custom_steps.checked import checked_steps
from imgsum.engine.failures import one_line_errors
from imgsum.engine.garbage import importing
from imgsum.engine.guard import prestart
from imgsum.engine.progress import note
from imgsum.engine.runners import choose_runner
from imgsum.extract.images.faces import check_can_blur
from imgsum.models.backends import choose_backends, embedding_of
from imgsum.pipeline.capacity import photos_expected, warn_if_too_large
from imgsum.pipeline.execute import ActiveJob, active_jobs, versions_of
from imgsum.pipeline.folder import has_work, output_root
from imgsum.pipeline.inputs import input_marks, input_names, input_parts
from imgsum.pipeline.publishing import make_dataset
from imgsum.pipeline.replacing import as_successor, up_to_date
from imgsum.schemas.credentials import recorded_values
from imgsum.schemas.feeds import is_feed
from imgsum.schemas.ids import digest
from imgsum.schemas.manifest import FIT_VERSION, Manifest
from imgsum.schemas.settings import Settings
from imgsum.storage.options import StorageOptions
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.fetched import fetch_state
from imgsum.transforms.common.removals import removing
from imgsum.transforms.grounding import why_only_english


@dataclass(frozen=True)
class Call:
    command: Literal["scan", "build"]
    inputs: Sequence[str]
    out: str | os.PathLike[str]
    settings: Settings
    workers: int | None = None
    beam_flags: Sequence[str] = ()
    retry_failed: bool = False
    steps: Sequence[Any] = ()
    overwrite: bool = False


@contextmanager
def started(call: Call) -> Iterator[Build]:
    """Starts a run. The runner and the output folder are checked here, before any work."""
    with (
        one_line_errors(),
        StorageOptions.from_flags(call.beam_flags).applied(),
        closing(choose_runner(call.beam_flags, call.workers)) as runner,
    ):
        archives = [name for name in call.inputs if not is_feed(name)]
        runner.check_storage(archives, os.fspath(call.out))
        root, again = output_root(call.out), call.retry_failed
        yield Build(root, call.settings, runner, retry_failed=again, overwrite=call.overwrite)


def run(call: Call) -> Manifest:
    call = replace(call, settings=call.settings.with_vision_model())
    settings, is_build = call.settings, call.command == "build"
    with started(call) as build:
        take_custom_steps(build, call)
        if is_build and settings.images.blur_faces:
            check_can_blur()
        build.parts = input_parts(call.inputs, build)
        build.runner.check_reaches([build.root, *(part.path for part in build.archive_parts)])
        # A scan ignores --block, but keeps the block list of a dataset that it overwrites.
        build.removing = removing(build.root, settings if is_build else Settings())
        if build.runner.local and not has_work(build.root):
            # Scanning processes start now, while this process imports torch. A resumed build skips
            # this, since it may have nothing left to scan.
            prestart("imgsum.tasks.preload", min(build.runner.cores, len(build.archive_parts)))
        with importing():
            build.backends = choose_backends(settings, is_build)
        jobs = plan_jobs(recipe.BUILD if is_build else recipe.SCAN, build)
        stated = recorded_values(settings.model_dump(mode="json"))
        parts = [part.public for part in build.parts]

        def fingerprint() -> str:
            given = stated, parts, build.removing.key, fetch_state(build)
            models = {role: (b.identity, b.labelling) for role, b in build.backends.items()}
            return digest(given, models, versions_of(jobs, build))

        before = fingerprint()
        if earlier := up_to_date(build, before):
            build.removing.report()
            return earlier
        vision = build.backends.get("vision")
        if cause := vision and why_only_english(settings):
            note(f"Warning: grounding may drop most texts that are not English: {cause}.")
        described = Manifest(
            command=call.command,
            settings=stated,
            models={role: b.identity for role, b in build.backends.items() if b.identity},
            embedding=embedding_of(vision) if vision else None,
            fit_version=FIT_VERSION,
            grounds_only_english=bool(cause),
            inputs=input_names(call.inputs, build),
            input_marks=input_marks(call.inputs, build),
        )
        described = as_successor(build, described, before)
        for backend in build.backends.values():
            if backend.meter:
                backend.open().check()
        if is_build:
            warn_if_too_large(build.runner, photos_expected(build.archive_parts))
        return make_dataset(jobs, build, described, fingerprint)


def take_custom_steps(build: Build, call: Call) -> None:
    taken = dict.fromkeys([*build.added_columns, *recipe.COLUMNS])
    given = [*build.settings.steps, *call.steps]
    build.custom_steps = checked_steps(given, list(taken), recipe.REASONS)


def plan_jobs(listed: Sequence[recipe.Job], build: Build) -> list[ActiveJob]:
    """Gives the jobs to run, and stores their columns, thresholds and advice in `build`."""
    jobs = active_jobs(listed, build)
    added = [column for step in build.custom_steps for column in step.columns]
    added += [column for job in jobs for step in job.steps for column in step.columns]
    build.added_columns = list(dict.fromkeys([*build.added_columns, *added]))
    build.thresholds, build.advice = recipe.THRESHOLDS, recipe.changes_to(build.settings)
    return jobs
