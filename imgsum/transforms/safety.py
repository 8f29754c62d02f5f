"""Shows each photo to the Vision back end, and drops what is pornographic."""

from collections.abc import Sequence

from imgsum.engine.cache import annotation_rank
from imgsum.engine.joins import LookupEach, keyed
from imgsum.engine.progress import Gauge
from imgsum.engine.transform import Rows
from imgsum.filters.samples import safe_photos
from imgsum.schemas.drops import Drop
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.google import LIKELIHOODS
from imgsum.schemas.work import AnnotationRequest, PhotoAnnotation
from imgsum.transforms.common.advice import Threshold
from imgsum.transforms.common.annotate import photo_questions
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.outcomes import ApplyRule, Outcomes
from imgsum.transforms.common.step import ModelStep, Step


class KeepSafe(ModelStep):
    """Embeds and labels each photo, and drops a row that has a pornographic one.

    Takes samples and the annotations of their `photo_questions`. Gives kept and dropped rows.
    """

    role, things = "vision", "photos"
    reads = "safety.threshold", "google.adult", "groups.min_images", "strict"
    reasons = {
        Drop.UNSAFE: "a photo was judged pornographic",
        Drop.IMAGE_UNCHECKED: "the Vision back end could not check the photo",
    }
    thresholds = {Drop.UNSAFE: Threshold("safety.threshold", False)}

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        """Google's back end gives no embeddings, so the local model sees the photos first."""
        settings = build.settings
        if KeepSafeByGoogle.role not in build.backends:
            return [KeepSafe(settings)]
        local = settings.vision.model_copy(update={"backend": "local"})
        return [KeepSafe(settings.model_copy(update={"vision": local})), KeepSafeByGoogle(settings)]

    def requests(self, sample: Sample) -> list[AnnotationRequest]:
        return photo_questions(sample)

    def expand(self, inputs: tuple[Rows[Sample], Rows[PhotoAnnotation]]) -> Outcomes:
        settings = _with_googles_threshold(self.settings)
        return (
            (inputs[0], keyed(inputs[1], "ByKey"))
            | LookupEach(lambda sample: [p.unstripped for p in sample.photos], annotation_rank)
            | ApplyRule(lambda joined: safe_photos(joined[0], joined[1], settings))
        )

    def run(self, flow: Flow) -> None:
        flow.take((flow.rows, self.answers(flow)) | self)

    def gauge(self, build: Build) -> Gauge:
        return Gauge("photos", None, build.cache(self.role).size)


class KeepSafeByGoogle(KeepSafe):
    """Labels each photo again with Google's Vision, and drops those that SafeSearch refuses."""

    role = "google-vision"


def _with_googles_threshold(settings: Settings) -> Settings:
    """Sets `safety.threshold` from `google.adult` for Google's back end, which has its own
    scale."""
    if settings.vision.backend != "google":
        return settings
    safety = settings.safety.model_copy(update={"threshold": LIKELIHOODS[settings.google.adult]})
    return settings.model_copy(update={"safety": safety})
