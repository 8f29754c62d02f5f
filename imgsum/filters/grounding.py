"""Does a summary or a caption name what its photos show?"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from imgsum.filters.naming import heads, is_named_in, matches_label, subject
from imgsum.filters.rivals import Ranking, Rivals, cosines
from imgsum.filters.rule_failures import attempt
from imgsum.filters.shortening import is_stated
from imgsum.filters.text.qualifiers import qualifiers, without
from imgsum.filters.text.splitting import keys_of
from imgsum.schemas.drops import Kind
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.languages import ENGLISH
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings.section import Section, Share
from imgsum.schemas.vision import LABELS_PER_PHOTO, Grounding, PhotoFacts, Vector
from imgsum.schemas.work import Failure

Embed = Callable[[Sequence[str]], Vector]

# A text matches a photo if few kinds of goods fit it better: fewer than `top_labels` times one of
# these factors, or times 1 if none applies.
_CLOSE = 5  # a summary that is close behind the best kind
_CAPTION = 12
_FOREIGN_CAPTION = 6  # a word that the model does not know ranks among the vaguer kinds
_CONFIRMED = 30  # a summary that the photos' labels or the products' names confirm

# How far behind the best kind a "close" summary may be, in standard deviations. A summary that is
# itself a listed kind gets less room: the model knows those well, so it is probably wrong.
_CLOSE_GAP = 2.5
_CLOSE_GAP_OF_KINDS = 1.5

# How far a qualifier must raise its summary's cosine to count as seen, in the same unit.
_SEEN_LEAD = 0.35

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
    """If its goods match no label, how many texts to try: the caption, then its goods alone."""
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
    goods: Sequence[str] = ()
    """The phrases of `text` that say what the things are. Without them, any of its words may."""
    language: str = ENGLISH


def ground_all(
    claims: Sequence[Claim],
    embed: Embed | None,
    settings: GroundingSettings,
    rivals: Rivals | None = None,
) -> list[Grounding]:
    """Checks each claim. Without `embed`, its goods must match a photo's label. With `embed`
    alone, they may also score as high as the labels. With `rivals` too, the whole text and its
    goods are ranked against known kinds of goods.

    A claim's result does not depend on the other claims, and has an `error` if a rule raised on it.
    Errors from `embed` are not caught.
    """
    trials = [attempt(_Trial, claim, settings, embed is not None, rivals) for claim in claims]
    results = _results(trials, embed)
    if rivals is None:
        return results
    grounded = zip(claims, results, strict=True)
    return _results([attempt(_QualifierTrial, *each, rivals) for each in grounded], embed)


def _results(
    given: Sequence["_Trial | _QualifierTrial | Failure"], embed: Embed | None
) -> list[Grounding]:
    """Runs the trials to their ends, and embeds the texts that they want together."""
    trials = list(given)
    while embed and (
        waiting := {n: t for n, t in enumerate(trials) if not isinstance(t, Failure) and t.wanted}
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


def _words_last_first(text: str) -> list[str]:
    return [word for word in dict.fromkeys(reversed(keys_of(text))) if word.isalpha()]


class _Trial:
    """Checks one claim, cheapest test first. `wanted` holds the texts that must be embedded for the
    next call of `judge`, and is empty once `result` is final."""

    def __init__(
        self, claim: Claim, settings: GroundingSettings, can_embed: bool, rivals: Rivals | None
    ) -> None:
        self._claim, self._settings, self._rivals = claim, settings, rivals
        self._goods = list(claim.goods) or _words_last_first(claim.text)
        self._is_english = claim.language == ENGLISH
        embeddings = [photo.embedding for photo in claim.photos if photo.embedding is not None]
        can_embed = can_embed and 0 < len(embeddings) == len(claim.photos)
        top = settings.top_labels
        by_head = min(top, settings.head_labels) if can_embed else top
        self._labelled = {
            goods: np.array(
                [matches_label(goods, p.labels[:top], by_head) for p in claim.photos], bool
            )
            for goods in self._goods
        }
        self._may_show = np.ones(len(claim.photos), np.bool_)
        self.result = self._best(self._labelled, "label")
        self.wanted: list[str] = []
        if not can_embed:
            return
        self._photos = np.stack(embeddings)
        if rivals is None:
            self.wanted = [] if self.result.holds else self._few(self._goods)
            return
        self._ranking = Ranking(self._photos, rivals)
        if not claim.is_caption:
            self.wanted = [claim.text, *claim.goods]
            return
        # Captions are too many to embed their goods too, but the known kinds cost nothing.
        if self._is_english and all(map(rivals.is_kind, claim.goods)):
            self._rule_out_photos([rivals.kind(goods) for goods in claim.goods])
        if not self.result.holds:
            self.wanted = self._few([claim.text])
        elif settings.whole_captions:
            self.wanted = [claim.text]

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
            alone = [self._ranked(goods, vectors[goods], self._rivals) for goods in texts]
            self.result = max(self.result, *alone, key=lambda grounding: grounding.photos)
        else:
            self._rule_out_photos([vectors[goods] for goods in texts[1:]])
            self._judge_whole_text(vectors[texts[0]], self._rivals)

    def _rule_out_photos(self, goods: list[Vector]) -> None:
        """Leaves out the photos that plainly show something other than these goods. A qualifier
        can make a whole text rank well, and any tyre is a little like a truck."""
        if goods:
            shown = [self._ranking.may_show(cosines(self._photos, vector)) for vector in goods]
            self._may_show = np.any(shown, axis=0)
            self.result = self._best(self._labelled, "label")

    def _judge_whole_text(self, vector: Vector, rivals: Rivals) -> None:
        claim = self._claim
        kinds = rivals.named_in(claim.text if self._is_english else "")
        fits = self._ranking.fits(cosines(self._photos, vector), kinds, claim.is_caption)
        self.result = replace(self.result, fits=fits)
        if not (claim.is_caption and self.result.holds):
            self.result = self._ranked(claim.text, vector, rivals)
        if not self.result.holds:
            # A long text may fit poorly only because of its qualifiers.
            goods = claim.goods or filter(rivals.is_kind, self._goods)
            self.wanted = self._few(list(dict.fromkeys([claim.text, *goods])))[1:]

    def _ranked(self, text: str, vector: Vector, rivals: Rivals) -> Grounding:
        """The result for the claim's text, or for one of its goods alone."""
        labelled = replace(self._best(self._labelled, "label"), fits=self.result.fits)
        # A matching label counts as goods, since a user's labels may be in no built-in list.
        is_label = labelled.holds and not heads(labelled.word or "").isdisjoint(heads(text))
        if not (is_label or rivals.reads_as_goods(vector, self._is_english)):
            return replace(labelled, word=None, photos=0, method=NO_GOODS, matches=[])
        scores = cosines(self._photos, vector)
        slack = self._slack(text, scores, labelled.holds, rivals)
        named = self._ranking.ranks(scores) < slack * self._settings.top_labels
        if labelled.holds and labelled.word and slack == _CONFIRMED:
            found = self._best({labelled.word: named | self._labelled[labelled.word]}, "label")
        else:
            word = text if text in self._goods else next(iter(self._claim.goods), text)
            found = self._best({word: named}, "embedding")
        return replace(found, fits=labelled.fits)

    def _slack(self, text: str, scores: Vector, matches_labels: bool, rivals: Rivals) -> int:
        if self._claim.is_caption:
            whole = _CAPTION if self._is_english else _FOREIGN_CAPTION
            return whole if text == self._claim.text else 1
        rank = self._ranking.joint_rank(scores) / self._settings.top_labels
        if rank < _CONFIRMED and (matches_labels or self._names_agree()):
            return _CONFIRMED
        # Without the words before them, goods are often broad, and close to many photos.
        if text not in (self._claim.text, subject(self._claim.text)):
            return 1
        gap = _CLOSE_GAP_OF_KINDS if rivals.is_kind(text) else _CLOSE_GAP
        return _CLOSE if rank < _CLOSE and self._ranking.gap(scores) < gap else 1

    def _names_agree(self) -> bool:
        """Whether enough product names hold the text's goods. Packaged goods all look alike."""
        claim = self._claim
        agreeing = (
            any(is_named_in(goods, name, self._is_english) for goods in claim.goods or [claim.text])
            for name in filter(None, claim.names)
        )
        return sum(agreeing) >= self.result.needed

    def _few(self, texts: list[str]) -> list[str]:
        return texts[: self._settings.caption_words] if self._claim.is_caption else texts

    def _in_top(self, word: Vector) -> NDArray[np.bool_]:
        """For each photo, whether the word, scored as one more label, is among its best."""
        top = self._settings.top_labels
        lowest = [min(photo.label_scores[:top], default=math.inf) for photo in self._claim.photos]
        return cosines(self._photos, word) >= np.array(lowest, np.float32)

    def _best(self, named: dict[str, NDArray[np.bool_]], method: str) -> Grounding:
        shown = ((word, (photos & self._may_show).tolist()) for word, photos in named.items())
        word, matches = max(shown, key=lambda pair: sum(pair[1]), default=(None, []))
        count = sum(matches)
        return Grounding(word if count else None, count, self._needed(), method, matches=matches)

    def _needed(self) -> int:
        photos = len(self._claim.photos)
        share = math.ceil(round(self._settings.min_share * photos, 6))
        # A product's further views often show a detail, a label or the box.
        least = 1 if self._claim.is_caption else min(self._settings.min_photos, photos)
        return max(share, least, 1)


