"""A set of sites that is small enough to send to every worker."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

_UNITED_AT_ONCE = 1000


@dataclass(frozen=True, slots=True, eq=False)
class SiteSet:
    """Holds 4 bytes a site. With 5 million sites in it, 1 in 1,000 others seems to be in it too."""

    sorted_hashes: NDArray[np.uint32]

    @classmethod
    def of(cls, sites: Iterable[str]) -> "SiteSet":
        return cls(np.unique(np.fromiter(map(_hash, sites), np.uint32)))

    @classmethod
    def union(cls, sets: Iterable["SiteSet"]) -> "SiteSet":
        united, left = np.empty(0, np.uint32), iter(sets)
        while some := [one.sorted_hashes for one in islice(left, _UNITED_AT_ONCE)]:
            united = np.unique(np.concatenate([united, *some]))
        return cls(united)

    def may_hold(self, site: str) -> bool:
        hashes, wanted = self.sorted_hashes, np.uint32(_hash(site))
        place = hashes.searchsorted(wanted)
        return bool(place < len(hashes) and hashes[place] == wanted)


def _hash(site: str) -> int:
    return crc32(site.encode())
