"""Summaries that take no training, for a model to beat."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

import numpy as np

from imgsum.schemas.vision import Vector
from imgsum.summarizer.dataset import Example

_GROUPS_AT_ONCE = 512


def commonest(texts: Iterable[str]) -> str:
    counts = Counter(texts)
    return min(counts, key=lambda text: (-counts[text], text))


def direction(photos: Vector) -> Vector:
    """The mean embedding, at unit length."""
    total: Vector = photos.sum(axis=0)
    total /= np.linalg.norm(total) or 1.0
    return total


def nearest(directions: Vector, training: Iterable[Example]) -> list[str]:
    """For each direction, the summary of the training group with the highest cosine to it."""
    cosines = np.full(len(directions), -np.inf)
    summaries = [""] * len(directions)
    remaining = iter(training)
    while groups := list(islice(remaining, _GROUPS_AT_ONCE)):
        to_groups = directions @ np.stack([direction(group.photos) for group in groups]).T
        best, closest = to_groups.max(axis=1), to_groups.argmax(axis=1)
        for i in np.flatnonzero(best > cosines):
            cosines[i], summaries[i] = best[i], groups[closest[i]].text
    return summaries
