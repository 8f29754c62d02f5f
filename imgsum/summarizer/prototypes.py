"""The training photos of each summary as one mean, and how close other photos come to it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from imgsum.schemas.vision import Vector
from imgsum.summarizer.dataset import Example

_MIN_COHESION = 0.05
# Photos of one product, or from one studio, are more alike than their kind: that is no novelty.
_MAX_EXTRA_COHESION = 0.1


class Prototypes(NamedTuple):
    means: Vector
    """Of unit embeddings, one a row."""
    counts: Vector
    """Photos behind each mean."""

    def closeness(self, photos: Vector) -> Vector:
        """To each prototype: about 1 for photos of its kind, however varied that kind is.

        The cosine between two means of few photos is low by their noise alone. So each mean's
        length is replaced by the one it would have with endless photos.
        """
        mean = unit(photos).mean(axis=0)
        theirs = _cohesion(np.einsum("ij,ij->i", self.means, self.means), self.counts)
        own = theirs
        if len(photos) > 1:
            own = np.minimum(_cohesion(mean @ mean, len(photos)), theirs + _MAX_EXTRA_COHESION)
        closeness: Vector = self.means @ mean / np.sqrt(theirs * own)
        return closeness

    def without(self, row: int, photos: Vector) -> "Prototypes":
        """One prototype, had these of its photos been left out."""
        count = self.counts[row] - len(photos)
        total = self.means[row] * self.counts[row] - unit(photos).sum(axis=0)
        return Prototypes((total / count)[None], np.array([count]))


def prototypes_of(groups: Sequence[Example], rows: Sequence[int]) -> Prototypes:
    """`rows` says which prototype each group belongs to."""
    totals = np.zeros((max(rows) + 1, groups[0].photos.shape[1]), np.float32)
    counts = np.zeros(len(totals), np.float32)
    for group, row in zip(groups, rows, strict=True):
        totals[row] += unit(group.photos).sum(axis=0)
        counts[row] += len(group.photos)
    return Prototypes(totals / counts[:, None], counts)


def unit(rows: Vector) -> Vector:
    scaled: Vector = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return scaled


def _cohesion(squared_length: Vector, count: Vector | int) -> Vector:
    """The mean cosine between two of the photos behind a mean. 1 for a single photo."""
    pairs = (count * squared_length - 1) / np.maximum(count - 1, 1)
    cohesion: Vector = np.where(np.asarray(count) > 1, pairs, 1).clip(_MIN_COHESION)
    return cohesion
