"""Blurs and scales down an export's photos, and strips the metadata of formats 1 and 2."""

import hashlib
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from imgsum.engine.cache import AnnotatedEach, Cache
from imgsum.engine.local_runner import raise_if_stopped
from imgsum.extract.images.faces import Blurred, blurred
from imgsum.extract.images.image import opt_out_in, scaled_down, without_notices
from imgsum.filters.samples import photos_after
from imgsum.schemas.drops import Drop
from imgsum.schemas.ids import digest
from imgsum.schemas.samples import Outcome, Photo, Sample, Span
from imgsum.schemas.work import Failure, Probe, StepAnnotation
from imgsum.storage.packs import PackWriter, read_span
from imgsum.storage.work_tables import STEP_ANNOTATIONS
from imgsum.transforms.changed import count_changed
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.outcomes import ApplyRule
from imgsum.transforms.common.step import Step


class ResizePhotos(Step):
    """Strips each photo's metadata, blurs faces if asked, and scales it to the published size."""

    version = 4
    reads = "groups.min_images", "images.blur_faces"

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [cls(build.settings)] if build.export and build.export.resizes else []

    def run(self, flow: Flow) -> None:
        export, limits = flow.build.export, self.settings.groups
        assert export
        cache = ResizeCache(flow.root, self.key(flow.build), export.max_side, export.checks_hashes)
        requests = partial(resize_requests, to_blur=export.to_blur, unblurred=export.unblurred)
        resized = flow.rows | "Resize" >> AnnotatedEach(cache, requests)

        def judge(joined: tuple[Sample, Mapping[str, StepAnnotation]]) -> Iterator[Outcome]:
            sample, found = joined
            by_hash = {request.sha256: found[request.key] for request in requests(sample)}
            return photos_after(sample, by_hash, limits)

        flow.take(resized | "Resized" >> ApplyRule(judge))
        count_changed(flow, self.name)

    def key(self, build: Build) -> object:
        export = build.export
        assert export
        return (
            export.max_side,
            export.checks_hashes,
            sorted(export.to_blur),
            sorted(export.unblurred),
        )


@dataclass(frozen=True)
class ResizeRequest:
    key: str
    jpeg: Span
    sha256: str
    side: int
    """`sha256` and `side` (the longer side, in pixels) are those of the published photo."""
    original: str
    blurs: bool
    was_blurred: bool
    """Whether the published photo was blurred, so that its embedding fits a blurred download."""

    def was_published_as(self, jpeg: bytes) -> bool:
        """Whether `jpeg` is the published photo. Formats 1 and 2 published either the crawled file
        or a re-encoded one without copyright notices, so those match too."""
        files = jpeg, without_notices(jpeg)
        return self.sha256 in (self.original, *(hashlib.sha256(f).hexdigest() for f in files))


def resize_requests(
    sample: Sample, to_blur: Container[str], unblurred: Container[str]
) -> list[ResizeRequest]:
    blurring = sample.dataset in to_blur, sample.dataset not in unblurred

    def request(photo: Photo) -> ResizeRequest:
        # In a merge, one published hash may stand both for a blurred file and for its download,
        # which is not yet blurred. So the key also tells the stored bytes apart.
        key = digest(photo.sha256, photo.jpeg.checksum, photo.jpeg.length, blurring)
        side = max(photo.width, photo.height)
        return ResizeRequest(key, photo.jpeg, photo.sha256, side, photo.original, *blurring)

    # A blurred release without photos may be merged with a dataset that must be blurred.
    return [request(photo) for photo in sample.photos if photo.jpeg.length]


class ResizeCache(Cache):
    """Scales each photo to its published size and then to `max_side`, and strips its metadata.

    With `exact`, a download must then have the published hash: a custom step may have changed the
    photo, by blurring say, and the original must not take its place.
    """

    def __init__(self, root: str, key: object, max_side: int | None, exact: bool) -> None:
        super().__init__(root, f"resize-{digest(ResizePhotos.version, key)[:12]}", STEP_ANNOTATIONS)
        self._max_side, self._exact = max_side, exact

    def annotate(
        self, requests: Sequence[ResizeRequest], pack: PackWriter
    ) -> Iterator[StepAnnotation]:
        for request in requests:
            raise_if_stopped()
            stored = read_span(self.root, request.jpeg)
            shown = blurred(stored) if request.blurs else None
            found = shown if isinstance(shown, Failure) else self._scaled(request, stored, shown)
            if isinstance(found, Failure):
                yield StepAnnotation(request.key, found.reason, found.detail, keeps_look=True)
                continue
            jpeg, width, height = found
            sha256 = hashlib.sha256(jpeg).hexdigest()
            if jpeg == stored and sha256 == request.sha256:
                yield StepAnnotation(request.key)
                continue
            new, keeps_look = Probe("", sha256, width, height, pack.add(jpeg)), True
            if isinstance(shown, Blurred) and shown.jpeg != stored and not request.was_blurred:
                new, keeps_look = replace(new, faces=shown.faces), False
            yield StepAnnotation(request.key, replacement=new, keeps_look=keeps_look)

    def _scaled(
        self, request: ResizeRequest, stored: bytes, shown: Blurred | None
    ) -> tuple[bytes, int, int] | Failure:
        try:
            if opt_out := opt_out_in(stored):
                return opt_out
            full = published = scaled_down(shown.jpeg if shown else stored, request.side)[0]
            if self._exact and not request.was_blurred:
                published = scaled_down(stored, request.side)[0]
            scaled = scaled_down(full, self._max_side or request.side)
        except Exception as error:  # noqa: BLE001 - format 1 took JPEGs that are refused today
            return Failure(Drop.IMAGE_BROKEN, str(error))
        if self._exact and not request.was_published_as(published):
            return Failure(Drop.PHOTO_CHANGED, "by a step of the builder's")
        return scaled
