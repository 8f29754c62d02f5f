"""The counts and examples that the report shows. They stay small, and merge in any order."""

import bisect
import hashlib
import heapq
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from imgsum.schemas.samples import Offer, Photo
from imgsum.schemas.text import Removal
from imgsum.schemas.vision import Grounding

# How many examples each list keeps. A list's name is one of these keys, or one followed by
# /KIND/REASON, or by the key in `sums` of a score's bin. Whole numbers fill few bins, so each of
# theirs keeps more.
MOST_EXAMPLES = {
    "groups": 60,
    "alt_text": 48,
    "products": 36,
    "near": 4,
    "rejects": 50,
    "bin": 1,
    "whole": 4,
}
PHOTOS_SHOWN = 64
PAGES_UNDER = "pages under/"
"""The prefix of the keys in `sums` that count the pages dropped by one setting alone."""
SCORED = "scored/"
"""The prefix of the keys in `sums` that count rows by a score, which its key and a bin follow."""
COMMONEST_SHOWN = 200

Rank = tuple[float, str]


@dataclass(frozen=True, slots=True)
class Example:
    """One thing, kept or dropped, that the report may show."""

    url: str
    page_url: str | None = None
    source: str = ""
    text: str | None = None
    removed: list[Removal] = field(default_factory=list)
    detail: str = ""
    split: str | None = None
    grounding: Grounding | None = None
    photo_count: int = 0
    photos: list[Photo] = field(default_factory=list)
    """Holds only photos that passed the safety check."""
    labels: list[str] = field(default_factory=list)
    step_columns: str | None = None
    language: str | None = None
    offer: Offer | None = None
    currency: str | None = None
    score: float | None = None
    """The row's value, in the list of a score's bin."""


def random_key(*identity: str) -> str:
    """A sort key that looks random, but is the same in every run and on every worker."""
    return hashlib.blake2b("\0".join(identity).encode(), digest_size=8).hexdigest()


@dataclass
class Findings:
    sums: Counter[str] = field(default_factory=Counter)
    """Whole numbers only, so that the order of adding cannot matter."""
    examples: dict[str, list[tuple[Rank, Example]]] = field(default_factory=dict)
    """Each list holds the examples of the lowest rank."""
    commonest: dict[str, list[tuple[str, int]]] = field(default_factory=dict)
    shop_names: dict[str, str] = field(default_factory=dict)
    """What each site that is shown calls itself."""

    def offer(self, name: str, rank: Rank, make: Callable[[], Example]) -> None:
        entries, size = self.examples.setdefault(name, []), MOST_EXAMPLES[name.partition("/")[0]]
        place = bisect.bisect_left(entries, rank, key=lambda entry: entry[0])
        if place < size and (place == len(entries) or entries[place][0] != rank):
            entries.insert(place, (rank, make()))
            del entries[size:]

    def rank_counts(self, name: str, counts: Iterable[tuple[str, int]]) -> None:
        """Keeps the commonest values. Each must be given once, with its count in the dataset."""
        every = [*self.commonest.get(name, []), *counts]
        self.commonest[name] = heapq.nsmallest(COMMONEST_SHOWN, every, lambda c: (-c[1], c[0]))

    def merge(self, other: "Findings") -> None:
        self.sums.update(other.sums)
        for name, counts in other.commonest.items():
            self.rank_counts(name, counts)
        for name, entries in other.examples.items():
            merged = dict(self.examples.get(name, [])) | dict(entries)
            ranks = sorted(merged)[: MOST_EXAMPLES[name.partition("/")[0]]]
            self.examples[name] = [(rank, merged[rank]) for rank in ranks]

    def listed(self, name: str) -> list[Example]:
        return [example for _, example in self.examples.get(name, [])]
