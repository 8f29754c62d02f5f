"""A few thousand photos of one split and language, among which hard negatives are sought."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from imgsum.chat_tasks.goods import Goods, goods_in
from imgsum.schemas.samples import Photo, Sample, Span
from imgsum.schemas.vision import Vector

POOL_PHOTOS = 2048
"""About how many photos a pool holds. The work on a photo grows with this, and not with the size
of the dataset."""

# Embeddings are rounded to whole multiples of 1 / _STEPS. Their products and sums then fit a
# float32 exactly, so every processor ranks the photos alike.
_STEPS = 2048
# Photos that are closer than this cosine may be copies, or views of one product.
_MAX_COSINE = 0.9
# Each use as a negative counts as this much less similarity. Otherwise a few photos that are near
# to everything would be the wrong answer in most rows.
_COST_OF_A_USE = 0.02


@dataclass(frozen=True, slots=True)
class PoolPhoto:
    place: int
    sample: Sample
    photo: Photo
    goods: Goods


class Pool:
    def __init__(self, samples: Iterable[Sample], read_vector: Callable[[Span], Vector]) -> None:
        self.samples = sorted(samples, key=lambda sample: sample.id)
        uses = [(sample, photo) for sample in self.samples for photo in sample.photos]
        # A photo that is in several rows has the texts of them all.
        goods: dict[str, Goods] = {}
        for sample, photo in uses:
            own = goods_in(photo, sample)
            goods[photo.identity] = own | goods.get(photo.identity, own)
        self._photos = [PoolPhoto(n, s, p, goods[p.identity]) for n, (s, p) in enumerate(uses)]
        self._by_sample: dict[str, list[PoolPhoto]] = {sample.id: [] for sample in self.samples}
        for one in self._photos:
            self._by_sample[one.sample.id].append(one)
        spans = (photo.embedding for _, photo in uses)
        self._cosines = _cosines([read_vector(span) if span else None for span in spans])
        self._uses = np.zeros(len(uses))

    def photos_of(self, sample: Sample) -> list[PoolPhoto]:
        return self._by_sample[sample.id]

    def cosine(self, one: PoolPhoto, other: PoolPhoto) -> float:
        """NaN if either has no embedding."""
        return float(self._cosines[one.place, other.place])

    def may_be_copies(self, ones: Sequence[PoolPhoto], others: Sequence[PoolPhoto]) -> bool:
        return any(
            one.photo.identity == other.photo.identity or self.cosine(one, other) >= _MAX_COSINE
            for one in ones
            for other in others
        )

    def take_negative(
        self, near: Sequence[PoolPhoto], is_wrong: Callable[[PoolPhoto], bool], below: float = 1.0
    ) -> PoolPhoto | None:
        """The photo closest to those in `near` that is surely a wrong answer. It is from another
        page, is no copy of theirs, and has a mean cosine with them that is under `below`."""
        pages = {one.sample.page_url for one in near}
        for other in self._nearest(near, below):
            is_other_page = other.sample.page_url not in pages
            if is_other_page and is_wrong(other) and not self.may_be_copies(near, [other]):
                self._uses[other.place] += 1
                return other
        return None

    def _nearest(self, near: Sequence[PoolPhoto], below: float) -> Iterator[PoolPhoto]:
        means = self._cosines[[one.place for one in near]].mean(axis=0, dtype=np.float64)
        order = np.argsort(_COST_OF_A_USE * self._uses - means, kind="stable")
        return (self._photos[place] for place in order[means[order] < below])


def _cosines(vectors: Sequence[Vector | None]) -> NDArray[np.float32]:
    size = max((len(vector) for vector in vectors if vector is not None), default=1)
    rounded = np.full((len(vectors), size), np.nan, np.float32)
    for place, vector in enumerate(vectors):
        if vector is not None:
            rounded[place] = np.rint(vector * _STEPS)
    return rounded @ rounded.T / np.float32(_STEPS**2)
