"""How the report's templates show an example, and how many a part has room for."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import ROUND_FLOOR, Decimal
from typing import Any, NamedTuple

from markupsafe import Markup

from imgsum.filters.grounding import NO_GOODS
from imgsum.schemas.samples import Photo
from imgsum.transforms.survey.findings import Example
from imgsum.transforms.survey.statistics import SOURCE_COLUMNS

Thumbnails = Callable[[Sequence[Photo], bool], list[str]]
"""Gives a data URL for each photo, of a smaller picture if the flag is set."""

MAX_CHARS = 200
MISFIT_BELOW = 0.5
_MAX_LINK_CHARS = 1000
_COLUMNS_SHOWN = 8
_SOURCE_NAMES = {"alt": "alt text", "name": "product's name"}
# Controls, and the marks that would reorder the text around them.
_UNSHOWN = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Mark(NamedTuple):
    is_misfit: bool
    text: str


def within(room: int, items: Iterable[Markup]) -> list[Markup]:
    """The first items that fit in `room` bytes. None is cut, since half a group cannot be
    judged."""
    taken = []
    for item in items:
        room -= len(item.encode(errors="replace"))
        if room < 0:
            break
        taken.append(item)
    return taken


def clip(text: str, most: int = MAX_CHARS) -> str:
    return _UNSHOWN.sub(" ", text if len(text) <= most else text[: most - 1] + "…")


def pieces(example: Example) -> Iterator[tuple[str, str | None]]:
    """Splits the title or alt text into pieces, each with why it was removed, or None if kept."""
    text, place = clip(example.source), 0
    for removal in sorted(example.removed, key=lambda removal: removal.start):
        start = max(place, removal.start)
        if removed := text[start : removal.end]:
            yield text[place:start], None
            yield removed, removal.why
            place = removal.end
    yield text[place:], None


def marks(example: Example) -> list[Mark | None]:
    """Each photo's mark. Where grounding dropped the example, the marks are its verdicts and add up
    to the count in its reason. `fit` is another test, and could contradict that reason."""
    if (grounding := example.grounding) and not grounding.holds:
        if grounding.method == NO_GOODS:
            return [None for _ in example.photos]
        matches = grounding.matches or [False for _ in example.photos]
        return [Mark(not match, "Fits" if match else "Misfit") for match in matches]
    return [None if photo.fit is None else _mark_of(photo.fit) for photo in example.photos]


def _mark_of(fit: float) -> Mark:
    if fit < MISFIT_BELOW:  # It must not round up to the limit.
        return Mark(True, f"Misfit: {min(fit, MISFIT_BELOW - 0.01):.2f}")
    return Mark(False, f"Fit: {fit:.2f}")


def floored(score: float) -> str:
    """Three decimals at most. Rounding up could put a score on the wrong side of a threshold."""
    thousandths = Decimal(repr(score)).scaleb(3).to_integral_value(ROUND_FLOOR)
    return f"{thousandths.scaleb(-3).normalize():f}"


def is_linkable(url: str | None) -> bool:
    return bool(url and url.startswith(("http://", "https://")) and len(url) <= _MAX_LINK_CHARS)


def added_columns(stored: str | None) -> list[str]:
    """The columns that steps added, each as "name = value". The text's source is shown apart."""
    every = json.loads(stored or "{}").items()
    columns = [(name, value) for name, value in every if name not in SOURCE_COLUMNS]
    return [clip(f"{name} = {_short(value)}", 60) for name, value in columns[:_COLUMNS_SHOWN]]


def source_name(source: object) -> str:
    return _SOURCE_NAMES.get(str(source)) or clip(str(source), 30)


def _short(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
