"""Names a group of photos with no training, from the vision model's own vocabulary."""

from collections.abc import Callable, Sequence

import numpy as np

from imgsum.models.siglip.taxonomy import taxonomy
from imgsum.schemas.vision import Vector
from imgsum.summarizer.summary import Summary, doubt_at

ASSORTED = "assorted products"

_LOGIT_SCALE = 117  # SigLIP's own
# A photo fits a name that is at most this many times less likely than all other goods together:
# next to its fellows, a sandal that could be a mule is a sandal.
_BENEFIT_OF_DOUBT = 30
_MIN_FIT = 0.72
_MIN_VARIETY_SHARE = 0.75
_MIN_SHARE_IN_PAIR = 0.25
# Platt scaling of the name's share, fitted by benchmarks/naming.py.
_SLOPE, _INTERCEPT = 1.4, 0.8

_COLOURS = (
    *("black", "white", "grey", "brown", "beige", "red", "pink", "orange", "yellow", "green"),
    *("blue", "purple", "silver", "gold", "multicolored"),
)
_MATERIALS = (
    *("wooden", "leather", "glass", "wicker", "ceramic", "denim", "velvet", "marble", "knitted"),
    *("metal", "plastic", "fabric", "paper", "rubber"),
)
# These compete with the others, but say too little to be part of a name.
_UNSPOKEN = {"multicolored", "metal", "plastic", "fabric", "paper", "rubber"}
_MIN_AGREEING, _MIN_ATTRIBUTE_SHARE = 0.75, 0.65


class ZeroShotNamer:
    def __init__(self, embed_texts: Callable[[Sequence[str]], Vector]) -> None:
        self._taxonomy = words = taxonomy()
        self._labels = embed_texts(words.labels)
        self.size: int = self._labels.shape[1]
        self._attributes = [
            (attributes, embed_texts([f"{attribute} products" for attribute in attributes]))
            for attributes in (_COLOURS, _MATERIALS)
        ]
        varieties = set().union(*words.varieties.values())
        self._is_kind = np.array([name not in varieties for name in words.names])
        # What is seen of these is their packaging: a green carton is no "green tea".
        packaged = {"groceries", "books and media", "health products", "beauty products"}
        self._no_attribute = packaged.union(*map(words.below, packaged))
        self._no_attribute -= words.below("fruit and vegetables")

    def name(self, photos: Vector) -> Summary:
        row = self._taxonomy.row
        shares = self._shares(photos)
        share = shares.mean(axis=0)
        if kinds := self._narrowest(_fit(shares) >= _MIN_FIT, share):
            kind = self._variety(kinds[0], share)
            attribute = None if kind in self._no_attribute else self._attribute(photos)
            text = f"{attribute} {kind}" if attribute and attribute not in kind else kind
            return _summary(text, share[row[kind]], len(photos))
        if len(kinds := self._narrowest(share >= _MIN_SHARE_IN_PAIR, share)[:2]) == 2:
            either = shares[:, [row[kind] for kind in kinds]].sum(axis=1).clip(max=1)
            if _fit(either) >= _MIN_FIT:
                return _summary(" and ".join(kinds), either.mean(), len(photos))
        return Summary(ASSORTED, 0.0, len(photos), "the photos show no one kind of goods")

    def _shares(self, photos: Vector) -> Vector:
        """(photo, name): how likely the photo shows that. "Shoes" is no vote against boots."""
        labels = _softmax(photos @ self._labels.T)
        rest = np.maximum(1 - labels @ self._taxonomy.broader.T, 1e-6)
        shares: Vector = (labels @ self._taxonomy.covers.T / rest).clip(max=1)
        return shares

    def _narrowest(self, passes: np.ndarray, share: Vector) -> list[str]:
        """Of the names that pass, those with none narrower that does, the likeliest first."""
        words = self._taxonomy
        passing = [words.names[row] for row in np.flatnonzero(passes & self._is_kind)]
        narrowest = [name for name in passing if words.below(name).isdisjoint(passing)]
        return sorted(narrowest, key=lambda name: -share[words.row[name]])

    def _variety(self, kind: str, share: Vector) -> str:
        row = self._taxonomy.row
        varieties = sorted(self._taxonomy.varieties.get(kind, set()) & row.keys())
        best = max(varieties, key=lambda name: share[row[name]], default=kind)
        return best if share[row[best]] >= _MIN_VARIETY_SHARE else kind

    def _attribute(self, photos: Vector) -> str | None:
        for attributes, vectors in self._attributes:
            likely = _softmax(photos @ vectors.T)
            best = int(likely.mean(axis=0).argmax())
            agreed = (likely.argmax(axis=1) == best).mean() >= _MIN_AGREEING
            sure = likely[:, best].mean() >= _MIN_ATTRIBUTE_SHARE
            if agreed and sure and attributes[best] not in _UNSPOKEN:
                return attributes[best]
        return None


def _softmax(cosines: Vector) -> Vector:
    odds: Vector = np.exp(_LOGIT_SCALE * (cosines - cosines.max(axis=1, keepdims=True)))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def _fit(shares: Vector) -> Vector:
    """The share of the photos that fit, softly counted."""
    favoured = _BENEFIT_OF_DOUBT * shares
    fit: Vector = (favoured / (favoured + 1 - shares)).mean(axis=0)
    return fit


def _summary(text: str, share: float, photos: int) -> Summary:
    share = min(float(share), 0.999)
    confidence = float(1 / (1 + np.exp(-_INTERCEPT) * ((1 - share) / share) ** _SLOPE))
    return Summary(text, confidence, photos, doubt_at(confidence))
