"""Applies users' steps to pages, photos and samples."""

import hashlib
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any
from uuid import uuid4

from PIL import Image

from imgsum.engine.cache import Cache
from imgsum.engine.local_runner import raise_if_stopped
from imgsum.extract import convert
from imgsum.filters.checked_steps import CheckedStep, Result, with_columns
from imgsum.filters.own_steps import StepPhoto
from imgsum.filters.samples import enough_photos, gives_samples
from imgsum.schemas.manifest import AddedColumn
from imgsum.schemas.pages import Page
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings.dataset import GroupSettings
from imgsum.schemas.work import AnnotationRequest, Probe, StepAnnotation
from imgsum.storage.packs import PackWriter, read_span
from imgsum.storage.shards.rows import row_of
from imgsum.storage.work_tables import STEP_ANNOTATIONS


def page_after(step: CheckedStep, page: Page) -> Page:
    if not gives_samples(page):
        return page
    (result,) = step.results([page])
    if result.reason:
        return replace(page, drop_reason=result.reason, drop_detail=result.detail)
    return replace(page, step_columns=with_columns(page.step_columns, result.columns))


def sample_after(
    step: CheckedStep, sample: Sample, root: str, added: Sequence[AddedColumn]
) -> Sequence[Outcome]:
    if sample.kind != step.step.of:
        return [sample]
    (result,) = step.results([SimpleNamespace(**row_of(sample, root, False, added))])
    if result.reason:
        return sample.drop(result.reason, result.detail)
    return [replace(sample, step_columns=with_columns(sample.step_columns, result.columns))]


def step_questions(sample: Sample) -> list[AnnotationRequest]:
    return [AnnotationRequest(photo.sha256, jpeg=photo.jpeg) for photo in sample.photos]


def photos_after(
    sample: Sample, annotations: Mapping[str, StepAnnotation], limits: GroupSettings
) -> Iterator[Outcome]:
    photos = []
    for photo in sample.photos:
        found = annotations[photo.sha256]
        if found.reason:
            yield sample.drop_photo(photo.url, found.reason, found.detail)
            continue
        if (new := found.replacement) and new.jpeg:
            stored = {"sha256": new.sha256, "width": new.width, "height": new.height}
            stored["unstripped_sha256"] = new.unstripped_sha256
            photo = replace(photo, jpeg=new.jpeg, original_sha256=photo.original, **stored)  # type: ignore[arg-type]
        photos.append(
            replace(photo, step_columns=with_columns(photo.step_columns, found.step_columns))
        )
    yield from enough_photos(replace(sample, photos=photos), limits)


class PhotoStepCache(Cache):
    def __init__(self, root: str, step: CheckedStep) -> None:
        # Errors are tried again in every run: their cause often lies outside the step.
        super().__init__(root, f"step-{step.key[:12]}", STEP_ANNOTATIONS, retry=uuid4().int)
        self._step = step

    def annotate(
        self, requests: Sequence[AnnotationRequest], pack: PackWriter
    ) -> Iterator[StepAnnotation]:
        size = max(1, self._step.ready().batch_size)
        for start in range(0, len(requests), size):
            raise_if_stopped()
            some = requests[start : start + size]
            photos = [StepPhoto(read_span(self.root, r.jpeg), r.key) for r in some if r.jpeg]
            for photo, result in zip(photos, self._step.results(photos), strict=True):
                yield self._annotation(photo, result, pack)

    def _annotation(self, photo: StepPhoto, result: Result, pack: PackWriter) -> StepAnnotation:
        try:
            new = None if result.image is None else _as_jpeg(result.image)
            size = new.image.size if new else (0, 0)
        except Exception as error:  # noqa: BLE001 - Pillow raises many types
            result, new = self._step.failure(error), None
        replacement = Probe("", new.sha256, *size, pack.add(new.jpeg)) if new else None
        return StepAnnotation(
            photo.sha256, result.reason, result.detail, result.columns, replacement
        )


def _as_jpeg(given: Any) -> StepPhoto:
    image = Image.open(io.BytesIO(given)) if isinstance(given, bytes) else given
    is_stored = isinstance(given, bytes) and image.format == "JPEG"
    jpeg = given if is_stored else convert.encoded(convert.as_shown(image))
    return StepPhoto(jpeg, hashlib.sha256(jpeg).hexdigest())
