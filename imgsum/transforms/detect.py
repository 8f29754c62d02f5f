"""Fills the columns that let users filter out people and banners."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from imgsum.engine.cache import AnnotatedEach, Cache
from imgsum.engine.local_runner import raise_if_stopped
from imgsum.engine.progress import note
from imgsum.extract.images.faces import count_faces, why_no_detector
from imgsum.extract.images.jpeg import Jpeg
from imgsum.filters.rule_failures import attempt
from imgsum.filters.samples import without_photos
from imgsum.schemas.drops import Drop
from imgsum.schemas.ids import digest
from imgsum.schemas.samples import Outcome, Photo, Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.section import Section
from imgsum.schemas.work import AnnotationRequest, Detection, Failure
from imgsum.storage.packs import PackWriter, read_span
from imgsum.storage.work_tables import DETECTIONS
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.outcomes import ApplyRule
from imgsum.transforms.common.step import Step


class DetectorSettings(Section):
    enabled: bool = True
    """Fill `faces` and `text_share`. If false, they are null, and a build is faster."""


class DetectFacesAndText(Step):
    """Counts the faces in each photo, and measures how much of it is writing."""

    section = "detectors"
    options: DetectorSettings
    reads = "images.blur_faces", "groups.min_images"

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        is_needed = not build.export or build.export.detects
        return [cls(build.settings)] if is_needed and cls.options_in(build.settings).enabled else []

    def run(self, flow: Flow) -> None:
        if cause := why_no_detector():
            note(f"Warning: the column `faces` will be null: {cause}.")
        cache, settings = DetectionCache(flow.root), self.settings
        found = flow.rows | "Detect" >> AnnotatedEach(cache, _requests)
        flow.take(found | "Detected" >> ApplyRule(lambda j: _detected(j[0], j[1], settings)))

    def key(self, build: Build) -> object:
        return why_no_detector()


def _requests(sample: Sample) -> list[AnnotationRequest]:
    """An export's photo may have been measured already, or have no pixels."""
    photos = (photo for photo in sample.photos if photo.text_share is None and photo.jpeg.length)
    return [AnnotationRequest(photo.sha256, jpeg=photo.jpeg) for photo in photos]


def _detected(
    sample: Sample, detections: Mapping[str, Detection], settings: Settings
) -> Iterator[Outcome]:
    def measured(photo: Photo) -> Photo:
        if not (found := detections.get(photo.sha256)):
            return photo
        # Faces that were blurred were counted first, and cannot be found now.
        is_counted = settings.images.blur_faces and photo.faces is not None
        faces = photo.faces if is_counted else found.faces
        return replace(photo, faces=faces, text_share=found.text_share)

    failed = {key: found.error for key, found in detections.items() if found.error}
    sample = replace(sample, photos=[measured(photo) for photo in sample.photos])
    return without_photos(sample, failed, Drop.RULE_FAILED, settings.groups)


class DetectionCache(Cache):
    def __init__(self, root: str) -> None:
        self._counts_faces = not why_no_detector()
        key = digest(DetectFacesAndText.version, self._counts_faces)
        super().__init__(root, f"detection-{key[:12]}", DETECTIONS)

    def annotate(
        self, requests: Sequence[AnnotationRequest], pack: PackWriter
    ) -> Iterator[Detection]:
        for request in requests:
            raise_if_stopped()
            assert request.jpeg
            found = attempt(self._detect, request.key, read_span(self.root, request.jpeg))
            yield (
                Detection(request.key, error=found.detail) if isinstance(found, Failure) else found
            )

    def _detect(self, key: str, jpeg: bytes) -> Detection:
        from imgsum.extract.images import writing  # OpenCV is slow to import.

        image = Jpeg(jpeg).preview(writing.SIDE)
        faces = count_faces(image) if self._counts_faces else None
        return Detection(key, faces, writing.text_share(image))
