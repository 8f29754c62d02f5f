"""Most goods stand on a plain ground, which a detector need not search."""

import numpy as np
from numpy.typing import NDArray

_PLAIN_LEVELS = 8
# What stays around the goods, in pixels. Detectors need some context.
_KEPT = 16


def without_margins(pixels: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], int, int]:
    """A grey or RGB image without its plain margins, and the left and top of what remains."""
    levels = (pixels if pixels.ndim == 2 else pixels[:, :, 1]).astype(np.int16)
    differs = abs(levels - levels[0, 0]) > _PLAIN_LEVELS
    rows, columns = (np.flatnonzero(differs.any(axis)).tolist() or [0] for axis in (1, 0))
    left, top = max(columns[0] - _KEPT, 0), max(rows[0] - _KEPT, 0)
    return pixels[top : rows[-1] + _KEPT, left : columns[-1] + _KEPT], left, top
