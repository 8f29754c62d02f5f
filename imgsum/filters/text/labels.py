"""Reads the two ways to write down which words of a text to keep.

A *marked text* is the whole text with marks in it: `{Nike} [Light] Running *Shoes* <Sale>`.
A *label* is what is left of it, `[light] running *shoes*`, and its names are listed apart.
"""

import re
from collections.abc import Iterable, Sequence

from imgsum.filters.text.splitting import keys_of, words_of
from imgsum.schemas.text import Mark

_BRACKETS = {"*": Mark.GOODS, "[": Mark.OPTIONAL, "{": Mark.NAME, "<": Mark.DELETE}
_MARKED = re.compile(r"\*[^][*{}<>]*\*|\[[^][*{}<>]*\]|\{[^][*{}<>]*\}|<[^][*{}<>]*>")
_STRAY = re.compile(r"[][*{}<>]")

_Way = tuple[int, tuple[int, ...]]


def unmarked(marked: str) -> tuple[str, str]:
    """The text without its marks, and a `Mark` for each of its words."""
    if stray := _STRAY.search(_MARKED.sub("", marked)):
        raise ValueError(f"a {stray[0]} has no partner, or is inside another mark")
    of_letters, text, read = [], "", 0
    for match in _MARKED.finditer(marked):
        before, inside = marked[read : match.start()], match[0][1:-1]
        of_letters += [Mark.KEEP] * len(before) + [_BRACKETS[match[0][0]]] * len(inside)
        text, read = text + before + inside, match.end()
    of_letters += [Mark.KEEP] * len(marked[read:])
    text += marked[read:]
    return text, "".join(of_letters[word.start] for word in words_of(text))


def marks_of_label(text: str, label: str | None, names: Iterable[str] = ()) -> str:
    """A `Mark` for each word of the text. Raises unless the label only deletes words from it."""
    keys = keys_of(text)
    marks = [Mark.DELETE.value] * len(keys)
    for name in filter(None, map(keys_of, names)):
        for start in range(len(keys)):
            if keys[start : start + len(name)] == name:
                marks[start : start + len(name)] = Mark.NAME * len(name)
    left, marks_left = unmarked(label or "")
    places = _places(keys_of(left), keys, [mark == Mark.NAME for mark in marks])
    for place, mark in zip(places, marks_left, strict=True):
        marks[place] = mark
    return "".join(marks)


def _places(wanted: Sequence[str], keys: Sequence[str], is_name: Sequence[bool]) -> tuple[int, ...]:
    """Where the wanted words are among the keys. Of several ways, it takes the one that uses the
    fewest names, then has the fewest gaps, and then comes first."""
    # For each start among the keys: the cost and the places of the best way to find the wanted
    # words that are left. The words are taken from last to first.
    best: list[_Way | None] = [(0, ())] * (len(keys) + 1)
    for done in reversed(range(len(wanted))):
        rests, best, later = best, [None] * (len(keys) + 1), None
        for place in reversed(range(len(keys))):
            here, rest = None, rests[place + 1]
            if rest and keys[place] == wanted[done]:
                here = 3 * is_name[place] + rest[0], (place, *rest[1])
            after_gap: _Way | None = (later[0] + (done > 0), later[1]) if later else None
            best[place], later = _better(here, after_gap), _better(here, later)
        if best[0] is None:
            break
    if best[0] is None:
        raise ValueError("the label is not the text with words deleted")
    return best[0][1]


def _better(one: _Way | None, other: _Way | None) -> _Way | None:
    return min(one, other) if one and other else one or other
