"""Tells photos from flat graphics, "no image" tiles and blurred placeholders, by their pixels."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from imgsum.schemas.drops import Drop
from imgsum.schemas.work import Failure

Levels = NDArray[np.uint8]

_MIN_CONTRAST = 8
_MIN_SHARPNESS = 0.22
_MIN_SHADED_SHARE = 0.13

_SHARPNESS_SIDE = 128
_SHADING_SIDE = 512
_MAX_INKS = 8
# How far lossy formats move a flat colour's grey level.
_NOISE = 4


def placeholder_failure(image: Image.Image) -> Failure | None:
    grey = image.convert("L")
    grey = grey.reduce(math.ceil(max(grey.size) / _SHADING_SIDE))
    levels = np.asarray(grey)
    if min(grey.size) < 8 or np.ptp(levels) < _MIN_CONTRAST:
        return Failure(Drop.NOT_A_PHOTO, "blank")
    if (sharpness := _sharpness(grey)) < _MIN_SHARPNESS:
        return Failure(Drop.NOT_A_PHOTO, "blurred", round(sharpness, 3))
    if (share := _shaded_share(levels)) < _MIN_SHADED_SHARE:
        return Failure(Drop.NOT_A_PHOTO, "flat colours", round(share, 3))
    return None


def _sharpness(grey: Image.Image) -> float:
    """The strongest second derivative over the contrast, at the size of a thumbnail."""
    scale = min(_SHARPNESS_SIDE / max(grey.size), 1)
    size = max(round(grey.width * scale), 8), max(round(grey.height * scale), 8)
    levels = np.asarray(grey.resize(size, Image.Resampling.LANCZOS), np.int16)
    down, across = np.diff(levels, 2, axis=0)[:, 1:-1], np.diff(levels, 2, axis=1)[1:-1]
    bends = np.maximum(abs(down), abs(across)).ravel()
    # The eighth strongest is used, since the strongest may be a speck. The floor on the contrast
    # keeps noise in a faint image from counting as an edge.
    return float(np.partition(bends, -8)[-8] / max(np.ptp(levels), 32))


def _shaded_share(levels: Levels) -> float:
    """The share of the subject's pixels that are shaded, and not a flat colour ("ink") or its edge.

    Lighting gives even a plain object many grey levels, while a graphic has only a few.
    """
    spread = _around(levels, np.maximum) - _around(levels, np.minimum)
    is_smooth = _around(spread, np.maximum) <= min(24, int(np.ptp(levels)) // 6)
    is_ink = _inks(_histogram(levels[spread <= 2]), _histogram(levels[is_smooth]))[levels]
    is_beside_ink = _around(_around(is_ink.view(np.uint8), np.maximum), np.maximum).view(bool)
    is_subject = abs(levels.astype(np.int16) - _histogram(levels).argmax()) > _NOISE
    # A palette turns shading into flat bands. Gentle steps between them still count as shading.
    is_step = is_smooth & (spread > _NOISE)
    is_shaded = is_subject & (is_step | ~is_ink & (is_smooth | ~is_beside_ink))
    return float(is_shaded.sum() / max(is_subject.sum(), 1))


def _inks(flat: NDArray[np.intp], smooth: NDArray[np.intp]) -> NDArray[np.bool_]:
    """For each grey level, whether it lies at a narrow peak among the flat areas."""

    def near(level: int, distance: int) -> slice:
        return slice(max(level - distance, 0), level + distance + 1)

    is_ink = np.zeros(256, bool)
    for _ in range(_MAX_INKS):
        level = int(flat.argmax())
        if flat[near(level, 1)].sum() >= max(0.3 * smooth[near(level, 6)].sum(), 16):
            is_ink[near(level, _NOISE)] = True
        flat[near(level, _NOISE)] = 0
    return is_ink


def _histogram(levels: Levels) -> NDArray[np.intp]:
    return np.bincount(levels.ravel(), minlength=256)


def _around(levels: Levels, pick: np.ufunc) -> Levels:
    """The least or greatest of each pixel's 3 by 3 neighbourhood."""
    padded = np.pad(levels, 1, "edge")
    rows = pick(pick(padded[:-2], padded[1:-1]), padded[2:])
    picked: Levels = pick(pick(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])
    return picked
