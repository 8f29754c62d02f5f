"""Keeps the samples whose photos are safe, and whose text names what they show."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from imgsum.engine.cache import Cache, annotation_rank
from imgsum.engine.joins import LookupEach, keyed
from imgsum.engine.local_runner import raise_if_stopped
from imgsum.engine.transform import MapUnits, Rows, Transform
from imgsum.filters.grounding import Claim, ground_all, ungrounded_detail
from imgsum.filters.rule_failures import judged
from imgsum.filters.samples import safe_photos
from imgsum.models.backends import Backend
from imgsum.schemas.drops import Drop, Dropped, Kind
from imgsum.schemas.ids import digest
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.google import LIKELIHOODS
from imgsum.schemas.vision import Grounding, PhotoFacts
from imgsum.schemas.work import GroundingAnnotation, GroundingRequest, PhotoAnnotation
from imgsum.storage import files
from imgsum.storage.packs import PackWriter, read_vector
from imgsum.storage.shards.rows import LABELS_KEPT
from imgsum.storage.units import Unit, UnitWriter, once
from imgsum.storage.work_tables import AUDIT, GROUNDINGS, SAMPLES
from imgsum.transforms.outcomes import ApplyRule, Outcomes

_AT_ONCE = 32


def safety_settings(settings: Settings) -> Settings:
    """For Google's scores, which stand for likelihoods and have a threshold of their own."""
    if settings.vision.backend != "google":
        return settings
    safety = settings.safety.model_copy(update={"threshold": LIKELIHOODS[settings.google.adult]})
    return settings.model_copy(update={"safety": safety})


class KeepSafe(Transform):
    """From samples, and the annotations of their `photo_questions`: the safe ones, labelled."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    def expand(self, inputs: tuple[Rows[Sample], Rows[PhotoAnnotation]]) -> Outcomes:
        samples, annotations = inputs
        settings = safety_settings(self._settings)
        return (
            (samples, keyed(annotations, "ByKey"))
            | LookupEach(lambda sample: [p.unstripped for p in sample.photos], annotation_rank)
            | ApplyRule(lambda joined: safe_photos(joined[0], joined[1], settings))
        )


def grounding_requests(sample: Sample) -> list[GroundingRequest]:
    """The key holds all that `ground` reads. A photo's labels follow from its hash."""
    photos = [(photo.sha256, photo.name) for photo in sample.photos]
    return [GroundingRequest(digest(sample.kind, sample.text, photos), sample)]


def ground(
    samples: Sequence[Sample], root: str, settings: Settings, embedder: Backend | None
) -> list[Grounding]:
    """Without an `embedder`, a word must match a label."""
    raise_if_stopped()
    claims = [_claim(sample, root, bool(embedder)) for sample in samples]
    photos = (photo for claim in claims for photo in claim.photos)
    if embedder is None or all(photo.embedding is None for photo in photos):
        return ground_all(claims, None, settings.grounding)
    vision = embedder.open()
    rivals = vision.rivals if embedder.is_built_in else None
    return ground_all(claims, getattr(vision, "embed_texts", None), settings.grounding, rivals)


def _claim(sample: Sample, root: str, with_embeddings: bool) -> Claim:
    photos = [
        PhotoFacts(
            read_vector(root, photo.embedding) if with_embeddings and photo.embedding else None,
            photo.labels,
            photo.label_scores,
        )
        for photo in sample.photos
    ]
    names = [photo.name for photo in sample.photos]
    return Claim(sample.text or "", photos, sample.kind is Kind.PAIR, names)


def with_grounding(sample: Sample, grounding: Grounding) -> Sample:
    """The labels' scores have served, and would only weigh on the shuffles to come."""
    fits: Sequence[float | None] = grounding.fits or [None for _ in sample.photos]
    photos = [
        replace(photo, labels=photo.labels[:LABELS_KEPT], label_scores=[], fit=fit)
        for photo, fit in zip(sample.photos, fits, strict=True)
    ]
    return replace(sample, grounding=replace(grounding, fits=[]), photos=photos)


def if_grounded(sample: Sample) -> list[Outcome]:
    assert sample.grounding
    if sample.grounding.holds:
        return [sample]
    if sample.grounding.error:
        return [*sample.drop(Drop.RULE_FAILED, sample.grounding.error)]
    return [*sample.drop(Drop.UNGROUNDED, ungrounded_detail(sample), sample.grounding.photos)]


class GroundingCache(Cache):
    def __init__(self, root: str, key: str, settings: Settings, embedder: Backend | None) -> None:
        super().__init__(root, f"grounding-{key[:12]}", GROUNDINGS)
        self._ground = partial(ground, root=root, settings=settings, embedder=embedder)

    def annotate(
        self, requests: Sequence[GroundingRequest], pack: PackWriter
    ) -> Iterator[GroundingAnnotation]:
        for start in range(0, len(requests), _AT_ONCE):
            some = requests[start : start + _AT_ONCE]
            found = self._ground([request.sample for request in some])
            yield from (GroundingAnnotation(r.key, g) for r, g in zip(some, found, strict=True))


class KeepGrounded(Transform):
    """From `Unit`s of labelled samples: a `Unit` for each in `folder`, with the grounded samples
    and the audit of the rest."""

    def __init__(
        self,
        root: str,
        folder: str,
        settings: Settings,
        embedder: Backend | None,
        *,
        pool: object = None,
    ) -> None:
        super().__init__()
        embedder = None if embedder and embedder.meter else embedder
        self._ground = partial(_ground_unit, root, folder, settings, embedder)

    def expand(self, units: Rows[Unit]) -> Rows[Unit]:
        return units | MapUnits(self._ground)


def _ground_unit(
    root: str, folder: str, settings: Settings, embedder: Backend | None, source: Unit
) -> Unit:
    def work(unit: UnitWriter) -> None:
        samples = source.rows(root, SAMPLES)
        while some := list(islice(samples, _AT_ONCE)):
            for sample in map(with_grounding, some, ground(some, root, settings, embedder)):
                for row in judged(sample, if_grounded):
                    unit.add(AUDIT, row) if isinstance(row, Dropped) else unit.add(SAMPLES, row)

    return once(root, f"{folder}/{files.name_of(source.prefix)}", work)
