"""The strict test for copies, which tells them from other products shot in the same setup.

Its verdict on two photos depends on no other photo, so a removal always takes the same ones.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from imgsum.filters.copies import Indexes, record_distances
from imgsum.schemas.fingerprint import SKETCH, records_of, sketches_of, without_sketches

# Limits on how far a copy's sketch sums may differ. The typical difference (the noise) is bounded
# by the strength of the photo's edges, and the largest by a multiple of the noise.
_NOISE_LEVELS, _NOISE_SHARE = 4, 0.4
_PEAK_LEVELS, _PEAK_TIMES = 2, 4.5
# A lookup searches at most this many leaves of the tree, each with this many fingerprints.
_LEAVES, _LEAF_SIZE = 8, 32


def is_true_copy(one: bytes, other: bytes) -> bool:
    return bool(CopyFinder([one]).originals_of(other))


@dataclass(frozen=True)
class _Fork:
    direction: NDArray[np.float32]
    middle: float
    sides: "tuple[_Fork | Indexes, _Fork | Indexes]"


class CopyFinder:
    """Holds fingerprints in a tree, so that a look-up compares only a few of them."""

    def __init__(self, fingerprints: Sequence[bytes]) -> None:
        sketches = [sketches_of(fingerprint) for fingerprint in fingerprints]
        self._records = records_of(b"".join(map(without_sketches, fingerprints)))
        self._sketches = np.concatenate([np.zeros(0, SKETCH), *sketches])
        self._owners = np.arange(len(sketches)).repeat([len(some) for some in sketches])
        self._root = self._tree(np.arange(len(self._owners)))

    def originals_of(self, fingerprint: bytes) -> list[int]:
        """The indexes of the stored fingerprints that this one is a true copy of."""
        found: set[int] = set()
        for record, sketch in zip(records_of(fingerprint), sketches_of(fingerprint), strict=True):
            near = self._nearest(sketch["sums"])
            near = near[_agree(self._sketches[near], sketch)]
            distances = record_distances(self._records[near], np.repeat(record, len(near)))
            found.update(self._owners[near[distances <= 1]].tolist())
        return sorted(found)

    def _points(self, sums: NDArray[np.int8]) -> NDArray[np.float32]:
        """Sums wrap around at 256, so they are measured from those of the first stored photo."""
        return np.asarray(sums - self._sketches["sums"][0], np.float32)

    def _tree(self, members: Indexes) -> _Fork | Indexes:
        """Builds the tree, by halving the members along the direction in which they differ most."""
        if len(members) <= _LEAF_SIZE:
            return members
        points = self._points(self._sketches["sums"][members])
        centred = points - points.mean(axis=0)
        direction = centred[np.square(centred).sum(axis=1).argmax()]
        for _ in range(4):
            direction = centred @ direction @ centred
            direction /= np.linalg.norm(direction) or 1
        places = points @ direction
        low, high = np.array_split(members[np.argsort(places, kind="stable")], 2)
        return _Fork(direction, float(np.median(places)), (self._tree(low), self._tree(high)))

    def _nearest(self, sums: NDArray[np.int8]) -> Indexes:
        """The members of the leaf that `sums` falls in, and of the nearest other leaves."""
        if not isinstance(self._root, _Fork):
            return self._root
        point, leaves = self._points(sums), list[Indexes]()
        waiting: list[tuple[float, int, _Fork | Indexes]] = [(0.0, 0, self._root)]
        turn = 0
        while waiting and len(leaves) < _LEAVES:
            distance, _, node = heapq.heappop(waiting)
            while isinstance(node, _Fork):
                offset, turn = float(point @ node.direction) - node.middle, turn + 1
                heapq.heappush(waiting, (distance + offset**2, turn, node.sides[offset <= 0]))
                node = node.sides[offset > 0]
            leaves.append(node)
        return np.concatenate(leaves)


def _agree(sketches: NDArray[np.void], sketch: np.void) -> NDArray[np.bool_]:
    moves = np.sort(abs((sketches["sums"] - sketch["sums"]).astype(np.int16)), axis=1)
    noise, peak = moves[:, moves.shape[1] * 3 // 4], moves[:, -1]
    spread = np.maximum(sketches["spread"], sketch["spread"])
    is_faint = noise <= _NOISE_LEVELS + _NOISE_SHARE * spread
    is_blank = np.minimum(sketches["spread"], sketch["spread"]) == 0
    return np.asarray(is_blank | is_faint & (peak <= _PEAK_LEVELS + _PEAK_TIMES * noise))
