"""Makes new examples from the labelled ones, so that the tagger cannot learn them by heart."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from imgsum.filters.text.splitting import keys_of, words_of
from imgsum.schemas.text import Mark, ShopText, TextKind, WordUse
from imgsum.tagger_training.examples import Example

_SWAP = 0.3
_RECASE = 0.12
_FORGET = 0.15
_RUN = re.compile(rf"{Mark.GOODS}+|{Mark.NAME}+")


class _Run(NamedTuple):
    start: int
    end: int
    """Offsets into the text."""
    first: int
    marks: str
    """The place of its first word, and its words' marks."""


class Composer:
    """Swaps an example's goods and names for those of other examples in its language."""

    def __init__(self, examples: Iterable[Example], chance: random.Random) -> None:
        found = defaultdict(set)
        for example in examples:
            for run in _runs(example):
                found[_pool(example, run)].add(example.text.text[run.start : run.end])
        self._pools = {key: sorted(phrases) for key, phrases in found.items()}
        self._chance = chance

    def __call__(self, example: Example) -> Example:
        for run in reversed(list(_runs(example))):
            if self._chance.random() < _SWAP:
                example = self._swapped(example, run)
        return self._forgetful(self._recased(example))

    def _swapped(self, example: Example, run: _Run) -> Example:
        text, evidence = example.text.text, example.text.evidence
        old = text[run.start : run.end]
        phrase = _cased_like(old, self._chance.choice(self._pools[_pool(example, run)]))
        old_keys, keys = keys_of(old), keys_of(phrase)
        marks = example.marks[: run.first] + run.marks[0] * len(keys)
        marks += example.marks[run.first + len(run.marks) :]
        text = text[: run.start] + phrase + text[run.end :]
        if len(words_of(text)) != len(marks):
            return example

        def swap(stated: str) -> str:
            return re.sub(re.escape(old), lambda _: phrase, stated, flags=re.IGNORECASE)

        # The page and the site now say of the new words what they said of the old.
        usage = evidence.usage
        if usage:
            uses = dict.fromkeys(keys, usage.words.get(old_keys[-1], WordUse()))
            usage = replace(usage, words=usage.words | uses)
        evidence = replace(
            evidence,
            site_names=list(map(swap, evidence.site_names)),
            brands=list(map(swap, evidence.brands)),
            title=swap(evidence.title),
            heading=swap(evidence.heading),
            path=evidence.path.replace("-".join(old_keys), "-".join(keys)),
            usage=usage,
        )
        return Example(ShopText(text, example.text.kind, evidence), marks, example.language)

    def _recased(self, example: Example) -> Example:
        if self._chance.random() >= _RECASE:
            return example
        text = self._chance.choice([str.upper, str.lower, str.capitalize])(example.text.text)
        if keys_of(text) != keys_of(example.text.text):
            return example
        return replace(example, text=replace(example.text, text=text))

    def _forgetful(self, example: Example) -> Example:
        """Many sites have one page in a crawl, and many pages state nothing about themselves."""
        evidence = example.text.evidence
        if self._chance.random() < _FORGET:
            evidence = replace(evidence, usage=None)
        if self._chance.random() < _FORGET:
            evidence = replace(evidence, site_names=[], logos=[], brands=[])
        if self._chance.random() < _FORGET:
            evidence = replace(evidence, heading="", breadcrumb=[], path="")
        return replace(example, text=replace(example.text, evidence=evidence))


def _runs(example: Example) -> Iterator[_Run]:
    words = words_of(example.text.text)
    for match in _RUN.finditer(example.marks):
        yield _Run(words[match.start()].start, words[match.end() - 1].end, match.start(), match[0])


def _pool(example: Example, run: _Run) -> tuple[str, str, bool]:
    """Titles have their own pools, since their goods are plural and their names are shops'."""
    return example.language, run.marks[0], example.text.kind is TextKind.TITLE


def _cased_like(old: str, new: str) -> str:
    if old.islower():
        return new.lower()
    if old.isupper() and len(old) > 4 and not any(map(str.isdigit, old)):
        return new.upper()
    return new.title() if new.islower() else new
