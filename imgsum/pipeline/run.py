"""A scan or a build, from its inputs to its manifest."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from imgsum.custom_steps.checked import CheckedStep, checked_steps
from imgsum.engine.failures import one_line_errors
from imgsum.engine.guard import prestart
from imgsum.engine.runners import choose_runner
from imgsum.models.backends import choose_backends, embedding_of
from imgsum.pipeline.capacity import photos_expected, warn_if_too_large
from imgsum.pipeline.execute import active
from imgsum.pipeline.folder import has_work, output_root
from imgsum.pipeline.inputs import input_marks, input_names, input_parts
from imgsum.pipeline.publishing import make_dataset
from imgsum.pipeline.recipe import recipe
from imgsum.pipeline.removals import removing
from imgsum.pipeline.replacing import as_successor, up_to_date
from imgsum.pipeline.step import Build, Job
from imgsum.pipeline.steps.fetch import fetch_state
from imgsum.pipeline.steps.own import own_step
from imgsum.schemas.credentials import recorded_values
from imgsum.schemas.ids import digest
from imgsum.schemas.manifest import FIT_VERSION, Manifest
from imgsum.schemas.settings import Settings
from imgsum.storage.options import StorageOptions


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
    """Whatever is wrong with the runner or the folder shows here, before any work."""
    with (
        one_line_errors(),
        StorageOptions.from_flags(call.beam_flags).applied(),
        closing(choose_runner(call.beam_flags, call.workers)) as runner,
    ):
        runner.check_storage(call.inputs, os.fspath(call.out))
        root, again = output_root(call.out), call.retry_failed
        yield Build(root, call.settings, runner, retry_failed=again, overwrite=call.overwrite)


def run(call: Call) -> Manifest:
    settings, is_build = call.settings, call.command == "build"
    with started(call) as build:
        own = checked_steps([*settings.steps, *call.steps])
        build.added_columns = [column for step in own for column in step.columns]
        build.parts = input_parts(call.inputs, build)
        build.runner.check_reaches([build.root, *(part.path for part in build.parts)])
        # A scan takes no new removals, but one that overwrites a dataset must not forget its own.
        build.removing = removing(build.root, settings if is_build else Settings())
        if build.runner.local and not has_work(build.root):
            # While this process imports torch. A resumed build may have nothing left to scan.
            prestart("imgsum.tasks.preload", min(build.runner.cores, len(build.parts)))
        build.backends = choose_backends(settings, is_build)
        jobs = active(recipe([own_step(step, n) for n, step in enumerate(own)], is_build), build)
        stated = recorded_values(settings.model_dump(mode="json"))
        parts = [part.public for part in build.parts]

        def fingerprint() -> str:
            given = stated, parts, build.removing.key, fetch_state(build)
            return digest(given, _rules(jobs, own, build))

        before = fingerprint()
        if earlier := up_to_date(build, before):
            build.removing.report()
            return earlier
        vision = build.backends.get("vision")
        described = Manifest(
            command=call.command,
            settings=stated,
            models={role: backend.identity for role, backend in build.backends.items()},
            embedding=embedding_of(vision) if vision else None,
            fit_version=FIT_VERSION,
            inputs=input_names(call.inputs, build),
            input_marks=input_marks(call.inputs, build),
        )
        described = as_successor(build, described, before)
        for backend in build.backends.values():
            if backend.meter:
                backend.open().check()
        if is_build:
            warn_if_too_large(build.runner, photos_expected(build.parts))
        return make_dataset(jobs, build, described, fingerprint)


def _rules(jobs: Sequence[Job], own: Sequence[CheckedStep], build: Build) -> object:
    models = {
        role: (backend.identity, backend.labelling) for role, backend in build.backends.items()
    }
    versions = [(step.name, step.version) for job in jobs for step in job.steps]
    return versions, models, [step.key for step in own]
