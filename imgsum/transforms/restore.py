"""What an export does to samples that it has loaded: drop the outdated, restore, scale down."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import apache_beam as beam

from imgsum.engine.cache import Cache
from imgsum.engine.joins import Join, keyed
from imgsum.engine.local_runner import raise_if_stopped
from imgsum.engine.transform import Rows, Transform
from imgsum.extract.image import opt_out_in, scaled_down, without_notices
from imgsum.filters.captures import age_rank, is_capture, refusal
from imgsum.filters.samples import enough_photos, largest_usable
from imgsum.filters.urls import schemeless_key
from imgsum.schemas.drops import Drop
from imgsum.schemas.ids import digest
from imgsum.schemas.pages import Page
from imgsum.schemas.samples import Outcome, Sample, Span
from imgsum.schemas.settings.dataset import GroupSettings
from imgsum.schemas.work import Alias, Failure, Probe, StepAnnotation, Visit
from imgsum.storage.packs import PackWriter, read_span
from imgsum.storage.work_tables import STEP_ANNOTATIONS
from imgsum.transforms.outcomes import Outcomes, PartOutcomes

RESIZE_VERSION = 2

# A capture, the place of its dataset among the inputs, and the photos that it shows.
_Capture = tuple[Visit, str, list[str]]


class KeepNewest(Transform):
    """Drops the samples of a page that any of the datasets captured again later."""

    def expand(self, inputs: tuple[Rows[Sample], Rows[Page]]) -> Outcomes:
        samples, pages = inputs
        read = pages | beam.Filter(is_capture)
        captures = read | beam.Map(lambda page: (schemeless_key(page.url), _capture(page)))
        by_page = keyed(samples, "ByPage", lambda sample: schemeless_key(sample.page_url))
        return (by_page, captures) | Join(_newest_only) | PartOutcomes()


def _capture(page: Page) -> _Capture:
    candidates = [*page.products, *(image.urls for image in page.alt_images)]
    visit = Visit(page.url, page.date, page.drop_reason is Drop.OPTED_OUT)
    return visit, page.id.partition("/")[0], [url for urls in candidates for url in urls]


def _newest_only(
    _: str, samples: Iterable[Sample], captures: Iterable[_Capture]
) -> Iterator[Outcome]:
    visits = [Visit(s.page_url, s.date, False) for s in samples] + [c[0] for c in captures]
    newest = max(visits, key=age_rank)
    is_merge = len({s.dataset for s in samples} | {c[1] for c in captures}) > 1
    for sample in samples:
        failure = refusal(sample.date or _date_of(sample, captures), newest)
        if failure and (is_merge or newest.opted_out):
            yield from sample.drop(failure.reason, failure.detail)
        else:
            yield sample


def _date_of(sample: Sample, captures: Iterable[_Capture]) -> str | None:
    """Format 1 has dates only in pages/: take its own dataset's last capture with these photos."""
    own = (
        (set(sample.image_urls) <= set(shown), visit.date or "")
        for visit, source, shown in captures
        if source == sample.page_id and not visit.opted_out
    )
    return max(own, default=(False, None))[1]


def under_blocked_url(_: str, probes: Iterable[Probe], sizes: Iterable[Alias]) -> list[Probe]:
    """A published photo, under the blocked URL that its page gives for another size of it."""
    blocked = min((size.target or "" for size in sizes), default="")
    return [replace(probe, key=blocked) for probe in set(probes)] if blocked else []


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
