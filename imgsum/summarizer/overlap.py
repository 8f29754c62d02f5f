"""Which groups a model has trained on, in whatever build or split they turn up."""

import hashlib
from array import array
from collections.abc import Iterable
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from imgsum.summarizer.dataset import Example


class TrainedOn:
    """Hashes of the training photos, by file and by embedding.

    Scaling a photo changes only the first, and embedding it on another CPU only the second.
    """

    def __init__(self, hashes: NDArray[np.int64]) -> None:
        self.hashes = hashes
        """Sorted."""

    @classmethod
    def of(cls, examples: Iterable[Example]) -> "TrainedOn":
        hashes = array("q")
        for example in examples:
            hashes.extend(_hashes(example).ravel().tolist())
        return cls(np.unique(np.frombuffer(hashes, np.int64)))

    def holds(self, group: Example) -> bool:
        """Whether at least half of its photos were trained on."""
        wanted = _hashes(group)
        found = self.hashes[self.hashes.searchsorted(wanted).clip(max=len(self.hashes) - 1)]
        return bool((found == wanted).any(axis=1).mean() >= 0.5)


def _hashes(example: Example) -> NDArray[np.int64]:
    keys = (
        key
        for photo, sha256 in zip_longest(example.photos, example.sha256s)
        for key in (photo.tobytes(), sha256.encode() if sha256 else photo.tobytes())
    )
    digests = b"".join(hashlib.blake2b(key, digest_size=8).digest() for key in keys)
    return np.frombuffer(digests, "<i8").reshape(-1, 2)
