"""Which photos are resized or re-encoded copies of each other, judged by their fingerprints.

Copies share one of a few bucket keys, so only the photos of one bucket are ever compared. A
64-bit perceptual hash would not do, since it joins different products on a white background.
"""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgsum.schemas.fingerprint import (
    COARSE_BRIGHTNESS,
    FINE_BRIGHTNESS,
    FINGERPRINT,
    STEPS,
    records_of,
    without_sketches,
)

Records = NDArray[np.void]
Indexes = NDArray[np.intp]

# The root mean square difference that copies may show, in grey levels: some for compression, and
# a share of the photo's own contrast for resampling. The first is brightness, the second colour.
_ALLOWED_LEVELS = np.array([0.55, 0.8])
_ALLOWED_SHARE = np.array([0.042, 0.03])
_MAX_ASPECT_CHANGE = 0.02
# The most that saving a photo again with the same encoder changes `details`. The limit shrinks for
# a short side above `_NOISY_SIDE`, where more of the noise averages out.
_MAX_DETAIL_NOISE, _NOISY_SIDE = 7, 256

_MAX_PROBED = 3
_PROBED_MARGIN = 0.1
# In a larger bucket, the photos are sorted in several orders, and each is compared only with its
# neighbours.
_MAX_ALL_PAIRS = 200
_ORDERS, _BITS, _NEIGHBOURS = 6, 16, 4


def bucket_keys(fingerprint: bytes) -> list[str]:
    """The buckets in which to look for a photo's copies. An empty fingerprint has none."""
    records = records_of(fingerprint)
    return list(dict.fromkeys(key for record in records for key in _cells(record)))


def _cells(record: np.void) -> list[str]:
    """One to eight bucket keys: the record's cell in a grid over its coarse coefficients, and the
    neighbouring cells whose boundary it is close to.

    The grid is finer for low-contrast photos, or all pale goods on white would share a cell.
    """
    coarse, contrast = record["coarse"] / STEPS, record["contrast"][0] / STEPS
    shape = coarse[1:COARSE_BRIGHTNESS] / (0.45 + contrast / 18)
    means = np.append(coarse[0] - 255, coarse[COARSE_BRIGHTNESS:]) / 8
    position = np.append(shape, means)
    cell = np.rint(position)
    offsets = position - cell
    nearest = np.argsort(-abs(offsets), kind="stable")[:_MAX_PROBED]
    choices: list[tuple[int, ...]] = [(int(index),) for index in cell]
    for axis in nearest[abs(offsets[nearest]) > 0.5 - _PROBED_MARGIN]:
        choices[axis] += (int(cell[axis] + np.sign(offsets[axis])),)
    return [
        hashlib.blake2b(repr(indexes).encode(), digest_size=8).hexdigest()
        for indexes in itertools.product(*choices)
    ]


def same_photo(one: bytes, other: bytes) -> bool:
    """A lenient test for copies. Two products photographed in the same setup may also pass."""
    ones, others = records_of(one), records_of(other)
    return bool((record_distances(ones.repeat(len(others)), np.tile(others, len(ones))) <= 1).any())


