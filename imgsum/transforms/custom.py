"""Runs a user's custom step in the recipe. custom_steps/processes.py runs the user's code."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any
from uuid import uuid4

import apache_beam as beam

from imgsum.custom_steps.bases import StepPhoto
from imgsum.custom_steps.checked import CheckedStep, Result
from imgsum.custom_steps.processes import StepRun
from imgsum.custom_steps.rows import StepRow
from imgsum.engine.cache import AnnotatedEach, AnnotatedOnce, Cache
from imgsum.engine.jobs import Checkpoint
from imgsum.engine.local_runner import raise_if_stopped
from imgsum.filters.rewriting import row_after
from imgsum.filters.samples import gives_samples, photos_after
from imgsum.schemas.drops import Drop
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.ids import digest
from imgsum.schemas.manifest import AddedColumn, StepRecord
from imgsum.schemas.pages import Page
from imgsum.schemas.samples import Sample, merged_columns
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import AnnotationRequest, Probe, RowAnnotation, StepAnnotation
from imgsum.storage.packs import PackWriter, read_span
from imgsum.storage.shards.rows import row_of
from imgsum.storage.work_tables import AUDIT, PENDING_PAGES, ROW_ANNOTATIONS, STEP_ANNOTATIONS
from imgsum.tasks.probe import PROBE_VERSION
from imgsum.transforms.changed import count_changed
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.outcomes import ApplyRule
from imgsum.transforms.common.step import Step

UNBLURRED_STEP_CACHES = "step-"
"""How the names of the caches start that may hold unblurred photos, as photo steps gave them."""


@dataclass(frozen=True)
class CustomSteps:
    """The place in the recipe where the user's steps of some kinds run, in the order given."""

    kinds: tuple[str, ...]

    def for_build(self, build: Build) -> Sequence[Step]:
        given = enumerate(build.custom_steps)
        return [CustomStep(step, n, build.settings) for n, step in given if step.kind in self.kinds]


def custom_steps(*kinds: str) -> CustomSteps:
    return CustomSteps(kinds)


class CustomStep(Step):
    """Wraps one custom step as a `Step`."""

    reasons = {
        Drop.STEP_FAILED: "a custom step raised an error, hung or crashed on it",
    }

    def __init__(self, checked: CheckedStep, place: int, settings: Settings) -> None:
        super().__init__(settings)
        self.checked, self.tag = checked, f"{checked.name}-{place}"
        self.version, self.columns = checked.version, checked.columns
        self.reasons = {**checked.reasons, **CustomStep.reasons}
        self.reads = () if checked.kind == "page" else ("groups.min_images", "images")

    @property
    def name(self) -> str:
        return self.checked.name

    @property
    def record(self) -> StepRecord:
        return super().record.model_copy(
            update={"about": self.checked.about, "own": self.checked.kind}
        )

    def key(self, build: Build) -> object:
        return self.checked.key, build.retries

    def run(self, flow: Flow) -> None:
        limits, added = flow.settings.groups, flow.build.added_columns
        kind, rows, label = self.checked.kind, flow.rows, self.tag
        run = StepRun(self.checked, flow.root, flow.settings.images)

        def seen(row: Any) -> list[tuple[str, int]]:
            count = gives_samples(row) if kind == "page" else row.kind == kind
            return [(f"seen/{label}", len(row.photos) if kind == "photo" else count)]

        flow.plan.count(f"Seen({label})", rows, seen)
        if kind == "page":
            judged = rows | label >> beam.Map(
                lambda page: (page.drop_reason, page_after(run, page))
            )
            flow.rows = judged | f"Pages({label})" >> beam.Values()
            reasons = judged | f"New({label})" >> beam.FlatMapTuple(
                lambda before, page: [page.drop_reason] * (page.drop_reason != before)
            )
        else:
            if kind == "photo":
                cache = PhotoStepCache(run)
                rows |= f"Photos({label})" >> AnnotatedEach(cache, step_questions)
                flow.plan.count(f"Replaced({label})", rows, _replaced)
                rule = ApplyRule(lambda joined: photos_after(joined[0], joined[1], limits))
            else:
                answers = RowStepCache(run, added)
                rows |= f"Rows({label})" >> AnnotatedOnce(answers, answers.requests)
                rule = ApplyRule(lambda j: row_after(j[0], j[1], limits) if j[1] else [j[0]])
            flow.take(outcomes := rows | label >> rule)
            count_changed(flow, label)
            reasons = outcomes["dropped"] | f"New({label})" >> beam.Map(lambda row: row.reason)
        flow.plan.count(
            f"Failed({label})", reasons, lambda r: [(f"failed/{label}", r == Drop.STEP_FAILED)]
        )

    def finish(self, build: Build, job: Checkpoint) -> None:
        """Stops the build if the step failed on every record, since the step itself is broken."""
        if 0 < (seen := job.counts[f"seen/{self.tag}"]) <= job.counts[f"failed/{self.tag}"]:
            audit = (row.detail for unit in job.units() for row in unit.rows(job.root, AUDIT))
            # If a paid step comes next, the pages are not yet in the audit.
            pages = (page for unit in job.units() for page in unit.rows(job.root, PENDING_PAGES))
            details = chain(audit, (page.drop_detail for page in pages))
            start = f"{self.name}: "
            error = next(text for text in details if text.startswith(start)).removeprefix(start)
            raise ImgsumError(f"the step {self.name} failed on every record ({seen:,}): {error}")


