"""A text while it is being cleaned: its words, and why each removed one went."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby, pairwise

from imgsum.filters.text.lexicon import VAGUE_HEADS, Sense, senses
from imgsum.filters.text.tokens import is_plural, key_of, word_spans
from imgsum.schemas.text import Removal


class Why(StrEnum):
    """The values of `Removal.why`."""

    SITE = "site"
    BRAND = "brand"
    NAME = "name"
    CODE = "code"
    BOILERPLATE = "boilerplate"
    COUNT = "count"
    SLOGAN = "slogan"
    EXTRA = "extra"
    DANGLING = "dangling"
    TOO_LONG = "too_long"


NAMES = frozenset({Why.SITE, Why.BRAND, Why.NAME, Why.CODE})
DESCRIBING = frozenset({Sense.GOODS, Sense.TOPIC, Sense.ATTRIBUTE, Sense.NOUN})
UNLISTED = frozenset({Sense.PLAIN, Sense.UNKNOWN})
GLUE = frozenset({Sense.LINK, Sense.MARK})

_SEPARATORS = frozenset("|¦｜│–—―:;»«›‹>•·∙~!?→►▸★☆⋆♥✓✔=\\_")
_SPACED_SEPARATORS = frozenset("-‐−/*")
_ABBREVIATION = 3
_QUALITIES = frozenset({Sense.ATTRIBUTE, Sense.NUMBER})
_ALPHANUMERIC = re.compile(r"[^\W_]+")
_TAKES_AN = re.compile(r"(?!uni|us[be]|ut[ei]|uv|eu|one\b)[aeiou8]|hour|heir|hon[eo](?!y)|1[18]\b")
_SEPARATOR = re.compile(
    rf"[{re.escape(''.join(sorted(_SEPARATORS)))}]|(?<!\w)[-‐−/*]|[-‐−*](?!\w)|(?<=\w{{4}})\.(?!\w)"
)


@dataclass(slots=True, eq=False)
class Word:
    text: str
    key: str
    start: int
    end: int
    sense: Sense
    why: Why | None = None

    @property
    def is_plural_goods(self) -> bool:
        return self.sense is Sense.GOODS and is_plural(self.text)


Words = Sequence[Word]


def kept(words: Iterable[Word]) -> list[Word]:
    return [word for word in words if word.why is None]


def content(words: Iterable[Word]) -> list[Word]:
    return [word for word in words if word.sense not in GLUE]


def has(words: Iterable[Word], *wanted: Sense) -> bool:
    return any(word.why is None and word.sense in wanted for word in words)


def are_attributes(words: Iterable[Word]) -> bool:
    return all(word.sense in _QUALITIES for word in words)


def remove(words: Iterable[Word], why: Why) -> None:
    """Marks words as removed. A word that is already removed keeps its first reason."""
    for word in kept(words):
        word.why = why


def heads(words: Words) -> list[Word]:
    """The last word of each phrase, sizes and colours aside: what the phrase names."""
    phrases = (list(run) for glue, run in groupby(words, lambda w: w.sense in GLUE) if not glue)
    nouns = (
        [w for w in phrase if w.sense not in _QUALITIES or w.key in VAGUE_HEADS]
        for phrase in phrases
    )
    return [phrase[-1] for phrase in nouns if phrase]


def squash(text: str) -> str:
    """Keeps only letters and digits, without "and" or "the": "Sable & Stone" is "sablestone"."""
    return "".join(w for w in _ALPHANUMERIC.findall(key_of(text)) if w not in ("and", "the"))


def spelt(words: Words) -> str:
    return "".join(squash(word.text) for word in words)


def parts_of(text: str) -> list[str]:
    """The squashed parts between separators, without looking any word up."""
    return [part for part in map(squash, _SEPARATOR.split(text)) if part]


class Draft:
    def __init__(self, text: str, noise: str, limit: int, dashes: Sequence[int] = ()) -> None:
        """`noise` names the list of boilerplate words, and only `limit` characters are read.
        `dashes` are the offsets of hyphens that act as separators, though they have no spaces."""
        self.text = parted = text
        for dash in dashes:
            parted = f"{parted[:dash]}–{parted[dash + 1 :]}"
        spans = [span for span in word_spans(parted[: limit + 1]) if span[1] <= limit]
        texts = [text[start:end] for start, end in spans]
        self.words = [
            Word(word, key_of(word), start, end, sense)
            for word, (start, end), sense in zip(texts, spans, senses(texts, noise), strict=True)
        ]
        read = spans[-1][1] if spans else 0
        self._unread = read if len(text) > limit else None

    def segments(self) -> list[list[Word]]:
        """The runs of words between separators such as "|" and " - "."""
        runs = groupby(range(len(self.words)), key=self._separates)
        return [[self.words[place] for place in run] for separator, run in runs if not separator]

    def between(self, start: int, end: int) -> list[Word]:
        return [word for word in self.words if word.start < end and start < word.end]

    def matches(self, pattern: re.Pattern[str]) -> Iterator[list[Word]]:
        read = self.text[: self._unread]
        return filter(None, (self.between(*match.span()) for match in pattern.finditer(read)))

    def render(self, mend: bool = False) -> str:
        """The kept words in lower case. `mend` puts a comma in place of a removed separator, and
        makes "a" or "an" fit the word that now follows."""
        places = [place for place, word in enumerate(self.words) if word.why is None]
        pieces = []
        for here, there in pairwise(places):
            left, right = self.words[here], self.words[there]
            text, gap = left.text, self._gap(left, right)
            if mend and there > here + 1:
                if text in ("a", "an") or (text in ("A", "An") and here == places[0]):
                    text = "an" if _TAKES_AN.match(right.key) else "a"
                is_parted = any(map(self._separates, range(here + 1, there)))
                gap = ", " if is_parted and GLUE.isdisjoint((left.sense, right.sense)) else gap
            pieces += [text, " " if mend and text == "," else gap]
        return "".join([*pieces, self.words[places[-1]].text]).lower()

    def removals(self) -> list[Removal]:
        spans = []
        for why, run in groupby(self.words, key=lambda word: word.why):
            words = list(run)
            if why is not None:
                spans.append((words[0].start, words[-1].end, why))
        if self._unread is not None:
            spans.append((self._unread, len(self.text), Why.TOO_LONG))
        return [
            Removal(start, end, self.text[start:end].encode(errors="replace").decode(), why.value)
            for start, end, why in spans
        ]

    def _separates(self, place: int) -> bool:
        word = self.words[place]
        if word.sense is not Sense.MARK:
            return False
        before, after = self.text[word.start - 1 : word.start], self.text[word.end : word.end + 1]
        if before.isdigit() and after.isdigit():
            return False
        if word.text == ".":
            return place > 0 and len(self.words[place - 1].text) > _ABBREVIATION
        if word.text == "/":
            return not before.isalnum() and not after.isalnum()
        return word.text in _SEPARATORS or word.text in _SPACED_SEPARATORS

    def _gap(self, left: Word, right: Word) -> str:
        follows = self.text[right.end : right.end + 1]
        closes = right.text in ",;:)]" or (right.text == "." and not follows.isdigit())
        slash = right.text == "/" == self.text[left.end : left.end + 1]
        closed = left.end == right.start or closes or slash or left.text in "(["
        return "" if closed else " "
