"""Finds and blurs faces with YuNet, which its makers publish as the `yuface` wheel."""

import ctypes
import threading
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from imgsum.extract.images.jpeg import Jpeg
from imgsum.extract.images.margins import without_margins
from imgsum.schemas.drops import Drop
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.work import Failure

# Blurring also searches at the larger size for small faces, and takes more doubtful ones.
_COUNTING_SIDE, _BLURRING_SIDE = 192, 640
_SURE_SCORE, _DOUBTFUL_SCORE = 70, 45
# A doubtful face of more than this share of the photo is mostly food, which blurring would ruin.
_LARGEST_DOUBTFUL_AREA = 0.05
# A blurred box reaches this share of the face's size beyond each edge, and so covers the hairline.
_MARGIN = 0.25
_BLUR_RADIUS = 0.25

# The library fills a buffer with a 32-bit count, and then with 16 numbers of 16 bits for each face.
_BUFFERED_FACES, _NUMBERS_A_FACE = 4096, 16
# It gives only this many, the surest first.
_MOST_FACES = 512
_OPENCV_AVX2 = 11
_loading = threading.Lock()


class Face(NamedTuple):
    """Its place and size are shares of the photo's width and height."""

    score: int
    left: float
    top: float
    width: float
    height: float


class Blurred(NamedTuple):
    jpeg: bytes
    """The very bytes that were given, if nothing was blurred."""
    faces: int


@cache
def why_no_detector() -> str | None:
    """Why faces cannot be found on this machine, or None if they can."""
    import cv2

    if not find_spec("yuface"):
        return "yuface is not installed, and has a wheel only for Python 3.11 on x86-64 Linux"
    return None if cv2.checkHardwareSupport(_OPENCV_AVX2) else "yuface needs a CPU with AVX2"


def check_can_blur() -> None:
    if cause := why_no_detector():
        raise UsageError(f"cannot blur faces: {cause}")


def count_faces(image: Image.Image) -> int:
    return _counted(find_faces(image, _COUNTING_SIDE))


def blurred(jpeg: bytes) -> Blurred | Failure:
    """The photo with its faces blurred, or a `Failure` if it could not be searched."""
    _library()  # A machine without the detector must stop the job, and not drop every photo.
    try:
        file = Jpeg(jpeg)
        image = file.preview(_BLURRING_SIDE)
        searches = [find_faces(image, side) for side in (_COUNTING_SIDE, _BLURRING_SIDE)]
        if any(len(found) >= _MOST_FACES and _is_to_blur(found[-1]) for found in searches):
            return Failure(Drop.FACES_UNCHECKED, f"it may have more than {_MOST_FACES} faces")
        if faces := [face for found in searches for face in found if _is_to_blur(face)]:
            jpeg = file.edited(lambda whole: _blur(whole, faces))
    except MemoryError:
        raise
    except Exception as error:  # noqa: BLE001 - whatever the cause, the photo must not be published
        return Failure(Drop.FACES_UNCHECKED, f"{type(error).__name__}: {error}")
    return Blurred(jpeg, max(map(_counted, searches)))


def find_faces(image: Image.Image, max_side: int) -> list[Face]:
    """The faces of an RGB image, searched for at a size of at most `max_side`."""
    small = image.copy()
    small.thumbnail((max_side, max_side), Image.Resampling.BILINEAR)
    pixels, left, top = without_margins(np.asarray(small))
    found = _detect(_library(), np.ascontiguousarray(pixels[:, :, ::-1]))
    width, height = small.size
    return [
        Face(score, (left + x) / width, (top + y) / height, w / width, h / height)
        for score, x, y, w, h in found
    ]


def _counted(faces: list[Face]) -> int:
    return sum(face.score >= _SURE_SCORE for face in faces)


def _is_to_blur(face: Face) -> bool:
    is_small = face.width * face.height <= _LARGEST_DOUBTFUL_AREA
    return face.score >= (_DOUBTFUL_SCORE if is_small else _SURE_SCORE)


def _blur(image: Image.Image, faces: list[Face]) -> None:
    for face in faces:
        left, width = face.left * image.width, face.width * image.width
        top, height = face.top * image.height, face.height * image.height
        size = max(width, height)
        margin = _MARGIN * size
        corners = np.rint(
            [left - margin, top - margin, left + width + margin, top + height + margin]
        )
        box = tuple(np.clip(corners, 0, image.size * 2).astype(int).tolist())
        image.paste(image.crop(box).filter(ImageFilter.GaussianBlur(_BLUR_RADIUS * size)), box)


def _library() -> ctypes.CDLL:
    with _loading:
        return _loaded()


@cache
def _loaded() -> ctypes.CDLL:
    """The wheel's C library. Its Python wrapper holds the GIL, so threads would take turns."""
    if cause := why_no_detector():
        raise ImgsumError(f"cannot find faces: {cause}")
    package = find_spec("yuface")
    assert package and package.origin
    library = ctypes.CDLL(str(Path(package.origin).with_name("libfacedetection.so")))
    _detect(library, np.zeros((32, 32, 3), np.uint8))  # The first call unpacks the weights.
    return library


@cache
def _this_process() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def _detect(library: ctypes.CDLL, bgr: np.ndarray) -> list[list[int]]:
    """The score, left, top, width and height of each face."""
    # A build already runs one thread a core. Once PyTorch is imported, the library uses its OpenMP.
    for holder in (library, _this_process()):
        if hasattr(holder, "omp_set_num_threads"):
            holder.omp_set_num_threads(1)
    results = np.zeros(2 + _BUFFERED_FACES * _NUMBERS_A_FACE, np.int16)
    height, width, _ = bgr.shape
    facedetect_cnn = library["_Z14facedetect_cnnPhS_iii"]
    facedetect_cnn(results.ctypes, bgr.ctypes, width, height, 3 * width)
    faces: list[list[int]] = results[2:].reshape(-1, _NUMBERS_A_FACE)[: results[0], :5].tolist()
    return faces
