"""Does a summary or a caption name what its photos show?"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from imgsum.filters.naming import (
    ends_in_goods,
    form,
    heads,
    is_listed,
    matching_label,
    naming_words,
    subject,
)
from imgsum.filters.rivals import Ranking, Rivals, cosines
from imgsum.filters.rule_failures import attempt
from imgsum.filters.text.tokens import content_words
from imgsum.schemas.drops import Kind
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings.section import Section, Share
from imgsum.schemas.vision import LABELS_PER_PHOTO, Grounding, PhotoFacts, Vector
from imgsum.schemas.work import Failure

Embed = Callable[[Sequence[str]], Vector]

# A text matches a photo if few kinds of goods fit it better: fewer than `top_labels` times one of
# these factors, or times 1 if none applies.
_CLOSE = 5  # a summary that is close behind the best kind
_CAPTION = 12
_CONFIRMED = 30  # a summary that the photos' labels or the products' names confirm

# How far behind the best kind a "close" summary may be, in standard deviations. A summary that is
# itself a listed kind gets less room: the model knows those well, so it is probably wrong.
_CLOSE_GAP = 2.5
_CLOSE_GAP_OF_KINDS = 1.5

NO_GOODS = "no goods"
"""The `Grounding.method` of a text that reads as a name, an ailment or an offer."""


class GroundingSettings(Section):
    top_labels: Annotated[int, Field(ge=1, le=LABELS_PER_PHOTO)] = 5
    """A text matches a photo if it ranks among this many labels. Looser tests use multiples."""
    min_photos: PositiveInt = 2
    """How many photos of a group its summary must match."""
    min_share: Share = 0.2
    """The share of a group's photos that the summary must match, if that is over `min_photos`."""
    head_labels: Annotated[int, Field(ge=0, le=LABELS_PER_PHOTO)] = 2
    """With embeddings, "boots" matches "hiking boots" only among this many labels."""
    caption_words: Annotated[int, Field(ge=0, le=64)] = 2
    """If no word matches a label, how many texts to try: the caption, then its words for goods."""
    whole_captions: bool = True
    """Embed every kept caption, for its `fit`. If false, one that matches a label has no `fit`."""


@dataclass(frozen=True, slots=True)
class Claim:
    """A text, and the photos that it claims to describe."""

    text: str
    photos: Sequence[PhotoFacts]
    is_caption: bool = False
    names: Sequence[str | None] = ()
    """The names of a group's products."""


def ground_summary(
    summary: str,
    photos: Sequence[PhotoFacts],
    embed: Embed | None,
    settings: GroundingSettings,
    rivals: Rivals | None = None,
) -> Grounding:
    return ground_all([Claim(summary, photos)], embed, settings, rivals)[0]


def ground_caption(
    caption: str,
    photo: PhotoFacts,
    embed: Embed | None,
    settings: GroundingSettings,
    rivals: Rivals | None = None,
) -> Grounding:
    return ground_all([Claim(caption, [photo], is_caption=True)], embed, settings, rivals)[0]


def ground_all(
    claims: Sequence[Claim],
    embed: Embed | None,
    settings: GroundingSettings,
    rivals: Rivals | None = None,
) -> list[Grounding]:
    """Checks each claim. Without `embed`, a word of the text must match a photo's label. With
    `embed` alone, a word may also score as high as the labels. With `rivals` too, the whole text is
    ranked against known kinds of goods.

    A claim's result does not depend on the other claims, and has an `error` if a rule raised on it.
    Errors from `embed` are not caught.
    """
    trials = [attempt(_Trial, claim, settings, embed is not None, rivals) for claim in claims]
    while embed and (
        waiting := {n: t for n, t in enumerate(trials) if isinstance(t, _Trial) and t.wanted}
    ):
        texts = list(dict.fromkeys(text for trial in waiting.values() for text in trial.wanted))
        vectors = dict(zip(texts, embed(texts), strict=True))
        for place, trial in waiting.items():
            trials[place] = attempt(trial.judge, vectors) or trial
    return [
        Grounding(None, 0, 1, "", error=trial.detail)
        if isinstance(trial, Failure)
        else trial.result
        for trial in trials
    ]


def ungrounded_detail(sample: Sample) -> str:
    assert sample.grounding
    if sample.grounding.method == NO_GOODS:
        return f'"{sample.text}" reads as a name, a purpose or an offer, and not as goods'
    best = dict.fromkeys(photo.labels[0] for photo in sample.photos if photo.labels)
    shown = ", ".join(list(best)[:3]) or "nothing known"
    if sample.kind is Kind.PAIR:
        return f'"{sample.text}" does not fit the photo, which shows {shown}'
    fitting, needed = sample.grounding.photos, sample.grounding.needed
    return f'"{sample.text}" fits {fitting} of its photos, and must fit {needed}; they show {shown}'


