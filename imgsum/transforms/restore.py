"""What an export does to samples that it has loaded: restore their photos, and scale them down."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from imgsum.engine.cache import Cache
from imgsum.engine.local_runner import raise_if_stopped
from imgsum.extract.images.image import opt_out_in, scaled_down, without_notices
from imgsum.filters.samples import enough_photos, largest_usable
from imgsum.schemas.drops import Drop
from imgsum.schemas.ids import digest
from imgsum.schemas.samples import Outcome, Sample, Span
from imgsum.schemas.settings.dataset import GroupSettings
from imgsum.schemas.work import Failure, Probe, StepAnnotation
from imgsum.storage.packs import PackWriter, read_span
from imgsum.storage.work_tables import STEP_ANNOTATIONS

RESIZE_VERSION = 2


def restored(
    sample: Sample, probes: Mapping[str, Probe], limits: GroupSettings
) -> Iterator[Outcome]:
    """A photo keeps its published hash and size until `resized` checks them."""
    photos = []
    for photo in sample.photos:
        found = largest_usable([photo.url], probes)[1] if sample.wanted else photo
        if isinstance(found, Failure):
            yield sample.drop_photo(photo.url, found.reason, found.detail)
        elif found.original != photo.original:
            yield sample.drop_photo(photo.url, Drop.PHOTO_CHANGED)
        else:
            photos.append(replace(photo, jpeg=found.jpeg, fingerprint=found.fingerprint))
    yield from enough_photos(replace(sample, wanted=[], photos=photos), limits)


@dataclass(frozen=True)
class ResizeRequest:
    key: str
    jpeg: Span
    sha256: str
    side: int
    """Both as the source published them."""
    original: str

    def was_published_as(self, jpeg: bytes) -> bool:
        """Formats 1 and 2 published the crawled file, or a re-encoded one with no notices."""
        files = jpeg, without_notices(jpeg)
        return self.sha256 in (self.original, *(hashlib.sha256(f).hexdigest() for f in files))


def resize_requests(sample: Sample) -> list[ResizeRequest]:
    return [
        ResizeRequest(p.sha256, p.jpeg, p.sha256, max(p.width, p.height), p.original)
        for p in sample.photos
    ]


class ResizeCache(Cache):
    """Brings a download to its published size and any photo to `max_side`, and strips those of
    formats 1 and 2.

    With `exact`, a download must then have the published hash: a user's step may have changed the
    photo, by blurring say, and the original must not take its place.
    """

    def __init__(self, root: str, max_side: int | None, exact: bool) -> None:
        super().__init__(
            root, f"resize-{digest(RESIZE_VERSION, max_side, exact)[:12]}", STEP_ANNOTATIONS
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
