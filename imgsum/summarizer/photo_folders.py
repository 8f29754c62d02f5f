"""Finds and embeds the photos that a user wants summarized."""

import logging
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from pi_heif import register_heif_opener
from PIL import Image, UnidentifiedImageError

from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings.vision import SafetySettings, VisionSettings
from imgsum.schemas.vision import EmbeddingModel, PhotoFacts, Vector
from imgsum.summarizer.folder import describe

Photo = str | os.PathLike[str] | bytes

_MAX_THREADS = 8
_log = logging.getLogger(__name__)

register_heif_opener()


class NoPhotosError(UsageError):
    """A folder is missing, or a folder or list holds no photos."""


def files_in(folder: str | os.PathLike[str]) -> list[Path]:
    """The files directly in a folder, by name, less the hidden ones."""
    try:
        paths = [Path(folder, name) for name in sorted(os.listdir(folder))]
    except OSError as error:
        raise NoPhotosError(
            f"cannot read the folder {os.fspath(folder)}: {error.strerror}"
        ) from None
    return [path for path in paths if path.is_file() and not path.name.startswith(".")]


def chosen_photos(given: str | os.PathLike[str] | Iterable[Photo], most: int) -> list[Photo]:
    """The photos of a folder or list. Of too many, `most` are taken evenly from first to last."""
    candidates = files_in(given) if isinstance(given, str | os.PathLike) else given
    photos = [photo for photo in candidates if isinstance(photo, bytes) or _opens(photo)]
    if len(photos) <= most:
        return photos
    _log.warning("using %d of %d photos, evenly spread", most, len(photos))
    return [photos[round(place)] for place in np.linspace(0, len(photos) - 1, most)]


def _opens(path: str | os.PathLike[str]) -> bool:
    """Judged by the first bytes, whatever the name, so that a long video is not read whole."""
    try:
        with Image.open(path):
            return True
    except FileNotFoundError:
        raise UsageError(f"there is no file {os.fspath(path)}") from None
    except UnidentifiedImageError:
        cause = "not a photo"
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or str(error)
    _log.warning("skipped %r: %s", os.fspath(path), cause)
    return False


def default_embedding() -> EmbeddingModel:
    from imgsum.models.siglip.identity import embedding_model

    return embedding_model(VisionSettings())


class Embedder:
    """Embeds photos just as a model's training data was."""

    def __init__(self, wanted: EmbeddingModel) -> None:
        # Slow to import, and training never needs it.
        from imgsum.models.local_vision import LocalVision
        from imgsum.models.siglip.identity import embedding_model

        name = wanted.name
        if not (os.path.isabs(name) or Path(name).expanduser().is_dir()):
            name = f"{name}@{wanted.revision}"
        settings = VisionSettings(model=name, input_size=wanted.input_size)
        found = embedding_model(settings)
        if found.revision != wanted.revision:
            raise UsageError(
                f"the model was trained on embeddings by {describe(wanted)}, "
                f"but {describe(found)} is there now"
            )
        self._vision = LocalVision(settings, SafetySettings())

    def embed(self, photos: Sequence[Photo]) -> list[Vector]:
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
            annotations = list(pool.map(self._annotate, photos))
        for photo, facts in zip(photos, annotations, strict=True):
            if facts.embedding is None:
                name = f"{len(photo)} bytes" if isinstance(photo, bytes) else repr(os.fspath(photo))
                _log.warning("skipped %s: %s", name, facts.error)
        return [facts.embedding for facts in annotations if facts.embedding is not None]

    def embed_texts(self, texts: Sequence[str]) -> Vector:
        return self._vision.embed_texts(texts)

    def _annotate(self, photo: Photo) -> PhotoFacts:
        data = photo if isinstance(photo, bytes) else Path(photo).read_bytes()
        return self._vision.annotate([data])[0]