def _replaced(joined: tuple[Any, Mapping[str, StepAnnotation]]) -> list[tuple[str, int]]:
    return [("replaced", sum(bool(found.replacement) for found in joined[1].values()))]


def page_after(step: StepRun, page: Page) -> Page:
    if not gives_samples(page):
        return page
    (result,) = step.results([page])
    if result.reason:
        return replace(page, drop_reason=result.reason, drop_detail=result.detail)
    return replace(page, step_columns=merged_columns(page.step_columns, result.columns))


@dataclass(frozen=True)
class RowRequest:
    key: str
    sample: Sample


class RowStepCache(Cache):
    def __init__(self, step: StepRun, added: Sequence[AddedColumn]) -> None:
        name = f"rows-{digest(step.checked.key, added)[:12]}"
        super().__init__(step.root, name, ROW_ANNOTATIONS, retry=uuid4().int)
        self._step, self._added = step, added

    def requests(self, sample: Sample) -> list[RowRequest]:
        """Keys a row by all that the step sees. Checksums stand in for the embeddings."""
        if sample.kind != self._step.checked.kind:
            return []
        bare = replace(sample, photos=[replace(photo, embedding=None) for photo in sample.photos])
        stored = [(p.embedding and p.embedding.checksum, p.jpeg.length) for p in sample.photos]
        return [RowRequest(digest(row_of(bare, self.root, False, self._added), stored), sample)]

    def annotate(self, requests: Sequence[RowRequest], pack: PackWriter) -> Iterator[RowAnnotation]:
        for request in requests:
            raise_if_stopped()
            columns = row_of(request.sample, self.root, False, self._added)
            row = StepRow(columns, self.root, [photo.jpeg for photo in request.sample.photos])
            (got,) = self._step.results([row])
            yield RowAnnotation(
                request.key, got.reason, got.detail, got.columns, got.text, [*got.dropped_photos]
            )


def step_questions(sample: Sample) -> list[AnnotationRequest]:
    return [AnnotationRequest(photo.sha256, jpeg=photo.jpeg) for photo in sample.photos]


class PhotoStepCache(Cache):
    def __init__(self, step: StepRun) -> None:
        key = digest(step.checked.key, PROBE_VERSION, step.images)
        prefix = "blurred-step-" if step.images.blur_faces else UNBLURRED_STEP_CACHES
        # Errors are tried again in every run: their cause often lies outside the step.
        super().__init__(step.root, prefix + key[:12], STEP_ANNOTATIONS, retry=uuid4().int)
        self._step = step

    def annotate(
        self, requests: Sequence[AnnotationRequest], pack: PackWriter
    ) -> Iterator[StepAnnotation]:
        size = self._step.checked.batch_size
        for start in range(0, len(requests), size):
            raise_if_stopped()
            some = requests[start : start + size]
            photos = [StepPhoto(read_span(self.root, r.jpeg), r.key) for r in some if r.jpeg]
            for photo, result in zip(photos, self._step.results(photos), strict=True):
                yield _annotation(photo, result, pack)


def _annotation(photo: StepPhoto, result: Result, pack: PackWriter) -> StepAnnotation:
    replacement = None
    if new := result.image:
        sha256, unstripped = (hashlib.sha256(f).hexdigest() for f in (new.jpeg, new.unstripped))
        replacement = Probe(
            "", sha256, new.width, new.height, pack.add(new.jpeg), unstripped_sha256=unstripped
        )
    return StepAnnotation(photo.sha256, result.reason, result.detail, result.columns, replacement)
