"""Checks that each summary and caption names what its photos show."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any

import apache_beam as beam

from imgsum.engine.cache import AnnotatedOnce, Cache
from imgsum.engine.local_runner import raise_if_stopped
from imgsum.engine.tables import ReadUnits, WriteUnits
from imgsum.engine.transform import Rows
from imgsum.filters.grounding import Claim, GroundingSettings, ground_all, ungrounded_detail
from imgsum.models.backends import Backend
from imgsum.models.hub import model_files
from imgsum.models.siglip.config import read_config
from imgsum.schemas.drops import Drop, Dropped, Kind
from imgsum.schemas.ids import digest
from imgsum.schemas.languages import is_english_only
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.vision import Grounding, PhotoFacts
from imgsum.schemas.work import GroundingAnnotation, GroundingRequest
from imgsum.storage.packs import PackWriter, read_vector
from imgsum.storage.shards.rows import LABELS_KEPT
from imgsum.storage.units import Table, Unit
from imgsum.storage.work_tables import AUDIT, GROUNDINGS, SAMPLES, UNGROUNDED
from imgsum.transforms.common.advice import Change, Threshold
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.outcomes import ApplyRule
from imgsum.transforms.common.step import Step

_AT_ONCE = 128
_NOTHING_CLAIMED = Grounding(None, 0, 0, "")


class KeepGrounded(Step):
    """Keeps the rows whose text names what their photos show.

    Takes units of labelled samples, and writes units of kept samples and of audit rows in `folder`.
    Without an `embedder`, the goods must match a label.
    """

    version = 8
    section = "grounding"
    options: GroundingSettings
    reads = ("strict",)
    reasons = {
        Drop.UNGROUNDED: "the text does not name what the photos show",
    }
    thresholds = {Drop.UNGROUNDED: Threshold("grounding.top_labels", True)}

    def __init__(
        self, root: str, folder: str, settings: Settings, embedder: Backend | None
    ) -> None:
        super().__init__(settings)
        self.root, self.folder = root, folder
        self.embedder = None if settings.strict or (embedder and embedder.meter) else embedder

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        embedder = build.backends.get("google-vision") or build.backends["vision"]
        return [cls(build.root, "", build.settings, embedder)]

    def cache(self) -> Cache:
        model = self.embedder and (self.embedder.identity, self.embedder.labelling)
        key = digest(self.version, self.options, model)
        return _GroundingCache(self.root, key, self.options, self.embedder)

    def expand(self, units: Rows[Unit]) -> Rows[Unit]:
        tables = self._judged(units | ReadUnits(self.root, SAMPLES))
        written = [rows | WriteUnits(self.root, self.folder, t) for t, rows in tables.items()]
        return written | beam.Flatten()

    def run(self, flow: Flow) -> None:
        tables = self._judged(flow.rows)
        flow.rows = tables[SAMPLES]
        flow.drop(tables[AUDIT])
        flow.write(UNGROUNDED, tables[UNGROUNDED])

    def _judged(self, samples: Rows[Sample]) -> dict[Table[Any], Rows[Any]]:
        top = self.options.top_labels
        judged = (
            samples
            | "Ground" >> AnnotatedOnce(self.cache(), grounding_requests)
            | "Fits" >> beam.MapTuple(lambda s, found: with_grounding(s, found.grounding, top))
        )
        outcomes = judged | "IfGrounded" >> ApplyRule(if_grounded)
        # The report shows these with their photos.
        is_ungrounded = beam.Filter(lambda s: not (s.grounding.holds or s.grounding.error))
        ungrounded = judged | "Ungrounded" >> is_ungrounded
        return {SAMPLES: outcomes["kept"], AUDIT: outcomes["dropped"], UNGROUNDED: ungrounded}

    @classmethod
    def advice(cls, settings: Settings) -> Iterator[Change]:
        now = cls.options_in(settings)
        for key in ("min_photos", "min_share"):
            if getattr(now, key) > getattr(GroundingSettings(), key):
                yield _back_to_default(now, key)


def why_only_english(settings: Settings) -> str | None:
    """Why grounding is not known to read the build's other languages, or None if it reads them."""
    vision = settings.vision
    if is_english_only(settings.languages):
        return None
    if settings.strict or vision.backend == "google":
        return "with strict or Google's labels, a text's goods must be in the labels' language"
    if vision.backend != "local":
        return f"imgsum cannot tell which languages {vision.backend} reads"
    if not read_config(model_files(vision.model).folder).text.is_multilingual:
        return f"{vision.model} reads only English, so leave vision.model out to get SigLIP 2"
    return None


