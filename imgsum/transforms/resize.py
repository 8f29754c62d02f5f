"""Scales an export's photos down, and strips the metadata that formats 1 and 2 left in them."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from imgsum.engine.cache import AnnotatedEach, Cache
from imgsum.engine.local_runner import raise_if_stopped
from imgsum.extract.images.image import opt_out_in, scaled_down, without_notices
from imgsum.filters.samples import photos_after
from imgsum.schemas.drops import Drop
from imgsum.schemas.ids import digest
from imgsum.schemas.samples import Sample, Span
from imgsum.schemas.work import Probe, StepAnnotation
from imgsum.storage.packs import PackWriter, read_span
from imgsum.storage.work_tables import STEP_ANNOTATIONS
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.outcomes import ApplyRule
from imgsum.transforms.common.step import Step


class ResizePhotos(Step):
    """Strips each photo's metadata, and scales it to its published size or to --max-side."""

    version = 2
    reads = ("groups.min_images",)

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [cls(build.settings)] if build.export and build.export.resizes else []

    def run(self, flow: Flow) -> None:
        export, limits = flow.build.export, self.settings.groups
        assert export
        cache = ResizeCache(flow.root, export.max_side, export.checks_hashes)
        resized = flow.rows | "Resize" >> AnnotatedEach(cache, resize_requests)
        flow.take(resized | "Resized" >> ApplyRule(lambda j: photos_after(j[0], j[1], limits)))

    def key(self, build: Build) -> object:
        return build.export and (build.export.max_side, build.export.checks_hashes)


@dataclass(frozen=True)
class ResizeRequest:
    key: str
    jpeg: Span
    sha256: str
    side: int
    """`sha256` and `side` (the longer side, in pixels) are those of the published photo."""
    original: str

    def was_published_as(self, jpeg: bytes) -> bool:
        """Whether `jpeg` is the published photo. Formats 1 and 2 published either the crawled file
        or a re-encoded one without copyright notices, so those match too."""
        files = jpeg, without_notices(jpeg)
        return self.sha256 in (self.original, *(hashlib.sha256(f).hexdigest() for f in files))


def resize_requests(sample: Sample) -> list[ResizeRequest]:
    return [
        ResizeRequest(p.sha256, p.jpeg, p.sha256, max(p.width, p.height), p.original)
        for p in sample.photos
    ]


class ResizeCache(Cache):
    """Scales each photo to its published size and then to `max_side`, and strips its metadata.

    With `exact`, a download must then have the published hash: a custom step may have changed the
    photo, by blurring say, and the original must not take its place.
    """

    def __init__(self, root: str, max_side: int | None, exact: bool) -> None:
        super().__init__(
            root, f"resize-{digest(ResizePhotos.version, max_side, exact)[:12]}", STEP_ANNOTATIONS
        )
        self._max_side, self._exact = max_side, exact

    def annotate(
        self, requests: Sequence[ResizeRequest], pack: PackWriter
    ) -> Iterator[StepAnnotation]:
        for request in requests:
            raise_if_stopped()
            stored = read_span(self.root, request.jpeg)
            try:
                opt_out = opt_out_in(stored)
                published = scaled_down(stored, request.side)
                jpeg, width, height = scaled_down(published[0], self._max_side or request.side)
            except Exception as error:  # noqa: BLE001 - format 1 took JPEGs that are refused today
                yield StepAnnotation(request.key, Drop.IMAGE_BROKEN, str(error))
                continue
            if opt_out:
                yield StepAnnotation(request.key, opt_out.reason, opt_out.detail)
            elif self._exact and not request.was_published_as(published[0]):
                yield StepAnnotation(request.key, Drop.PHOTO_CHANGED, "by a step of the builder's")
            elif jpeg == stored and hashlib.sha256(jpeg).hexdigest() == request.sha256:
                yield StepAnnotation(request.key)
            else:
                new = Probe("", hashlib.sha256(jpeg).hexdigest(), width, height, pack.add(jpeg))
                yield StepAnnotation(request.key, replacement=new)
