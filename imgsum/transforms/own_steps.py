"""Applies users' steps to pages, photos and samples."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from types import SimpleNamespace
from uuid import uuid4

from imgsum.custom_steps.bases import StepPhoto
from imgsum.custom_steps.checked import Result, with_columns
from imgsum.custom_steps.processes import StepRun
from imgsum.engine.cache import Cache
from imgsum.engine.local_runner import raise_if_stopped
from imgsum.filters.samples import enough_photos, gives_samples
from imgsum.schemas.drops import Drop
from imgsum.schemas.ids import digest
from imgsum.schemas.manifest import AddedColumn
from imgsum.schemas.pages import Page
from imgsum.schemas.samples import Outcome, Photo, Sample
from imgsum.schemas.settings.dataset import GroupSettings
from imgsum.schemas.work import AnnotationRequest, Probe, StepAnnotation
from imgsum.storage.packs import PackWriter, read_span
from imgsum.storage.shards.rows import row_of
from imgsum.storage.work_tables import STEP_ANNOTATIONS
from imgsum.tasks.probe import PROBE_VERSION


def page_after(step: StepRun, page: Page) -> Page:
    if not gives_samples(page):
        return page
    (result,) = step.results([page])
    if result.reason:
        return replace(page, drop_reason=result.reason, drop_detail=result.detail)
    return replace(page, step_columns=with_columns(page.step_columns, result.columns))


def sample_after(step: StepRun, sample: Sample, added: Sequence[AddedColumn]) -> Sequence[Outcome]:
    if sample.kind != step.checked.of:
        return [sample]
    (result,) = step.results([SimpleNamespace(**row_of(sample, step.root, False, added))])
    if result.reason:
        return sample.drop(result.reason, result.detail)
    return [replace(sample, step_columns=with_columns(sample.step_columns, result.columns))]


def step_questions(sample: Sample) -> list[AnnotationRequest]:
    return [AnnotationRequest(photo.sha256, jpeg=photo.jpeg) for photo in sample.photos]


def photos_after(
    sample: Sample, annotations: Mapping[str, StepAnnotation], limits: GroupSettings
) -> Iterator[Outcome]:
    photos: dict[str, Photo] = {}
    for photo in sample.photos:
        found = annotations[photo.sha256]
        if found.reason:
            yield sample.drop_photo(photo.url, found.reason, found.detail)
            continue
        if (new := found.replacement) and new.jpeg:
            stored = {"sha256": new.sha256, "width": new.width, "height": new.height}
            stored["unstripped_sha256"] = new.unstripped_sha256
            photo = replace(photo, jpeg=new.jpeg, original_sha256=photo.original, **stored)  # type: ignore[arg-type]
        if first := photos.get(photo.sha256):
            yield sample.drop_photo(photo.url, Drop.IMAGE_REPEATED, f"as {first.url}")
            continue
        columns = with_columns(photo.step_columns, found.step_columns)
        photos[photo.sha256] = replace(photo, step_columns=columns)
    yield from enough_photos(replace(sample, photos=list(photos.values())), limits)


class PhotoStepCache(Cache):
    def __init__(self, step: StepRun) -> None:
        key = digest(step.checked.key, PROBE_VERSION, step.images)
        # Errors are tried again in every run: their cause often lies outside the step.
        super().__init__(step.root, f"step-{key[:12]}", STEP_ANNOTATIONS, retry=uuid4().int)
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
