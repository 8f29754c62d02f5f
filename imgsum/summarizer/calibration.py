"""How far to trust a trained model's summary.

The network is sure of itself even on goods that it has never seen. So its likelihood is multiplied
by a second chance: that photos this close to a summary's training photos have that summary.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from imgsum.schemas.vision import Vector
from imgsum.summarizer.dataset import Example
from imgsum.summarizer.decoding import Decoded
from imgsum.summarizer.prototypes import Prototypes, prototypes_of

MAX_GROUPS, MAX_PHOTOS = 8192, 16
_MAX_TRIALS = 1000
# Fewer photos give a noisier closeness, so each of these sizes has its own curve.
_SIZES = (1, 3, MAX_PHOTOS)
_UNLIKE_CHANCE = 0.25
_POWERS = (0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0)
# What is assumed before any trial, in closeness: even odds at 0.9, and 7 to 1 at 0.95.
_PRIOR_MIDDLE, _PRIOR_WIDTH = 0.9, 0.025


class Curve(NamedTuple):
    """A logistic curve from closeness to chance."""

    middle: float
    width: float

    def __call__(self, closeness: float) -> float:
        return float((1 + np.tanh((closeness - self.middle) / self.width / 2)) / 2)


@dataclass(frozen=True, slots=True)
class Calibration:
    rows: dict[str, int]
    """Each training summary's prototype."""
    prototypes: Prototypes
    curves: Sequence[Curve]
    """Parallel to `_SIZES`."""
    new_texts: float
    """Good and Turing's estimate of how often a group's summary is one not seen before."""
    powers: tuple[float, float] = (1.0, 1.0)
    """Of the likelihood and of the curve's chance."""

    def judge(self, photos: Vector, decoded: Decoded) -> tuple[float, bool]:
        """The chance that the text is right, and whether the photos are unlike all training."""
        own, best = self._chances(photos, decoded.text)
        return decoded.likelihood ** self.powers[0] * own ** self.powers[1], best < _UNLIKE_CHANCE

    def tuned(self, validation: Sequence[Example], decoded: Sequence[Decoded]) -> "Calibration":
        """With the powers that best predict which validation groups the model got right."""
        pairs = list(zip(validation, decoded, strict=True))
        right = np.array([_plain(group.text) == d.text for group, d in pairs])
        factors = np.array([(d.likelihood, self._chances(g.photos, d.text)[0]) for g, d in pairs])

        def loss(powers: tuple[float, float]) -> float:
            chances = (factors**powers).prod(axis=1).clip(1e-4, 1 - 1e-4)
            surprise = -np.log(np.where(right, chances, 1 - chances)).sum()
            return float(surprise + 2 * np.square(np.log(powers)).sum())  # few groups move little

        return replace(self, powers=min(product(_POWERS, _POWERS), key=loss))

    def _chances(self, photos: Vector, text: str) -> tuple[float, float]:
        """By the text's own prototype, and by the closest."""
        curve = self.curves[sum(len(photos) > size for size in _SIZES[:-1])]
        closeness = self.prototypes.closeness(photos)
        best = curve(closeness.max())
        if text in self.rows:
            return curve(closeness[self.rows[text]]), best
        return best * self.new_texts, best


def calibrate(groups: Sequence[Example]) -> Calibration:
    rows: dict[str, int] = {}
    group_rows = [rows.setdefault(_plain(group.text), len(rows)) for group in groups]
    prototypes = prototypes_of(groups, group_rows)
    tried = list(zip(groups, group_rows, strict=True))[:_MAX_TRIALS]
    curves = [_fit_curve(*_trials(tried, prototypes, size)) for size in _SIZES]
    lone = int((np.bincount(group_rows) == 1).sum())
    return Calibration(rows, prototypes, curves, lone / (len(groups) + 1))


def _trials(
    groups: Sequence[tuple[Example, int]], prototypes: Prototypes, size: int
) -> tuple[list[float], list[float]]:
    """Each group's closeness to the rest of its own prototype, and to the closest other one."""
    right, wrong = [], []
    for group, row in groups:
        left_out = group.photos
        if prototypes.counts[row] == len(left_out):  # the only group with its summary
            left_out = left_out[: len(left_out) // 2]
        if len(left_out):
            right.append(prototypes.without(row, left_out).closeness(left_out[:size])[0])
        if len(prototypes.counts) > 1:
            wrong.append(np.delete(prototypes.closeness(group.photos[:size]), row).max())
    return right, wrong


def _fit_curve(right: Sequence[float], wrong: Sequence[float]) -> Curve:
    """The likeliest curve on a grid. The prior decides only where the trials say little."""
    middles, widths = np.meshgrid(np.linspace(0, 1.2, 121), np.geomspace(0.012, 0.5, 14))
    loss = np.square((middles - _PRIOR_MIDDLE) / 0.2) + np.square(np.log(widths / _PRIOR_WIDTH))
    for sign, trials in ((-1, right), (1, wrong)):
        logits = (np.array(trials)[:, None, None] - middles) / widths
        loss += np.logaddexp(0, sign * logits).sum(axis=0)
    best = loss.argmin()
    return Curve(float(middles.flat[best]), float(widths.flat[best]))


def _plain(text: str) -> str:
    return " ".join(text.lower().split())
