"""The layout of a photo's fingerprint, which stays much the same when the photo is resized.

A fingerprint is one record, or two for a photo whose colour profile changes its look, and then a
sketch for each record. Records are enough to find similar photos. Sketches then tell true copies
from those that are only similar.
"""

import numpy as np
from numpy.typing import NDArray

# A record holds coefficients of the photo's cosine transform, in units of 1/`STEPS` of a grey
# level. The coarse ones (the lowest frequencies of brightness, and the mean colour) are stored in
# full. The fine ones are stored modulo 256, since only differences matter and a large difference
# seldom wraps around to a small one.
STEPS = 32
COARSE_BRIGHTNESS, COARSE_COLOUR = 15, 2
FINE_BRIGHTNESS, FINE_COLOUR = 76, 40
DETAILS = 32
SKETCH_SUMS = 256

FINGERPRINT = np.dtype(
    [
        ("size", "<u2", 2),
        ("encoder", "<u2"),  # a hash of the quantization tables
        ("contrast", "<u2", 2),  # the standard deviations of brightness and of colour
        ("coarse", "<i2", COARSE_BRIGHTNESS + COARSE_COLOUR),
        ("fine", "i1", FINE_BRIGHTNESS + FINE_COLOUR),
        ("details", "i1", DETAILS),  # sums of pixels with random signs, modulo 256
    ]
)
# Each sum adds a few scattered pixels of the photo's edges, with random signs, modulo 256. A local
# edit changes a few sums by a lot, while compression changes all of them a little.
SKETCH = np.dtype([("spread", "<u2"), ("sums", "i1", SKETCH_SUMS)])


def without_sketches(fingerprint: bytes) -> bytes:
    if len(fingerprint) % FINGERPRINT.itemsize == 0:
        return fingerprint
    count = len(fingerprint) // (FINGERPRINT.itemsize + SKETCH.itemsize)
    return fingerprint[: count * FINGERPRINT.itemsize]


def records_of(fingerprint: bytes) -> NDArray[np.void]:
    return np.frombuffer(without_sketches(fingerprint), FINGERPRINT)


def sketches_of(fingerprint: bytes) -> NDArray[np.void]:
    """A sketch for each record. Fingerprints of format 2 have none, and get blank ones."""
    records = records_of(fingerprint)
    stored = fingerprint[records.nbytes :]
    return np.frombuffer(stored, SKETCH) if stored else np.zeros(len(records), SKETCH)
