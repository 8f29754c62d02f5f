"""Names sets of photos, with a trained model or with none."""

import os
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from imgsum.schemas.errors import UsageError
from imgsum.schemas.vision import Vector
from imgsum.summarizer.folder import ModelFolder
from imgsum.summarizer.photo_folders import (
    Embedder,
    NoPhotosError,
    Photo,
    chosen_photos,
    default_embedding,
)
from imgsum.summarizer.settings import FeatureSettings
from imgsum.summarizer.summary import Summary
from imgsum.summarizer.trained import TrainedModel
from imgsum.summarizer.zero_shot import ZeroShotNamer

Photos = str | os.PathLike[str] | Iterable[Photo]


class Summarizer:
    """Loads the model that `train` left in `folder`. Without one, the vision model names goods."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self._trained = None if folder is None else TrainedModel(ModelFolder(os.fspath(folder)))
        self.embedding = self._trained.card.embedding if self._trained else default_embedding()
        """The name, revision and input size of the model whose embeddings this one reads."""

    def summarize(self, photos: Photos) -> str:
        """Name a folder of photos, or a list of photos given as paths or as the files' bytes.

        What is no photo is skipped, with a warning on the `imgsum` logger.
        """
        return self.summarize_embeddings([self._embed(photos)])[0]

    def summarize_embeddings(self, groups: Iterable[ArrayLike]) -> list[str]:
        """Name each group, given as a build stores it: one embedding a row."""
        return [summary.text for summary in self.describe_embeddings(groups)]

    def describe(self, photos: Photos) -> Summary:
        """As `summarize`, with a confidence and any reason for doubt."""
        return self.describe_embeddings([self._embed(photos)])[0]

    def describe_embeddings(self, groups: Iterable[ArrayLike]) -> list[Summary]:
        """As `summarize_embeddings`, with a confidence and any reason for doubt."""
        size = self._trained.card.embedding_size if self._trained else self._zero_shot.size
        arrays = [_checked(group, size) for group in groups]
        if self._trained:
            return self._trained.name(arrays)
        return [self._zero_shot.name(array) for array in arrays]

    def _embed(self, photos: Photos) -> list[Vector]:
        features = self._trained.card.settings.features if self._trained else FeatureSettings()
        chosen = chosen_photos(photos, features.max_photos)
        embeddings = self._embedder.embed(chosen) if chosen else []
        if not embeddings:
            where = os.fspath(photos) if isinstance(photos, str | os.PathLike) else "the list"
            raise NoPhotosError(f"{where} holds no photos")
        return embeddings

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder(self.embedding)

    @cached_property
    def _zero_shot(self) -> ZeroShotNamer:
        return ZeroShotNamer(self._embedder.embed_texts)


def _checked(group: ArrayLike, size: int) -> Vector:
    array = np.asarray(group, dtype=np.float32)
    if array.shape[1:] != (size,) or not len(array):
        raise UsageError(
            f"a group is one or more rows of {size} numbers, not of shape {array.shape}"
        )
    if not np.isfinite(array).all():
        raise UsageError("an embedding holds NaN or infinity")
    return array
