"""Ranks a text's cosine to a photo against those of other texts, since alone it means little."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from imgsum.filters.naming import conjuncts, form, names_in
from imgsum.schemas.vision import Vector

_NEIGHBOURS = 3
# How far a text may be behind the best kind of goods for a fit of 0.5, in standard deviations of
# all kinds' cosines to the photo. A summary gets more, since it is broader than any one photo.
_CAPTION_GAP = 1.5
_SUMMARY_GAP = 2.5
# A photo shows a kind if their cosine is this many standard deviations above the mean.
_SHOWN = 2.0
# Photos plainly show other goods if these are so far behind the best kind, in the same unit. One
# photo among them may still show the goods, if they are close to its own best kind.
_OTHER_GOODS_GAP = 2.5
_OWN_GOODS_GAP = 1.0
# The rivals are English, and goods in another language lie a little further from them.
_FOREIGN_LEEWAY = 0.02


class Rivals:
    """Embedded texts: `kinds` of goods, more `phrases` that name goods, and `not_goods`."""

    def __init__(
        self, names: Sequence[str], kinds: Vector, phrases: Vector, not_goods: Vector
    ) -> None:
        self.kinds = kinds
        self._forms = {form(name): place for place, name in enumerate(names)}
        self._goods = np.concatenate([kinds, phrases])
        self._not_goods = not_goods

    def is_kind(self, text: str) -> bool:
        return form(text) in self._forms

    def kind(self, text: str) -> Vector:
        vector: Vector = self.kinds[self._forms[form(text)]]
        return vector

    def named_in(self, text: str) -> list[list[int]]:
        """For each of a text's `conjuncts`, the indexes in `kinds` of the kinds that it names."""
        forms = self._forms
        return [[forms[name] for name in names_in(part, forms)] for part in conjuncts(text)]

    def reads_as_goods(self, text: Vector, is_english: bool) -> bool:
        """Whether the text is nearer to goods than to names, ailments, occasions and offers."""
        goods, others = (
            np.sort(cosines(rows, text))[-_NEIGHBOURS:].mean()
            for rows in (self._goods, self._not_goods)
        )
        return bool(goods + (0 if is_english else _FOREIGN_LEEWAY) > others)


class Ranking:
    """How well every kind of goods fits some photos. Methods take a text's cosine to each photo."""

    def __init__(self, photos: Vector, rivals: Rivals) -> None:
        self._scores = np.stack([cosines(rivals.kinds, photo) for photo in photos])
        self._means = self._scores.mean(0)

    def ranks(self, scores: Vector) -> NDArray[np.int64]:
        """For each photo, how many kinds fit it better."""
        ranks: NDArray[np.int64] = (self._scores > scores[:, None] + 1e-6).sum(1)
        return ranks

    def joint_rank(self, scores: Vector) -> int:
        """How many kinds fit the photos better on average. That favours a broad word for a
        varied group, where each narrow one suits a single photo."""
        return int((self._means > scores.mean() + 1e-6).sum())

    def gap(self, scores: Vector) -> float:
        """How far the text is behind the best kind, in standard deviations of all the kinds."""
        return float((self._means.max() - scores.mean()) / self._means.std())

    def lead(self, scores: Vector, others: Vector) -> float:
        """How far one text is ahead of another, in standard deviations of all the kinds."""
        return float(((scores - others) / self._scores.std(1)).mean())

    def may_show(self, scores: Vector) -> NDArray[np.bool_]:
        """For each photo, false if it plainly shows other goods than the text names."""
        behind = (self._scores.max(1) - scores) / self._scores.std(1)
        is_close: NDArray[np.bool_] = behind < _OWN_GOODS_GAP
        return is_close | (self.gap(scores) < _OTHER_GOODS_GAP)

    def fits(self, scores: Vector, named: list[list[int]], is_caption: bool) -> list[float]:
        """Each photo's fit, from 0 to 1: the logistic of the text's lead over the best kind. One
        true word is enough for a high cosine, so the lead is cut if the photo lacks a kind in
        `named`."""
        # Of "mice and keyboards", a pair's photo shows both, and a group's photo either.
        alternatives = [list(chain(*named))] if is_caption else named
        spread = self._scores.std(1)
        ahead = (scores - self._scores.max(1)) / spread + (
            _CAPTION_GAP if is_caption else _SUMMARY_GAP
        )
        shown = (self._scores.T - self._scores.mean(1)) / spread - _SHOWN
        ahead += np.max([shown[kinds].min(0, initial=0) for kinds in alternatives], axis=0)
        return [round(float(fit), 3) for fit in 1 / (1 + np.exp(-ahead))]


def cosines(rows: Vector, embedding: Vector) -> Vector:
    # Not `@`, which would wake the threads of numpy's BLAS.
    products: Vector = np.einsum("ij,j->i", rows, embedding)
    return products
