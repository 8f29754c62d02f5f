"""The scores that an export can filter on, and the bins in which rows are counted by them.

A score is computed here as DuckDB computes it in an export's condition. Each bin starts at a short
decimal, so the report can tell exactly how many rows `score >= start` keeps.
"""

import json
import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Decimal
from functools import reduce
from typing import Literal

import numpy as np

from imgsum.schemas.drops import Kind
from imgsum.schemas.manifest import AddedColumn
from imgsum.schemas.samples import Photo, Sample
from imgsum.schemas.shards import TABLES, added_to
from imgsum.storage.shards.rows import photo_columns

Combine = Literal["avg", "min", "max"]

UNSCORED = "null"
"""The bin of the rows that have no score. No comparison keeps them."""
_LESS_IS_BETTER = ("unsafe", "faces", "text_share")
_BUILT_IN = ("fit", *_LESS_IS_BETTER)
_LARGEST = 1e15


@dataclass(frozen=True, slots=True)
class Score:
    kind: Kind
    column: str
    field: str
    """The value's name in a `Photo`, or among the columns that steps added."""
    stored_in: Literal["photo", "photo_columns", "row_columns"]
    combine: Combine | None = None
    """How the values of a row's several photos become one."""

    @property
    def key(self) -> str:
        return f"{self.kind}/{self.column}/{self.combine}"

    @property
    def wants_more(self) -> bool:
        return self.field not in _LESS_IS_BETTER

    def of(self, sample: Sample) -> float | None:
        if self.stored_in == "row_columns":
            return _number(sample.columns.get(self.field))
        values = [value for value in map(self.of_photo, sample.photos) if value is not None]
        if not values:
            return None
        if self.combine != "avg":
            return min(values) if self.combine == "min" else max(values)
        if self.stored_in == "photo":  # These columns hold float32.
            values = np.array(values, np.float32).tolist()
        return _number(reduce(operator.add, values) / len(values))

    def of_photo(self, photo: Photo) -> float | None:
        if self.stored_in == "photo":
            value = getattr(photo, self.field)
            return None if value is None else _number(float(str(np.float32(value))))
        return _number(json.loads(photo.step_columns or "{}").get(self.field))


def scores_of(added: Sequence[AddedColumn]) -> Iterator[Score]:
    """Every table's scores: the built-in ones, and each number that a step has added."""
    for kind, table in TABLES.items():
        own = added_to(table, added)
        for field, name in photo_columns(kind).items():
            if field in _BUILT_IN and not any(column.name == name for column in own):
                yield from (Score(kind, name, field, "photo", c) for c in _combines(kind, field))
        for column in own:
            name = column.name
            if column.is_list or column.type not in ("int", "float"):
                continue
            if column.of == "photo":
                yield from (
                    Score(kind, name, name, "photo_columns", c) for c in _combines(kind, name)
                )
            else:
                yield Score(kind, name, name, "row_columns")


def _combines(kind: Kind, field: str) -> Sequence[Combine | None]:
    if kind is Kind.PAIR:
        return [None]
    if field == "fit":
        return ["avg", "min"]
    return ["max"] if field in _LESS_IS_BETTER else ["avg"]


def bin_of(value: float | None) -> str:
    """Where the value's bin starts, as a decimal."""
    if value is None:
        return UNSCORED
    if abs(value) >= _LARGEST:
        return "inf" if value > 0 else "-inf"
    exact = Decimal(repr(value))
    start = exact.quantize(bin_width(exact), ROUND_FLOOR)
    return f"{start.normalize() + 0:f}"  # Adding 0 turns -0 into 0.


def bin_width(value: Decimal) -> Decimal:
    """A thousandth near 0, a hundredth up to 2, and two significant digits from there."""
    if abs(value) < Decimal("0.01"):
        return Decimal("0.001")
    return Decimal("0.01") if abs(value) < 2 else Decimal(1).scaleb(value.adjusted() - 1)


def _number(value: float | None) -> float | None:
    """DuckDB takes NaN to be greater than any number."""
    return math.inf if value is not None and math.isnan(value) else value
