"""Measures how much of a photo is writing.

OpenCV's MSER detector finds regions of one shade. Those that are shaped like letters, and stand in
a level row of at least four, are taken for writing.
"""

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from imgsum.extract.images.margins import without_margins

SIDE = 256
"""The longer side at which a photo is searched, in pixels."""

_CONTRAST = 12
_LEAST_AREA, _LEAST_HEIGHT = 8, 4
# Small letters run together, so a region may be as wide as a word.
_WIDEST, _NARROWEST = 6, 1 / 8
_MOST_FILLED = 0.7
# These compare a letter with the next one, in units of the taller one's height.
_WIDEST_GAP, _LEAST_HEIGHT_RATIO, _MOST_OFF_LINE = 0.7, 0.6, 0.2
# Every two letters are compared, so a fine pattern must not give too many.
_MOST_LETTERS = 1000


def text_share(image: Image.Image) -> float:
    """The share of the photo that lines of writing cover, from 0 to 1."""
    scale = SIDE / max(image.size)
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    grey = np.asarray(image.convert("L").resize(size, Image.Resampling.BILINEAR))
    left, top, right, bottom = _letters(grey)
    covered = np.zeros(grey.shape, np.bool_)
    for word in _words(left, top, right, bottom):
        covered[top[word].min() : bottom[word].max(), left[word].min() : right[word].max()] = True
    return round(float(covered.mean()), 4)


def _letters(grey: NDArray[np.uint8]) -> NDArray[np.int32]:
    """The lefts, tops, rights and bottoms of the regions that may be letters."""
    pixels, _, _ = without_margins(grey)
    if min(pixels.shape) < _LEAST_HEIGHT:
        return np.zeros((4, 0), np.int32)
    detector = cv2.MSER.create(_CONTRAST, _LEAST_AREA, grey.size // 40, 0.5, 0.5)
    regions, boxes = detector.detectRegions(np.ascontiguousarray(pixels))
    left, top, width, height = np.array(boxes, np.int32).reshape(-1, 4).T
    is_letter = (
        (height >= _LEAST_HEIGHT)
        & (height < grey.shape[0] / 4)
        & (width < _WIDEST * height)
        & (width > _NARROWEST * height)
        & (np.array([len(region) for region in regions]) < _MOST_FILLED * width * height)
    )
    return np.stack([left, top, left + width, top + height])[:, is_letter][:, :_MOST_LETTERS]


def _words(*edges: NDArray[np.int32]) -> list[NDArray[np.intp]]:
    """For each letter within a row of four or more, its own number and its neighbours'."""
    left, top, right, bottom = edges
    height = bottom - top
    taller, gap = np.maximum.outer(height, height), left - right[:, None]
    precedes = (
        (gap >= -1)
        & (gap < _WIDEST_GAP * taller)
        & (abs(bottom - bottom[:, None]) <= _MOST_OFF_LINE * taller)
        & (np.minimum.outer(height, height) > _LEAST_HEIGHT_RATIO * taller)
    )
    np.fill_diagonal(precedes, False)
    is_inner = precedes.any(0) & precedes.any(1)
    touches = precedes | precedes.T
    in_row = np.flatnonzero(is_inner & (touches & is_inner).any(1))
    return [np.append(np.flatnonzero(touches[letter]), letter) for letter in in_row]
