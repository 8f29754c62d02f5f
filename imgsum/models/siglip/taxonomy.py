"""The vision model's labels, arranged under broader words."""

import re
from collections import defaultdict
from functools import cache
from importlib import resources

import numpy as np

from imgsum.models.siglip import prompts


class Taxonomy:
    """A label that broader.txt does not mention is a kind of its own."""

    def __init__(self) -> None:
        self.labels = prompts.goods()
        """What photos are compared with."""
        self.narrower: dict[str, set[str]] = defaultdict(set)
        self.varieties: dict[str, set[str]] = {}
        self.synonyms: dict[str, str] = {}
        self._read_relations()
        words = dict.fromkeys([*self.labels, *self.narrower])
        self.names = [word for word in words if word not in self.synonyms]
        """What a group may be called."""
        self.row = {name: row for row, name in enumerate(self.names)}

        self.covers = np.zeros((len(self.names), len(self.labels)), np.float32)
        """(name, label): 1 where the label is the name, its synonym or a narrower word."""
        self.broader = np.zeros_like(self.covers)
        """(name, label): 1 where the label is a broader word for the name."""
        label_rows = np.array([self.row[self.synonyms.get(x, x)] for x in self.labels])
        for row, name in enumerate(self.names):
            below = [self.row[word] for word in self.below(name) if word in self.row]
            self.covers[row] = np.isin(label_rows, [row, *below])
            for column in np.flatnonzero(label_rows == row):
                self.broader[below, column] = 1

    def below(self, name: str) -> set[str]:
        narrower = self.narrower.get(name, set())
        return narrower.union(*map(self.below, narrower))

    def _read_relations(self) -> None:
        sections = _sections()
        relations = [
            re.split(r"(: | > | = )", line)
            for line in _lines(__package__, "broader.txt")
            if not line.startswith("#")
        ]
        for word, _, others in (relation for relation in relations if relation[1] == " = "):
            self.synonyms |= dict.fromkeys(others.split(", "), word)
        for word, separator, others in (r for r in relations if r[1] != " = "):
            listed = (one for other in others.split(", ") for one in sections.get(other, [other]))
            self.narrower[word] |= {self.synonyms.get(one, one) for one in listed} - {word}
            if separator == " > ":
                self.varieties[word] = self.narrower[word]


@cache
def taxonomy() -> Taxonomy:
    return Taxonomy()


def _sections() -> dict[str, list[str]]:
    sections, heading = defaultdict(list), ""
    for line in _lines(prompts.__package__, "goods.txt"):
        if line.startswith("#"):
            heading = f"[{line.lstrip('# ')}]"
        else:
            sections[heading].append(line)
    return sections


def _lines(package: str, name: str) -> list[str]:
    text = resources.files(package).joinpath(name).read_text("utf-8")
    return [line for line in map(str.strip, text.splitlines()) if line]