def grounding_requests(sample: Sample) -> list[GroundingRequest]:
    """Keys the sample by its text and its photos' hashes, names and labels."""
    photos = [(photo.sha256, photo.name, photo.labels) for photo in sample.photos]
    text = sample.text, sample.goods, sample.language
    return [GroundingRequest(digest(sample.kind, text, photos), sample)]


def ground(
    samples: Sequence[Sample], root: str, settings: GroundingSettings, embedder: Backend | None
) -> list[Grounding]:
    """Checks each sample's text against its photos. Without an `embedder`, only labels count."""
    raise_if_stopped()
    found = iter(_ground([s for s in samples if not s.is_uncaptioned], root, settings, embedder))
    return [_NOTHING_CLAIMED if sample.is_uncaptioned else next(found) for sample in samples]


def _ground(
    samples: Sequence[Sample], root: str, settings: GroundingSettings, embedder: Backend | None
) -> list[Grounding]:
    claims = [_claim(sample, root, bool(embedder)) for sample in samples]
    photos = (photo for claim in claims for photo in claim.photos)
    if embedder is None or all(photo.embedding is None for photo in photos):
        return ground_all(claims, None, settings)
    vision = embedder.open()
    rivals = vision.rivals if embedder.is_built_in else None
    return ground_all(claims, getattr(vision, "embed_texts", None), settings, rivals)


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
    text = sample.text or ""
    # A user's step may have rewritten the text since its goods were marked.
    goods = [phrase for phrase in sample.goods if phrase in text]
    return Claim(text, photos, sample.kind is not Kind.GROUP, names, goods, sample.language)


def with_grounding(sample: Sample, grounding: Grounding, top_labels: int) -> Sample:
    """Stores the result in the sample. To keep later shuffles small, only the labels stay that are
    published, or needed to ground it again."""
    kept = max(LABELS_KEPT, top_labels)
    photos = [
        replace(
            p, labels=p.labels[:kept], label_scores=p.label_scores[:kept], fit=fit, short_fit=short
        )
        for p, fit, short in zip_longest(sample.photos, grounding.fits, grounding.short_fits)
    ]
    matches = [] if grounding.holds else grounding.matches
    grounding = replace(grounding, fits=[], short_fits=[], matches=matches)
    return replace(sample, grounding=grounding, photos=photos)


def if_grounded(sample: Sample) -> list[Outcome]:
    assert sample.grounding
    if sample.grounding.holds:
        return [sample]
    if sample.grounding.error:
        return [*sample.drop(Drop.RULE_FAILED, sample.grounding.error)]
    return [*sample.drop(Drop.UNGROUNDED, ungrounded_detail(sample), sample.grounding.photos)]


class _GroundingCache(Cache):
    def __init__(
        self, root: str, key: str, settings: GroundingSettings, embedder: Backend | None
    ) -> None:
        super().__init__(root, f"grounding-{key[:12]}", GROUNDINGS)
        self._ground = partial(ground, root=root, settings=settings, embedder=embedder)

    def annotate(
        self, requests: Sequence[GroundingRequest], pack: PackWriter
    ) -> Iterator[GroundingAnnotation]:
        for start in range(0, len(requests), _AT_ONCE):
            some = requests[start : start + _AT_ONCE]
            found = self._ground([request.sample for request in some])
            yield from (GroundingAnnotation(r.key, g) for r, g in zip(some, found, strict=True))


def _back_to_default(now: GroundingSettings, key: str) -> Change:
    value = getattr(GroundingSettings(), key)
    then = now.model_copy(update={key: value})

    def keeps(row: Dropped, photos: int) -> bool:
        share = round(then.min_share * photos, 6)
        return (row.value or 0) >= max(1, share, min(then.min_photos, photos))

    return Change(
        f"grounding.{key}",
        "Let a summary fit fewer of its photos",
        f"{key} is now {getattr(now, key)}. More groups will hold misfits.",
        (Drop.UNGROUNDED,),
        setting=(f"grounding.{key}", value),
        keeps_group=keeps,
    )
