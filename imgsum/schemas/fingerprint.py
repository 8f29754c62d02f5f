"""The layout of a photo's fingerprint, which stays much the same when the photo is resized.

A fingerprint is one such record, or two for a photo whose colour profile changes its look.
"""

import numpy as np

# Of the photo's cosine transform, in grey levels over `STEPS`. First come the lowest frequencies
# of brightness and the mean colour, whole. The others are kept modulo 256: only differences
# matter, and a large one that wraps around seldom looks small.
STEPS = 32
COARSE_BRIGHTNESS, COARSE_COLOUR = 15, 2
FINE_BRIGHTNESS, FINE_COLOUR = 76, 40
DETAILS = 32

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
