"""Makes a JPEG's fingerprint, from a miniature of it."""

import hashlib
import zlib
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from imgsum.extract.images.jpeg import Jpeg
from imgsum.schemas.fingerprint import (
    COARSE_BRIGHTNESS,
    DETAILS,
    FINE_BRIGHTNESS,
    FINE_COLOUR,
    FINGERPRINT,
    SKETCH,
    SKETCH_SUMS,
    STEPS,
)

_SIDE = 64
_FREQUENCIES = np.arange(13)
_COSINES = np.cos(np.pi * np.outer(_FREQUENCIES, np.arange(_SIDE) + 0.5) / _SIDE) / _SIDE
_COSINES[1:] *= np.sqrt(2)
_LOWEST_FIRST = np.argsort(np.add.outer(_FREQUENCIES, _FREQUENCIES), axis=None, kind="stable")
_TO_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]])
# The random signs come from a hash, since NumPy's generators may change between versions.
_BITS = np.unpackbits(np.frombuffer(hashlib.shake_128().digest(DETAILS * _SIDE**2 // 8), np.uint8))
_SIGNS = (_BITS.reshape(DETAILS, -1) * 2.0 - 1).astype(np.float32)
_DETAIL_STEP = 4
# An sRGB profile moves the levels by less than this, on average.
_ROUNDING_LEVELS = 0.2
# A sketch keeps the frequencies between these, which are fine enough to show a word on a label.
_SKETCH_BAND = 10, 96
_SCATTER = np.frombuffer(hashlib.shake_128(b"sketch").digest(4 * _SIDE**2), "<u4")
_SKETCH_ORDER = np.argsort(_SCATTER, kind="stable").reshape(SKETCH_SUMS, -1)
_SKETCH_SIGNS = (_SCATTER % 2 * 2.0 - 1).reshape(SKETCH_SUMS, -1)


def fingerprint(file: Jpeg) -> bytes:
    """Decodes the file, and raises BrokenImageError unless it is whole.

    A photo whose colour profile changes its look gets two records, one without the profile and one
    with it, since some tools apply the profile to a copy and others just drop it.
    """
    looks = file.miniatures(2 * _SIDE)
    small = [np.asarray(look.reduce(2), np.int16) for look in looks]
    if abs(small[-1] - small[0]).mean() <= _ROUNDING_LEVELS:
        looks, small = looks[:1], small[:1]
    return b"".join([*(_record(file, levels) for levels in small), *map(_sketch, looks)])


def _record(file: Jpeg, miniature: NDArray[np.int16]) -> bytes:
    planes = np.moveaxis(miniature @ _TO_YCBCR.T, 2, 0)
    transform = (_COSINES @ planes @ _COSINES.T).reshape(3, -1)[:, _LOWEST_FIRST] * STEPS
    brightness = transform[0, : COARSE_BRIGHTNESS + FINE_BRIGHTNESS]
    mean_colour, colour = transform[1:, 0], transform[1:, 1 : 1 + FINE_COLOUR // 2].ravel()

    record = np.zeros((), FINGERPRINT)
    record["size"] = file.shown_size
    record["encoder"] = zlib.crc32(file.quantization_tables) & 0xFFFF
    record["contrast"] = _whole(np.array([np.linalg.norm(brightness[1:]), np.linalg.norm(colour)]))
    record["coarse"] = _whole(np.append(brightness[:COARSE_BRIGHTNESS], mean_colour))
    record["fine"] = _whole(np.append(brightness[COARSE_BRIGHTNESS:], colour))
    # Levels are rounded so that their sums are exact, and so the same on every machine.
    levels = np.rint(planes[0]).astype(np.float32).ravel()
    record["details"] = _whole(_product(_SIGNS, levels[None])[:, 0] / _DETAIL_STEP)
    return record.tobytes()


def _sketch(miniature: Image.Image) -> bytes:
    levels = np.asarray(miniature.convert("L"), np.float32)
    blurred, sharp = (_product(h, _product(h, levels)) for h in map(_halving, _SKETCH_BAND))
    sums = ((sharp - blurred).ravel()[_SKETCH_ORDER] * _SKETCH_SIGNS).sum(axis=1)
    sketch = np.zeros((), SKETCH)
    sketch["spread"], sketch["sums"] = _whole(sums.std(keepdims=True))[0], _whole(sums)
    return sketch.tobytes()


@cache
def _halving(top: int) -> NDArray[np.float32]:
    """A matrix that takes every other pixel, and fades the frequencies out towards `top`."""
    frequencies = np.arange(top)
    cosines = np.cos(np.pi * np.outer(frequencies, np.arange(2 * _SIDE) + 0.5) / (2 * _SIDE))
    weights = np.cos(np.pi / 2 * frequencies / top) / _SIDE
    weights[0] /= 2
    return np.asarray((cosines[:, ::2].T * weights) @ cosines, np.float32)


def _product(left: NDArray[np.float32], right: NDArray[np.float32]) -> NDArray[np.float32]:
    """`left @ right.T` without BLAS, whose threads spin for far longer than the work takes."""
    return np.asarray(np.einsum("ik,jk->ij", left, right))


def _whole(values: NDArray[np.floating]) -> NDArray[np.int64]:
    return np.asarray(np.rint(values), np.int64)
