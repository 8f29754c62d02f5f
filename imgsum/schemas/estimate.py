"""What a whole input would give and cost, going by a sample of it."""

from typing import Literal

from pydantic import BaseModel

Quantity = Literal[
    "pages",
    "listings",
    "groups",
    "pairs",
    "products",
    "core_hours",
    "bytes_downloaded",
    "bytes_stored",
]


class Range(BaseModel):
    likely: float
    low: float
    high: float

    def __add__(self, other: "Range") -> "Range":
        likely = self.likely + other.likely
        return Range(likely=likely, low=self.low + other.low, high=self.high + other.high)

    def __mul__(self, factor: float) -> "Range":
        return Range(likely=self.likely * factor, low=self.low * factor, high=self.high * factor)


class Estimate(BaseModel):
    unit: Literal["pages", "files"]
    sampled: int
    of: int
    """The size of the whole input. For pages it is an estimate, unless the whole index was read."""
    totals: dict[Quantity, Range]