class _QualifierTrial:
    """Finds the qualifiers of a grounded summary that its photos give no evidence for, and the fits
    without them. A later step deletes them if the same photos turn up under another summary."""

    def __init__(self, claim: Claim, grounding: Grounding, rivals: Rivals) -> None:
        self._claim, self._rivals, self.result = claim, rivals, grounding
        self.wanted: list[str] = []
        if claim.is_caption or not (grounding.holds and grounding.fits):
            return
        labels = [photo.labels for photo in claim.photos]
        found = qualifiers(claim.text, [*claim.goods, grounding.word or ""], claim.language)
        self._doubted = [q for q in found if not is_stated(q, claim.names, labels, claim.language)]
        if self._doubted:
            self.wanted = [claim.text, *(without(claim.text, [each]) for each in self._doubted)]
        else:
            self.result = replace(grounding, unseen=[])

    def judge(self, vectors: dict[str, Vector]) -> None:
        claim, texts, self.wanted = self._claim, self.wanted, []
        photos = np.array([photo.embedding for photo in claim.photos])
        ranking = Ranking(photos, self._rivals)
        scores, *lacking = (cosines(photos, vectors[text]) for text in texts)
        if self.result.unseen is None:
            leads = zip(self._doubted, lacking, strict=True)
            seen = [each for each, others in leads if ranking.lead(scores, others) >= _SEEN_LEAD]
            # The model sees one made-up purpose in ten, which would then win its set.
            unseen = [each for each in self._doubted if each.is_purpose or each not in seen]
            self.result = replace(
                self.result,
                unseen=[claim.text[each.start : each.end] for each in unseen],
                suits_purpose=any(each.is_purpose for each in seen),
            )
            self.wanted = [without(claim.text, unseen)] if unseen else []
        else:
            kinds = self._rivals.named_in(texts[0] if claim.language == ENGLISH else "")
            self.result = replace(self.result, short_fits=ranking.fits(scores, kinds, False))