def copies_among(
    fingerprints: Sequence[bytes], sites: Sequence[str] | None = None
) -> list[list[int]]:
    """The indexes of each set of two or more copies. The cost is linear in a large bucket.

    A shop may picture many products with one template, changing only a word on the label. Such
    photos differ less than a photo and its copy do. So photos with the same site, size and encoder
    are not copies if their details differ at all, since no resizing or compression explains that.
    """
    fingerprints = [without_sketches(fingerprint) for fingerprint in fingerprints]
    records = records_of(b"".join(fingerprints))
    count = len(fingerprints)
    photo_of = np.arange(count).repeat([len(f) // FINGERPRINT.itemsize for f in fingerprints])
    ones, others = _nearest_first(records, photo_of)
    same_source = _same_size_and_encoder(records, ones, others)
    details_differ = _details_differ(records, ones, others)
    ones, others = photo_of[ones], photo_of[others]

    site_ids = np.unique(sites, return_inverse=True)[1] if sites else np.arange(count)
    one_site = site_ids[ones] == site_ids[others]
    apart = one_site & same_source & details_differ
    is_template = np.zeros(count, bool)
    is_template[ones[apart]] = is_template[others[apart]] = True
    # A template photo at another size could show any of the site's products, so it is not joined.
    unsure = one_site & ~same_source & (is_template[ones] | is_template[others])

    sets = _Sets(count)
    pairs = np.stack([ones, others], axis=1)
    for one, other in pairs[apart].tolist():
        sets.keep_apart(one, other)
    for one, other in pairs[~apart & ~unsure].tolist():
        sets.join(one, other)
    return sets.larger_than_one()


def _nearest_first(records: Records, photo_of: Indexes) -> tuple[Indexes, Indexes]:
    """The closest pair of records for every two photos that may be copies, nearest first."""
    found = [_near(records, *pairs) for pairs in _candidates(records)]
    ones, others, distances = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(distances, kind="stable")
    order = order[photo_of[ones[order]] != photo_of[others[order]]]
    low, high = np.sort([photo_of[ones[order]], photo_of[others[order]]], axis=0)
    firsts = np.sort(np.unique(low * len(records) + high, return_index=True)[1])
    return ones[order[firsts]], others[order[firsts]]


def _candidates(records: Records) -> Iterator[tuple[Indexes, Indexes]]:
    count = len(records)
    if count <= _MAX_ALL_PAIRS:
        ones, others = np.triu_indices(count, 1)
        yield ones, others
        return
    # Each order sorts the photos by whether they are above the median on some of the coefficients
    # that vary most in this bucket. Copies are neighbours in at least one order, as a rule.
    fine = records["fine"]
    sides = (fine > np.median(fine, axis=0))[:, np.argsort(-fine.std(axis=0), kind="stable")]
    for first in range(_ORDERS):
        order = np.lexsort(sides[:, first::_ORDERS][:, :_BITS].T[::-1])
        for gap in range(1, _NEIGHBOURS + 1):
            yield order[:-gap], order[gap:]


def _near(records: Records, ones: Indexes, others: Indexes) -> tuple[NDArray[Any], ...]:
    distances = record_distances(records[ones], records[others])
    near = distances <= 1
    return ones[near], others[near], distances[near]


def record_distances(ones: Records, others: Records) -> NDArray[np.float64]:
    """The distance between each pair of records, scaled so that copies are at most 1 apart."""
    coarse = np.square(ones["coarse"].astype(np.float32) - others["coarse"])
    fine = np.square((ones["fine"] - others["fine"]).astype(np.float32))
    brightness = coarse[:, :COARSE_BRIGHTNESS].sum(1) + fine[:, :FINE_BRIGHTNESS].sum(1)
    colour = coarse[:, COARSE_BRIGHTNESS:].sum(1) + fine[:, FINE_BRIGHTNESS:].sum(1)
    contrast = np.minimum(ones["contrast"], others["contrast"])
    allowed = _ALLOWED_LEVELS * STEPS + _ALLOWED_SHARE * contrast
    shares = (np.sqrt(np.stack([brightness, colour], axis=1)) / allowed).max(axis=1)
    scales = np.log(ones["size"] / others["size"])
    return np.where(abs(scales[:, 0] - scales[:, 1]) <= _MAX_ASPECT_CHANGE, shares, np.inf)


def _same_size_and_encoder(records: Records, ones: Indexes, others: Indexes) -> NDArray[np.bool_]:
    """Whether each pair has the same encoder and, within a pixel, the same size."""
    sizes, encoders = records["size"].astype(np.int32), records["encoder"]
    one_size = abs(sizes[ones] - sizes[others]).max(axis=1) <= 1
    return np.asarray(one_size & (encoders[ones] == encoders[others]))


def _details_differ(records: Records, ones: Indexes, others: Indexes) -> NDArray[np.bool_]:
    differences = records["details"][ones] - records["details"][others]
    noise = _MAX_DETAIL_NOISE * np.minimum(_NOISY_SIDE / records["size"][ones].min(axis=1), 1)
    return np.asarray(np.square(differences, dtype=np.int16).mean(axis=1) > noise**2)


class _Sets:
    """Union-find, in which some pairs of items must never be in the same set."""

    def __init__(self, count: int) -> None:
        self._parents = list(range(count))
        self._apart: defaultdict[int, set[int]] = defaultdict(set)

    def keep_apart(self, one: int, other: int) -> None:
        """To be called before any `join`."""
        self._apart[one].add(other)
        self._apart[other].add(one)

    def join(self, one: int, other: int) -> None:
        one, other = self._root(one), self._root(other)
        if one == other or other in self._apart[one]:
            return
        if len(self._apart[one]) < len(self._apart[other]):
            one, other = other, one
        self._parents[other] = one
        for third in self._apart.pop(other):
            self._apart[third].remove(other)
            self.keep_apart(one, third)

    def larger_than_one(self) -> list[list[int]]:
        members = defaultdict(list)
        for item in range(len(self._parents)):
            members[self._root(item)].append(item)
        return [items for items in members.values() if len(items) > 1]

    def _root(self, item: int) -> int:
        parents = self._parents
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item
