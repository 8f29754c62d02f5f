"""How the report's templates show an example, and how many a part has room for."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from markupsafe import Markup

from imgsum.schemas.samples import Photo
from imgsum.transforms.survey.findings import Example

Thumbnails = Callable[[Sequence[Photo]], list[str]]

MAX_CHARS = 200
MISFIT_BELOW = 0.5
_MAX_LINK_CHARS = 1000
_COLUMNS_SHOWN = 8
# Controls, and the marks that would reorder the text around them.
_UNSHOWN = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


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


def is_misfit(photo: Photo) -> bool:
    return photo.fit is not None and photo.fit < MISFIT_BELOW


def is_linkable(url: str | None) -> bool:
    return bool(url and url.startswith(("http://", "https://")) and len(url) <= _MAX_LINK_CHARS)


def added_columns(stored: str | None) -> list[str]:
    """The columns that steps added, each as "name = value"."""
    columns = list(json.loads(stored or "{}").items())[:_COLUMNS_SHOWN]
    return [clip(f"{name} = {_short(value)}", 60) for name, value in columns]


def _short(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
