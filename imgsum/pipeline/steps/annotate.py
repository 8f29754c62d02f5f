"""What the photos show, whether they are safe, and whether the text fits them."""

import apache_beam as beam

from imgsum.engine.cache import AnnotatedEach, AnnotatedOnce
from imgsum.engine.progress import Gauge
from imgsum.filters.samples import safe_photos
from imgsum.pipeline.step import Build, Flow, step
from imgsum.pipeline.steps.pages import backend_cache
from imgsum.schemas.drops import Drop
from imgsum.schemas.ids import digest
from imgsum.schemas.settings import Settings
from imgsum.storage.work_tables import UNGROUNDED
from imgsum.transforms.annotate import photo_questions
from imgsum.transforms.grounding import (
    GroundingCache,
    grounding_requests,
    if_grounded,
    safety_settings,
    with_grounding,
)
from imgsum.transforms.outcomes import ApplyRule

_SAFETY_REASONS = [Drop.UNSAFE, Drop.IMAGE_UNCHECKED, Drop.FAILING_IMAGE, Drop.TOO_FEW_IMAGES]


def _photos_annotated(build: Build) -> Gauge:
    return Gauge("photos", None, backend_cache(build, "vision").size)


def _keep_safe(flow: Flow, role: str, settings: Settings) -> None:
    flow.take(
        flow.rows
        | f"Photos({role})" >> AnnotatedEach(backend_cache(flow.build, role), photo_questions)
        | f"Safe({role})" >> ApplyRule(lambda joined: safe_photos(joined[0], joined[1], settings))
    )


@step(
    settings=["safety.threshold", "groups.min_images", "strict"],
    reasons=_SAFETY_REASONS,
    columns=["embeddings", "embedding", "labels", "unsafe_scores", "unsafe_score"],
    model="vision",
    gauge=_photos_annotated,
)
def safety(flow: Flow) -> None:
    """Embeds and labels each photo. A pornographic one drops its group."""
    _keep_safe(flow, "vision", flow.settings)


@step(
    settings=["google.adult", "groups.min_images", "strict"],
    reasons=_SAFETY_REASONS,
    when=lambda build: "google-vision" in build.backends,
    model="google-vision",
    requests=("photos", lambda sample, settings: photo_questions(sample)),
)
def google_safety(flow: Flow) -> None:
    """Does so again with Google's labels and SafeSearch."""
    _keep_safe(flow, "google-vision", safety_settings(flow.settings))


@step(
    version=4,
    settings=["grounding", "strict"],
    reasons=[Drop.UNGROUNDED],
    columns=["grounded_word", "grounded_photos", "fits", "fit"],
    model="vision",
)
def grounding(flow: Flow) -> None:
    """Keeps the groups and pairs whose text names what their photos show."""
    settings, backends = flow.settings, flow.build.backends
    google, vision = backends.get("google-vision"), backends["vision"]
    labels = vision.identity, vision.labelling, google and google.identity
    key = digest(grounding.version, settings.values_of(grounding.settings), labels)
    cache = GroundingCache(flow.root, key, settings, None if google or settings.strict else vision)
    judged = (
        flow.rows
        | "Ground" >> AnnotatedOnce(cache, grounding_requests)
        | "Fits" >> beam.MapTuple(lambda sample, found: with_grounding(sample, found.grounding))
    )
    is_ungrounded = beam.Filter(lambda s: not (s.grounding.holds or s.grounding.error))
    flow.plan.write(UNGROUNDED, judged | "Ungrounded" >> is_ungrounded)
    flow.take(judged | "Grounded" >> ApplyRule(if_grounded))
