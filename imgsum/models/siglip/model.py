"""Both towers behind one object that threads share."""

import logging
import math
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from imgsum.models.siglip.config import TowerConfig, read_config
from imgsum.models.siglip.hardware import choose_hardware, use_one_thread
from imgsum.models.siglip.image_tower import ImageTower
from imgsum.models.siglip.text_tower import TextTower
from imgsum.models.weights import Weights
from imgsum.schemas.settings.vision import VisionSettings
from imgsum.schemas.vision import Vector

_log = logging.getLogger(__name__)


class Siglip:
    """Each tower is loaded when it is first needed."""

    def __init__(self, folder: Path, settings: VisionSettings) -> None:
        self.hardware = choose_hardware(settings)
        self._folder = folder
        self._settings = settings
        self._config = read_config(folder)
        self.side = _side(settings.input_size, self._config.vision)
        self._loading_images, self._loading_texts = threading.Lock(), threading.Lock()
        self._image_tower: ImageTower | None = None
        self._text_tower: TextTower | None = None
        weights = self._open()
        self.text_fingerprint = (weights / "text_model").fingerprint()
        self.logit_scale = math.exp(weights["logit_scale"].item())
        self.logit_bias = float(weights["logit_bias"].item())

    def warm(self) -> None:
        with ThreadPoolExecutor(1) as pool:
            texts = pool.submit(self._texts)
            self._images()
            texts.result()

    def embed_pixels(self, pixels: NDArray[np.uint8]) -> Vector:
        return self._images()(pixels)

    def embed_sentences(self, sentences: Sequence[str]) -> Vector:
        tower, size = self._texts(), self._settings.batch_size
        starts = range(0, len(sentences), size)
        return np.concatenate([tower(sentences[at : at + size]) for at in starts])

    def _open(self) -> Weights:
        device, precision = self.hardware.device, self.hardware.precision
        return Weights.open(self._folder, "match photos with texts", device, precision)

    def _images(self) -> ImageTower:
        use_one_thread()
        with self._loading_images:
            if self._image_tower is None:
                self._image_tower = ImageTower(self._open(), self._config.vision, self.side)
        return self._image_tower

    def _texts(self) -> TextTower:
        use_one_thread()
        with self._loading_texts:
            if self._text_tower is None:
                self._text_tower = TextTower(self._open(), self._config.text, self._folder)
        return self._text_tower


def _side(input_size: int, config: TowerConfig) -> int:
    if 2 * input_size <= config.image_size:
        _log.warning(
            "vision.input_size is %d and the model was trained at %d pixels: expect poor labels",
            input_size,
            config.image_size,
        )
    return config.side(input_size)
