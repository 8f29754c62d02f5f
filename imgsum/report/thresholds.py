"""What the report needs for the control of each score: its stops, its counts and its flag."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import duckdb
import pyarrow as pa

from imgsum.report.overview import Overview
from imgsum.schemas.shards import TABLES, unnested
from imgsum.transforms.survey.findings import SCORED, Example
from imgsum.transforms.survey.scores import UNSCORED, Score, bin_of, bin_width, scores_of

_COMBINED = {
    None: "{}",
    "avg": "mean {}",
    "min": "lowest {} of a photo",
    "max": "highest {} of a photo",
}
_TITLES = {"unsafe": "unsafe score", "faces": "face count"}
_USUAL_STOPS = {"fit": "0.5", "faces": "1"}
_FIRST_SHARE_DROPPED = 0.1


class Control(NamedTuple):
    score: Score
    meaning: str
    stops: list[str]
    """The thresholds to choose from, in rising order."""
    below: list[int]
    """For each stop, the number of rows whose score is less."""
    scored: int
    unscored: int
    examples: list[tuple[str, Example]]
    """Each with its bin, in an order whose every beginning is spread over the whole range."""

    @property
    def title(self) -> str:
        name = _TITLES.get(self.score.field, self.score.field).replace("_", " ")
        return _COMBINED[self.score.combine].format(name).capitalize()

    @property
    def expression(self) -> str:
        name, combine = self.score.column, self.score.combine
        name = f'"{name}"' if name in _keywords() else name
        return f"list_{combine}({name})" if combine else name

    @property
    def flag(self) -> str:
        """The export's flag, with {} in place of the comparison."""
        quote = "'" if '"' in self.expression else '"'
        return f"--keep-{self.score.kind}s {quote}{self.expression} {{}}{quote}"

    @property
    def bars(self) -> list[int]:
        """The number of rows between each stop and the next."""
        return [high - low for low, high in pairwise(self.below)]

    @property
    def first_stop(self) -> int:
        """The slider starts at the usual threshold if that divides the rows, or else where it
        drops about a tenth of them."""
        usual = _USUAL_STOPS.get(self.score.field)
        if usual in self.stops and 0 < self.below[place := self.stops.index(usual)] < self.scored:
            return place
        wanted = _FIRST_SHARE_DROPPED if self.score.wants_more else 1 - _FIRST_SHARE_DROPPED
        places = range(len(self.stops))
        return min(places, key=lambda place: abs(self.below[place] - wanted * self.scored))


def controls_of(overview: Overview) -> Iterator[Control]:
    """A control for each score that some kept row has. A table of tasks cannot be exported again,
    and has none."""
    if overview.manifest.tasks:
        return
    findings = overview.findings
    for score in scores_of(overview.manifest.added_columns):
        prefix = f"{SCORED}{score.key}/"
        counts = {
            k.removeprefix(prefix): n for k, n in findings.sums.items() if k.startswith(prefix)
        }
        unscored = counts.pop(UNSCORED, 0)
        if not any(math.isfinite(float(start)) for start in counts):
            continue
        column = overview.columns(TABLES[score.kind])[score.column]
        is_whole = pa.types.is_integer(unnested(column.type)[1]) and score.combine != "avg"
        stops = _stops(list(counts), is_whole)
        below = [sum(n for at, n in counts.items() if float(at) < float(stop)) for stop in stops]
        lists = (name for name in findings.examples if name.partition("/")[2].startswith(prefix))
        examples = [
            (name.rpartition("/")[2], example)
            for name in sorted(lists, key=lambda name: float(name.rpartition("/")[2]))
            for example in findings.listed(name)
        ]
        scored = sum(counts.values())
        yield Control(score, column.meaning, stops, below, scored, unscored, _spread(examples))


def _stops(bins: Sequence[str], is_whole: bool) -> list[str]:
    """The start of each bin, and one stop above them all. Shares get every hundredth too, so that
    their slider is even."""
    starts = {Decimal(start) for start in bins if math.isfinite(float(start))}
    low, high = min(starts), max(starts)
    starts.add(high + max(Decimal(is_whole), bin_width(high)))
    if low >= 0 and high <= 1 and not is_whole:
        starts.update(Decimal(n) / 100 for n in range(math.ceil(100 * low), int(100 * high)))
    return [bin_of(float(start)) for start in sorted(starts)]


def _spread(items: Sequence[tuple[str, Example]]) -> list[tuple[str, Example]]:
    """Reorders by halving: the first item, the middle one, those at the quarters, and so on."""
    return [items[n] for n in sorted(range(len(items)), key=lambda n: f"{n:016b}"[::-1])]


@cache
def _keywords() -> frozenset[str]:
    """The words that SQL reads as a column's name only in quotes."""
    query = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category != 'unreserved'"
    with duckdb.connect() as database:
        return frozenset(word for (word,) in database.sql(query).fetchall())
