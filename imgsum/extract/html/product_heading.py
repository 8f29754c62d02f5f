"""The heading that names a page's one product, and the offer that follows it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from imgsum.extract.html.names import MAX_NAME_CHARS
from imgsum.extract.html.text import plain_text, squeeze

_HEADINGS = (
    "h1",
    "h2, h3, [class*=product][class*=title], [class*=product][class*=name], [itemprop=name]",
)
_TITLE_ENDING = re.compile(r"(.+) [|–—·•:»-]{1,2} (.{1,80})")
_WORD = re.compile(r"[^\W_]+")
_MOST_HEADINGS = 30
_MOST_PARTS = 24
_OFFER_CHARS = 600
_MAX_TEXT_CHARS = 4000


@dataclass(frozen=True, slots=True)
class Heading:
    name: str
    node: LexborNode | None
    """The element that shows the name."""
    is_repeated: bool = False
    """Whether the page's title or its declared name says the same."""

    def following(self) -> Iterator[tuple[LexborNode, str]]:
        """The elements that start within a few lines after the heading, with their text."""
        node = self.node
        chars = parts = 0
        while node and node.tag != "body" and chars < _OFFER_CHARS and parts < _MOST_PARTS:
            if node.next is None:
                node = node.parent
            elif (node := node.next).is_element_node:
                text = shown_text(node)
                yield node, text
                chars, parts = chars + len(text), parts + 1


def product_heading(
    body: LexborNode, declared: str, titles: list[str], site_names: list[str]
) -> Heading:
    """The heading that the declared name or a title repeats. Those often add the shop's name, and
    the first heading may be a logo or a banner."""
    stated = list(filter(None, map(one_line, (declared, *titles))))
    stated_words = list(map(words_of, stated))
    of_shop = set(map(words_of, site_names))
    first = None
    for selector in _HEADINGS:
        nodes = body.css(selector)[:_MOST_HEADINGS]
        names = ((shown_text(node)[:MAX_NAME_CHARS], node) for node in nodes)
        headings = [Heading(name, node) for name, node in names if words_of(name) not in of_shop]
        repeated = [h for h in headings if any(_repeats(words, h.name) for words in stated_words)]
        if repeated:
            best = max(repeated, key=lambda h: (words_of(h.name) == stated_words[0], len(h.name)))
            return Heading(best.name, best.node, is_repeated=True)
        if selector == "h1":
            first = next((heading for heading in headings if heading.name), None)
    if first and not declared:
        return first
    name = stated[0] if stated else ""
    if (parts := _TITLE_ENDING.fullmatch(name)) and words_of(parts[2]) in of_shop:
        name = parts[1]
    return Heading(name, first.node if first else None)


def _repeats(title_words: str, name: str) -> bool:
    words = words_of(name)
    is_most = words in title_words and 2 * len(words) > len(title_words)
    return bool(words.strip()) and (is_most or title_words.startswith(words))


def words_of(text: str) -> str:
    """The lower-case words, each between spaces."""
    return f" {' '.join(_WORD.findall(text.lower()))} "


def shown_text(node: LexborNode) -> str:
    return squeeze(node.text(separator=" ").lstrip()[: 20 * _MAX_TEXT_CHARS])[:_MAX_TEXT_CHARS]


def one_line(markup: str) -> str:
    return squeeze(plain_text(markup, MAX_NAME_CHARS))
