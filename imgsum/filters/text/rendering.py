"""Writes out the kept words of a text, with the punctuation that still has something to join."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from imgsum.filters.text.splitting import Word, is_unspaced
from imgsum.schemas.languages import ENGLISH
from imgsum.schemas.text import Mark, Removal

_SPACE = re.compile(r"[\s\u200b]+")
_UNIT = re.compile(r"""[%"”″′°]|\+(?!\w)|['’]{1,2}""")
_JOINT = re.compile(r"[-‑/&+×:.・]|[./] | [&+×] |[-'’] | ?, ?|、")
_SEPARATOR = re.compile(r"[|¦｜│–—―:;,、»«›‹>•·∙!?()\[\]（）【】]|\s[-/~*]|[-/]\s|\.\s")
_CONJUNCTION = re.compile(r",? ?[&+] ?")
_TAKES_AN = re.compile(r"(?!uni|us[be]|ut[ei]|uv|eu|one$)[aeiou8]|hour|heir|hon[eo](?!y)|1[18]$")


def rendered(
    text: str, words: Sequence[Word], marks: str, kept: Sequence[int], language: str
) -> str:
    """The words at the places `kept`, in lower case."""
    pieces = []
    for here, there in pairwise(kept):
        word = text[words[here].start : words[here].end]
        if language == ENGLISH and there > here + 1 and words[here].key in ("a", "an"):
            word = "an" if _TAKES_AN.match(words[there].key) else "a"
        pieces += [word, _between(text, words[here : there + 1], marks[here] == Mark.GOODS)]
    last = words[kept[-1]]
    pieces += [text[last.start : last.end], _unit_after(text, last)]
    # Turkish has an i with a dot and one without, in both cases, and Python knows neither.
    dotless = "ı" if language in ("tr", "az") else "i"
    return "".join(pieces).replace("İ", "i").replace("I", dotless).lower()


def removals(text: str, words: Sequence[Word], causes: Sequence[str | None]) -> list[Removal]:
    """Each run of words that was removed for one cause."""
    found = []
    for why, run in groupby(zip(words, causes, strict=True), key=lambda pair: pair[1]):
        removed = [word for word, _ in run]
        if why:
            start, end = removed[0].start, removed[-1].end
            found.append(Removal(start, end, text[start:end], why))
    return found


def _between(text: str, words: Sequence[Word], follows_goods: bool) -> str:
    """What to write between the first and the last of these words, when the others are removed."""
    unit = _unit_after(text, words[0])
    gaps = [_SPACE.sub(" ", text[left.end : right.start]) for left, right in pairwise(words)]
    gaps[0] = gaps[0].removeprefix(unit)
    if len(gaps) == 1 and (not gaps[0] or _JOINT.fullmatch(gaps[0])):
        return unit + gaps[0].replace(" ,", ",")
    # The "&" of "Red & Organic Tea" goes with "Organic", and that of "Mugs & Organic Tea" stays.
    if _CONJUNCTION.fullmatch(gaps[-1]) or (follows_goods and _CONJUNCTION.fullmatch(gaps[0])):
        return f"{unit} & "
    if any(map(_SEPARATOR.search, gaps)):
        return f"{unit}, "
    is_closed = not any(gaps) and is_unspaced(words[0].key) and is_unspaced(words[-1].key)
    return unit if is_closed else f"{unit} "


def _unit_after(text: str, word: Word) -> str:
    """The sign that belongs to a number, as in `12"` and "100%"."""
    found = _UNIT.match(text, word.end) if word.key[-1].isdigit() else None
    return found[0] if found else ""
