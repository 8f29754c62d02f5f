"""Finds training photos that are resized copies of held-out ones.

Photos are compared by the same fingerprint as in a build. A dataset without pixels is compared by
embeddings, which miss most copies: the limit must be strict, since two goods on white are often
closer than a photo and its copy.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from imgsum.extract.images.image import fingerprint_of
from imgsum.filters.copies import bucket_keys, same_photo
from imgsum.schemas.samples import Split
from imgsum.schemas.vision import Vector

_MIN_COSINE = 0.97
_ASPECT_TOLERANCE = 0.02
_LISTED = 10
_BATCH = 256


class StoredPhoto(NamedTuple):
    split: str
    url: str
    sha256: str
    width: int
    height: int
    embedding: Vector | None
    jpeg: bytes | None


class Copy(NamedTuple):
    held_out: StoredPhoto
    training: StoredPhoto


class Copies:
    """Compares training photos with up to `most` held-out ones, which `see` must be given first."""

    def __init__(self, most: int, by_pixels: bool) -> None:
        self.by_pixels = by_pixels
        self.is_sample = False
        self._most = most
        self._held: dict[str, tuple[StoredPhoto, bytes]] = {}
        self._hashes: list[str] = []
        self._waiting: list[StoredPhoto] = []
        self._index: _ByPixels | _ByEmbedding | None = None
        self._found: dict[str, Copy] = {}

    @property
    def compared(self) -> int:
        return len(self._held)

    @property
    def found(self) -> int:
        """How many of the compared photos have a copy."""
        return len(self._found)

    @property
    def closest(self) -> list[Copy]:
        """A few examples."""
        return list(self._found.values())[:_LISTED]

    def wants(self, split: str) -> bool:
        return bool(self._held) if split == Split.TRAIN else self._most > 0

    def see(self, photos: list[StoredPhoto]) -> None:
        for photo in photos:
            evidence = photo.jpeg if self.by_pixels else photo.embedding
            if evidence is None or not len(evidence) or not self.wants(photo.split):
                continue
            if photo.split == Split.TRAIN:
                self._waiting.append(photo)
            elif photo.sha256 not in self._held:
                self._hold(photo)
        if len(self._waiting) >= (1 if self.by_pixels else _BATCH):
            self.finish()

    def finish(self) -> None:
        training, self._waiting = self._waiting, []
        if not training:
            return
        if not self._index:
            self._index = (_ByPixels if self.by_pixels else _ByEmbedding)([*self._held.values()])
        for held_out, photo in self._index.copies_among(training):
            light = photo._replace(embedding=None, jpeg=None)
            self._found.setdefault(held_out.sha256, Copy(held_out, light))

    def _hold(self, photo: StoredPhoto) -> None:
        """Keeps the photos with the largest hashes, which are a fair sample."""
        if len(self._held) >= self._most:
            self.is_sample = True
            if photo.sha256 < self._hashes[0]:
                return
            del self._held[heapq.heappop(self._hashes)]
        heapq.heappush(self._hashes, photo.sha256)
        # A view of the embedding would keep its whole batch of rows alive.
        embedding = None if self.by_pixels else np.array(photo.embedding)
        light = photo._replace(embedding=embedding, jpeg=None)
        self._held[photo.sha256] = light, fingerprint_of(photo.jpeg or b"")


class _ByPixels:
    def __init__(self, held: list[tuple[StoredPhoto, bytes]]) -> None:
        self._buckets = defaultdict(list)
        for photo, fingerprint in held:
            for key in bucket_keys(fingerprint):
                self._buckets[key].append((photo, fingerprint))

    def copies_among(self, training: list[StoredPhoto]) -> Iterator[Copy]:
        for photo in training:
            fingerprint = fingerprint_of(photo.jpeg or b"")
            for key in bucket_keys(fingerprint):
                for held_out, other in self._buckets.get(key, ()):
                    if same_photo(fingerprint, other):
                        yield Copy(held_out, photo)


class _ByEmbedding:
    def __init__(self, held: list[tuple[StoredPhoto, bytes]]) -> None:
        self._photos = [photo for photo, _ in held]
        self._embeddings = np.array([photo.embedding for photo in self._photos])
        self._aspects = np.log([photo.width / photo.height for photo in self._photos])

    def copies_among(self, training: list[StoredPhoto]) -> Iterator[Copy]:
        every = np.array([photo.embedding for photo in training]) @ self._embeddings.T
        for photo, cosines in zip(training, every, strict=True):
            skews = np.abs(self._aspects - np.log(photo.width / photo.height))
            for row in np.flatnonzero((cosines >= _MIN_COSINE) & (skews <= _ASPECT_TOLERANCE)):
                yield Copy(self._photos[row], photo)