class _Trial:
    """Checks one claim, cheapest test first. `wanted` holds the texts that must be embedded for the
    next call of `judge`, and is empty once `result` is final."""

    def __init__(
        self, claim: Claim, settings: GroundingSettings, can_embed: bool, rivals: Rivals | None
    ) -> None:
        self._claim, self._settings, self._rivals = claim, settings, rivals
        self._words = naming_words(claim.text)
        embeddings = [photo.embedding for photo in claim.photos if photo.embedding is not None]
        can_embed = can_embed and 0 < len(embeddings) == len(claim.photos)
        top = settings.top_labels
        self._by_head = min(top, settings.head_labels) if can_embed else top
        self._labelled = {
            word: np.array([self._label_of(word, photo) is not None for photo in claim.photos])
            for word in self._words
        }
        self.result = self._best(self._labelled, "label")
        self.wanted: list[str] = []
        if not can_embed:
            return
        self._photos = np.stack(embeddings)
        if rivals is None:
            self.wanted = [] if self.result.holds else self._few(self._words)
            return
        self._ranking = Ranking(self._photos, rivals)
        if not claim.is_caption or (settings.whole_captions and self.result.holds):
            self.wanted = [claim.text]
        elif not self.result.holds:
            self.wanted = self._few([claim.text])

    def judge(self, vectors: dict[str, Vector]) -> None:
        texts, self.wanted = self.wanted, []
        if (shape := np.shape(vectors[texts[0]])) != self._photos.shape[1:]:
            raise ImgsumError(
                f"the vision back end embeds a text in the shape {shape}, and a photo in "
                f"{self._photos.shape[1:]}"
            )
        if self._rivals is None:
            named = {word: self._labelled[word] | self._in_top(vectors[word]) for word in texts}
            self.result = self._best(self._labelled | named, "embedding")
        elif self.result.fits:
            others = [self._whole(text, vectors[text], self._rivals) for text in texts]
            best = max(self.result, *others, key=lambda grounding: grounding.photos)
            self.result = replace(best, fits=self.result.fits)
        else:
            self.result = self._whole(texts[0], vectors[texts[0]], self._rivals)
            if not self.result.holds and self.result.method != NO_GOODS:
                self.wanted = self._parts()

    def _whole(self, text: str, vector: Vector, rivals: Rivals) -> Grounding:
        scores = cosines(self._photos, vector)
        fits = self._ranking.fits(scores, rivals.named_in(text), self._claim.is_caption)
        needed = self.result.needed
        labelled = self._best(self._labelled, "label")
        if self._claim.is_caption and labelled.holds:
            return replace(labelled, fits=fits)
        # A matching label counts as goods, since a user's labels may be in no built-in list.
        is_label = labelled.holds and form(labelled.word or "") in heads(text)
        if not (is_label or ends_in_goods(text) or rivals.reads_as_goods(vector)):
            return Grounding(None, 0, needed, NO_GOODS, fits)
        slack = self._slack(text, scores, labelled.holds, rivals)
        named = self._ranking.ranks(scores) < slack * self._settings.top_labels
        if labelled.holds and labelled.word and slack == _CONFIRMED:
            photos = int((named | self._labelled[labelled.word]).sum())
            return Grounding(labelled.word, photos, needed, "label", fits)
        word = next(iter(naming_words(text)), text) if named.any() else None
        return Grounding(word, int(named.sum()), needed, "embedding", fits)

    def _slack(self, text: str, scores: Vector, matches_labels: bool, rivals: Rivals) -> int:
        if self._claim.is_caption:
            return _CAPTION if text == self._claim.text else 1
        rank = self._ranking.joint_rank(scores) / self._settings.top_labels
        if rank < _CONFIRMED and (matches_labels or self._names_agree(text)):
            return _CONFIRMED
        gap = _CLOSE_GAP_OF_KINDS if rivals.is_kind(text) else _CLOSE_GAP
        return _CLOSE if rank < _CLOSE and self._ranking.gap(scores) < gap else 1

    def _names_agree(self, text: str) -> bool:
        """Whether enough product names hold the text's goods. Packaged goods all look alike."""
        wanted = heads(text) & set(map(form, naming_words(text)))
        names = [set(map(form, content_words(name))) for name in self._claim.names if name]
        return sum(not wanted.isdisjoint(name) for name in names) >= self.result.needed

    def _parts(self) -> list[str]:
        """Shorter texts to try next, since a long text may fit poorly only because of its
        qualifiers."""
        text = self._claim.text
        if self._claim.is_caption:
            goods = list(filter(is_listed, self._words))
            return self._few([text, *(word for word in goods if word != text)])[1:]
        return [subject(text)] if subject(text) != text.lower() else []

    def _few(self, texts: list[str]) -> list[str]:
        return texts[: self._settings.caption_words] if self._claim.is_caption else texts

    def _label_of(self, word: str, photo: PhotoFacts) -> int | None:
        return matching_label(word, photo.labels[: self._settings.top_labels], self._by_head)

    def _in_top(self, word: Vector) -> NDArray[np.bool_]:
        """For each photo, whether the word, scored as one more label, is among its best."""
        top = self._settings.top_labels
        lowest = [min(photo.label_scores[:top], default=math.inf) for photo in self._claim.photos]
        return cosines(self._photos, word) >= np.array(lowest, np.float32)

    def _best(self, named: dict[str, NDArray[np.bool_]], method: str) -> Grounding:
        counts = ((word, int(photos.sum())) for word, photos in named.items())
        word, count = max(counts, key=lambda pair: pair[1], default=(None, 0))
        return Grounding(word if count else None, count, self._needed(), method)

    def _needed(self) -> int:
        photos = len(self._claim.photos)
        share = math.ceil(round(self._settings.min_share * photos, 6))
        return max(1, share, min(self._settings.min_photos, photos))
