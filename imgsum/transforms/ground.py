"""Keeps the samples whose photos are safe, and whose text names what they show."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from imgsum.annotators.backends import Backend
from imgsum.filters.grounding import Embed, ground_caption, ground_summary
from imgsum.filters.samples import safe_photos
from imgsum.schemas.drops import Drop, Dropped, Kind
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.vision import PhotoFacts
from imgsum.storage import files
from imgsum.storage.packs import PackReader
from imgsum.storage.shards.rows import LABELS_KEPT
from imgsum.storage.units import AUDIT, SAMPLES, Unit, UnitWriter, once
from imgsum.transforms.annotate import answer_rank
from imgsum.transforms.base import Rows, Sift, Sifted, Transform
from imgsum.transforms.joins import LookupEach, keyed
from imgsum.transforms.pools import NO_POOL, MapUnits, Pool


def photo_hashes(sample: Sample) -> list[str]:
    return [photo.sha256 for photo in sample.photos]


class KeepSafe(Transform):
    """From `Sample`s and answers to their `photo_questions`: the safe ones, with their labels."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    def expand(self, samples_and_answers: tuple[Rows, Rows]) -> Sifted:
        samples, answers = samples_and_answers
        settings = self._settings
        sifted: Sifted = (
            (samples, keyed(answers, "KeyAnswers"))
            | LookupEach(photo_hashes, answer_rank)
            | Sift(lambda joined: safe_photos(joined[0], joined[1], settings))
        )
        return sifted


class KeepGrounded(Transform):
    """From `Unit`s of labelled samples: a `Unit` for each in `folder`, with the grounded samples
    and the audit of the rest. Without an `embedder`, a word must match a label."""

    def __init__(
        self,
        root: str,
        folder: str,
        settings: Settings,
        embedder: Backend | None,
        *,
        pool: Pool = NO_POOL,
    ) -> None:
        super().__init__()
        self._ground, self._pool = partial(_ground_unit, root, folder, settings, embedder), pool

    def expand(self, units: Rows) -> Rows:
        return units | MapUnits(self._ground, self._pool)


def _ground_unit(
    root: str, folder: str, settings: Settings, embedder: Backend | None, source: Unit
) -> Unit:
    # Opened only when a word needs it: most match a label.
    embed = (lambda texts: embedder.open().embed_texts(texts)) if embedder else None

    def work(unit: UnitWriter) -> None:
        packs = unit.enter_context(PackReader(root))
        for sample in source.rows(root, SAMPLES):
            for row in _grounded(sample, packs, embed, settings):
                unit.add(AUDIT, row) if isinstance(row, Dropped) else unit.add(SAMPLES, row)

    return once(root, f"{folder}/{files.name_of(source.prefix)}", work)


def _grounded(
    sample: Sample, packs: PackReader, embed: Embed | None, settings: Settings
) -> Iterator[Outcome]:
    text = sample.text or ""
    if not all(photo.embedding for photo in sample.photos):
        embed = None
    photos = [
        PhotoFacts(
            packs.read_vector(photo.embedding) if embed and photo.embedding else None,
            photo.labels,
            photo.label_scores,
        )
        for photo in sample.photos
    ]
    if sample.kind is Kind.GROUP:
        grounding = ground_summary(text, photos, embed, settings.grounding)
    else:
        grounding = ground_caption(text, photos[0], embed, settings.grounding)
    if grounding.holds:
        # The scores have served, and would only weigh on the shuffles to come.
        light = [
            replace(photo, labels=photo.labels[:LABELS_KEPT], label_scores=[])
            for photo in sample.photos
        ]
        yield replace(sample, grounding=grounding, photos=light)
    else:
        shown = ", ".join(list(dict.fromkeys(p.labels[0] for p in photos if p.labels))[:3])
        detail = (
            f'"{text}" names {grounding.photos} of the {grounding.needed} photos needed; '
            f"they show {shown or 'nothing known'}"
        )
        yield from sample.drop(Drop.UNGROUNDED, detail, grounding.photos)
