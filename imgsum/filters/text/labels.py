"""Reads the two ways to write down which words of a text to keep.

A *marked text* is the whole text with marks in it: `{Nike} [Light] Running *Shoes* <Sale>`.
A *label* is what is left of it, `[light] running *shoes*`, and its names are listed apart.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from imgsum.filters.text.splitting import keys_of, words_of
from imgsum.schemas.text import Mark

_BRACKETS = {"*": Mark.GOODS, "[": Mark.OPTIONAL, "{": Mark.NAME, "<": Mark.DELETE}
_MARKED = re.compile(r"\*[^][*{}<>]*\*|\[[^][*{}<>]*\]|\{[^][*{}<>]*\}|<[^][*{}<>]*>")
_STRAY = re.compile(r"[][*{}<>]")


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

    @cache
    def best(done: int, start: int) -> tuple[int, tuple[int, ...]] | None:
        if done == len(wanted):
            return 0, ()
        ways = [
            (3 * is_name[place] + (done > 0 and place > start) + rest[0], (place, *rest[1]))
            for place in range(start, len(keys))
            if keys[place] == wanted[done] and (rest := best(done + 1, place + 1))
        ]
        return min(ways, default=None)

    if len(wanted) > len(keys) or (found := best(0, 0)) is None:
        raise ValueError("the label is not the text with words deleted")
    return found[1]
