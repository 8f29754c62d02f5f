"""A text's cosine to a photo means little alone, so it is measured against other texts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from imgsum.filters.naming import form
from imgsum.schemas.vision import Vector

_NEIGHBOURS = 3
# A fit is one half where this share of the kinds of goods fit better.
_EVEN_SHARE = 0.04


class Rivals:
    """Embedded texts: `kinds` of goods, more `phrases` that name goods, and `not_goods`."""

    def __init__(
        self, names: Sequence[str], kinds: Vector, phrases: Vector, not_goods: Vector
    ) -> None:
        self.kinds = kinds
        self._forms = frozenset(map(form, names))
        self._goods = np.concatenate([kinds, phrases])
        self._not_goods = not_goods

    def is_kind(self, text: str) -> bool:
        return form(text) in self._forms

    def reads_as_goods(self, text: Vector) -> bool:
        """Whether the text is nearer to goods than to names, ailments, occasions and offers."""
        goods, others = (
            np.sort(cosines(rows, text))[-_NEIGHBOURS:].sum()
            for rows in (self._goods, self._not_goods)
        )
        return bool(goods > others)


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

    def fits(self, scores: Vector) -> list[float]:
        """The logistic of each score's lead, in standard deviations of the kinds' scores."""
        even = np.quantile(self._scores, 1 - _EVEN_SHARE, axis=1)
        ahead = (scores - even) / self._scores.std(1)
        return [round(float(fit), 3) for fit in 1 / (1 + np.exp(-ahead))]


def cosines(rows: Vector, embedding: Vector) -> Vector:
    # Not `@`, which would wake the threads of numpy's BLAS.
    products: Vector = np.einsum("ij,j->i", rows, embedding)
    return products
