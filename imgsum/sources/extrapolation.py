"""Extrapolates from a sample to the whole, with a range of about two standard errors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from imgsum.schemas.estimate import Range

# The relative variance that is assumed between clusters, where too few were seen to measure it.
_PRIOR_VARIANCE = 0.25
# An event that was never seen in n tries has, with 95% confidence, a chance below 3 in n.
_RULE_OF_THREE = 3


@dataclass(frozen=True, slots=True)
class Cluster:
    """A site and its pages, a slice of the index and its rows, or a file by itself."""

    size: float
    sampled: float
    total: float
    """What the sampled members gave together."""
    squares: float = 0
    """The sum of the squares of what each gave, if that is known."""


@dataclass(frozen=True, slots=True)
class Total:
    value: float
    variance: float = 0
    """Relative to the value's square."""

    def range(self, at_least: float) -> Range:
        factor = math.exp(2 * math.sqrt(self.variance))
        likely = max(at_least, self.value)
        return Range(likely=likely, low=max(at_least, likely / factor), high=likely * factor)


def extrapolated(clusters: Sequence[Cluster], whole: Total) -> tuple[Total, Range]:
    """Estimates the whole. Clusters are weighted by size, since large sites are undersampled."""
    size, sampled, total, squares = np.array(
        [(c.size, c.sampled, c.total, c.squares) for c in clusters], float
    ).T
    seen, count = float(total.sum()), len(clusters)
    unread = max(0.0, whole.value - sampled.sum())
    if not seen:
        high = _RULE_OF_THREE * unread / sampled.sum()
        return Total(0), Range(likely=0, low=0, high=high)
    weighted = size * total / sampled
    rate = weighted.sum() / size.sum()
    between = ((weighted - rate * size) ** 2).sum() * count / max(1, count - 1)
    # `between` is too small if one site dominates, so the variance within sites counts too.
    spread = squares.sum() / sampled.sum() - (seen / sampled.sum()) ** 2
    within = spread * (size**2 / sampled).sum()
    variance = max(max(between, within) / weighted.sum() ** 2, 1 / seen)
    variance = (variance + _PRIOR_VARIANCE / count**2) * unread / whole.value + whole.variance
    found = Total(max(seen, float(rate * whole.value)), float(variance))
    return found, found.range(at_least=seen)
