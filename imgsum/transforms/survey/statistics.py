"""The sums behind the paper's Table 1 and the report's histograms."""

import bisect
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Kind
from imgsum.schemas.samples import Sample, Split
from imgsum.schemas.shards import TABLES

ROWS_IN = "rows in/"
"""The prefix of the sums that count rows, which KIND/LANGUAGE follows."""
SOURCES = "texts from/"
"""The prefix of the sums that count rows by what their text was made from: KIND/SOURCE."""
SOURCE_COLUMNS = ("summary_source", "caption_source")
_MILLION = 1_000_000


class TableRow(NamedTuple):
    """A row of Table 1. All but the size and the vocabulary are means."""

    name: str
    size: int
    aspect: float
    height: float
    width: float
    text_bytes: float
    tokens: float
    photos: float
    vocabulary: int | None
    is_paper: bool = False


PAPER = {
    "train": TableRow("paper", 2_018_239, 0.957, 542, 494, 24.53, 3.85, 16.80, 197_745, True),
    "held_out": TableRow("paper", 85_816, 0.915, 534, 486, 21.64, 3.33, 16.88, None, True),
}
_PARTS = {"train": "train", "held_out": "validation + test"}


@dataclass(frozen=True)
class Histogram:
    title: str
    starts: tuple[float, ...]
    """Where each bin begins. The first also takes what is below it."""
    whole: bool = False
    """Whether the values are integers, so that a bin is labelled 5–7 and not 5–8."""

    def key(self, value: float) -> str:
        return f"{self.title}/{max(0, bisect.bisect_right(self.starts, value) - 1)}"

    def bars(self, sums: Counter[str]) -> list[tuple[str, int]]:
        names = [self._name(start, end) for start, end in pairwise(self.starts)]
        names.append(f"{self.starts[-1]:g}+")
        return [(name, sums[f"{self.title}/{place}"]) for place, name in enumerate(names)]

    def _name(self, start: float, end: float) -> str:
        last = end - 1 if self.whole else end
        return f"{start:g}" if last == start else f"{start:g}–{last:g}"


_GROUP_SIZES = Histogram("Photos in a group", (1, 5, 8, 12, 16, 24, 32, 48, 64), whole=True)
_CAPTION_WORDS = (1, 2, 3, 4, 5, 6, 8, 10, 15)
_WORDS = {
    Kind.GROUP: Histogram("Words in a summary", (1, 2, 3, 4, 5, 6, 7, 8, 10), whole=True),
    Kind.PAIR: Histogram("Words in a pair's caption", _CAPTION_WORDS, whole=True),
    Kind.PRODUCT: Histogram("Words in a product's caption", _CAPTION_WORDS, whole=True),
}
_VIEWS = Histogram("Views of a product", (1, 2, 3, 4, 5, 6, 8, 12), whole=True)
_SIDES = Histogram(
    "Short side of groups' photos, px", (0, 150, 200, 300, 400, 600, 800, 1200, 2000)
)
_ASPECTS = Histogram(
    "Width over height of groups' photos", (0, 0.5, 0.7, 0.8, 0.95, 1.05, 1.25, 1.45, 2)
)
_NAMED = Histogram("Photos that the summary names, %", (0, 10, 20, 30, 40, 50, 60, 70, 80, 90))
HISTOGRAMS = [_GROUP_SIZES, _NAMED, _SIDES, _ASPECTS, _VIEWS, *_WORDS.values()]


def measure(sample: Sample, sums: Counter[str]) -> None:
    text, photos, part = sample.text or "", sample.photos, _part(sample)
    sums[f"{part}/rows"] += 1
    sums[f"{ROWS_IN}{sample.kind}/{sample.language}"] += 1
    sums[f"{part}/photos"] += len(photos)
    sums[f"{part}/bytes"] += len(text.encode())
    sums[f"{part}/tokens"] += len(text.split())
    sums[f"{part}/height"] += sum(photo.height for photo in photos)
    sums[f"{part}/width"] += sum(photo.width for photo in photos)
    sums[f"{part}/aspect"] += sum(_MILLION * photo.width // photo.height for photo in photos)
    sums[f"{TABLES[sample.kind]} of/{len(photos)}"] += 1
    sums[_WORDS[sample.kind].key(len(text.split()))] += 1
    if source := source_of(sample.step_columns):
        sums[f"{SOURCES}{sample.kind}/{source}"] += 1
    if sample.kind is Kind.PRODUCT:
        sums[_VIEWS.key(len(photos))] += 1
    if sample.kind is Kind.GROUP:
        sums[_GROUP_SIZES.key(len(photos))] += 1
        sums.update(_SIDES.key(min(photo.width, photo.height)) for photo in photos)
        sums.update(_ASPECTS.key(photo.width / photo.height) for photo in photos)
        if sample.grounding:
            sums[_NAMED.key(100 * sample.grounding.photos / len(photos))] += 1


def source_of(step_columns: str | None) -> str | None:
    """What a row's text was made from, such as "heading". Older datasets do not say."""
    columns = json.loads(step_columns or "{}")
    return next(filter(None, map(columns.get, SOURCE_COLUMNS)), None)


def counted_values(sample: Sample) -> Iterator[tuple[str, str]]:
    """Yields (tally name, value) for each value that is counted across the whole dataset."""
    text, site = sample.text or "", site_of(sample.page_url)
    yield from ((f"{_part(sample)}/words", word) for word in text.split())
    yield "sites", site
    if text:
        yield f"{sample.kind}/texts", text
    yield f"{sample.kind}/sites", site


def table_one(sums: Counter[str]) -> list[TableRow]:
    rows = []
    for table, name in (("groups", "Groups"), ("alt_text", "Pairs"), ("products", "Products")):
        for part, splits in _PARTS.items():
            if sums[f"{table}/{part}/rows"]:
                rows.append(_row(f"{name}, {splits}", f"{table}/{part}", sums))
            if table == "groups":
                rows.append(PAPER[part]._replace(name=f"The paper, {splits}"))
    return rows


def most_photos(sums: Counter[str], table: str) -> int:
    """The number of photos in the table's largest row."""
    sizes = (key.partition("/")[2] for key in sums if key.startswith(f"{table} of/"))
    return max(map(int, sizes), default=0)


def _row(name: str, part: str, sums: Counter[str]) -> TableRow:
    rows, photos = sums[f"{part}/rows"], sums[f"{part}/photos"]
    return TableRow(
        name,
        size=rows,
        aspect=sums[f"{part}/aspect"] / photos / _MILLION,
        height=sums[f"{part}/height"] / photos,
        width=sums[f"{part}/width"] / photos,
        text_bytes=sums[f"{part}/bytes"] / rows,
        tokens=sums[f"{part}/tokens"] / rows,
        photos=photos / rows,
        vocabulary=sums[f"distinct/{part}/words"],
    )


def _part(sample: Sample) -> str:
    return f"{TABLES[sample.kind]}/{'train' if sample.split is Split.TRAIN else 'held_out'}"
