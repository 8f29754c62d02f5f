"""A few bytes that stay much the same when a photo is resized or re-encoded."""

from PIL import Image

DECODED_SIDE = 64


def fingerprint(miniature: Image.Image, aspect: float) -> bytes:
    return miniature.resize((8, 8), Image.Resampling.BOX).tobytes()
