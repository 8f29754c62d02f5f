"""The heading that names a page's one product, and the offer that follows it."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from imgsum.extract.html.names import MAX_NAME_CHARS
from imgsum.extract.html.outline import ancestors
from imgsum.extract.html.text import plain_text, squeeze

_HEADINGS = (
    "h1",
    "h2, h3, [class*=product][class*=title], [class*=product][class*=name], [itemprop=name]",
)
_TITLE_ENDING = re.compile(r"(.+) [|–—·•:»-]{1,2} (.{1,80})")
_WORD = re.compile(r"[^\W_]+")
_LOGO = 'a[href="/"], [class*=logo], [id*=logo]'
_ALIKE, _REPEATED = 1, 2
_MOST_HEADINGS = 30
_MOST_PARTS = 24
_OFFER_CHARS = 600
_MAX_TEXT_CHARS = 4000

Part = tuple[LexborNode, str]
"""An element with its text."""


@dataclass(frozen=True, slots=True)
class Heading:
    name: str
    node: LexborNode | None
    """The element that shows the name."""
    is_repeated: bool = False
    """Whether the page's title or its declared name says the same."""

    def following(self, other_product: LexborNode | None) -> list[Part]:
        """The elements that start within a few lines after the heading and before another
        product."""
        holders = ancestors(other_product)
        parts: list[Part] = []
        chars, node = 0, _after(self.node)
        while node is not None and chars < _OFFER_CHARS and len(parts) < _MOST_PARTS:
            if other_product is not None and node.mem_id == other_product.mem_id:
                break
            if node.mem_id in holders:
                node = node.child
                continue
            if node.is_element_node:
                parts.append((node, shown_text(node)))
                chars += len(parts[-1][1])
            node = _after(node)
        return parts


def _after(node: LexborNode | None) -> LexborNode | None:
    while node is not None and node.next is None:
        node = node.parent
    return node.next if node is not None else None


def product_heading(
    body: LexborNode, declared: str, og_title: str, title: str, url: str, site_names: list[str]
) -> Heading:
    """The heading that the declared name, a title or the URL repeats. Those often add the shop's
    name, and the first heading may be a logo or a banner."""
    stated = list(filter(None, map(one_line, (declared, og_title, title))))
    slug = unquote(url.partition("?")[0]).removesuffix(".html").rstrip("/").rpartition("/")[2]
    titles_words = list(map(words_of, [*stated, slug]))
    of_shop = {words_of(name) for name in ("", *site_names)}
    best, most = None, 0.0
    for selector in _HEADINGS:
        for node in body.css(selector)[:_MOST_HEADINGS]:
            words = words_of(name := shown_text(node)[:MAX_NAME_CHARS])
            likeness = 0 if words in of_shop else _likeness(words, titles_words, node.tag == "h1")
            if likeness > most and node.css_first(_LOGO) is None:
                best, most = Heading(name, node, likeness >= _REPEATED), likeness
        if best and best.is_repeated:
            return best
    name = stated[0] if stated else ""
    # The title of a hand-made site may be the same on every page.
    if (
        best
        and not declared
        and (most >= _ALIKE or (not og_title and _is_only_h1(best.node, body)))
    ):
        return best
    parts = _TITLE_ENDING.fullmatch(name)
    if parts and (words_of(parts[2]) in of_shop or not (declared or site_names)):
        name = parts[1]
    return Heading(name, best.node if best else None)


def _likeness(words: str, titles: list[str], is_h1: bool) -> float:
    """How well a heading agrees with the titles. An h1 that agrees with none has a little over 0,
    and the longer of two equals wins."""
    # A short start may be a brand or a category.
    starts = sum(
        title.startswith(words) and (is_h1 or 3 * len(words) > len(title)) for title in titles
    )
    if starts:
        return _REPEATED + starts + titles.count(words) + len(words) / (2 * MAX_NAME_CHARS)
    own = set(words.split())
    shared = max(len(own.intersection(title.split())) for title in titles)
    if 2 * shared > len(own) if is_h1 else shared == len(own) > 2:
        return _ALIKE + is_h1 * shared / (shared + 1)
    return is_h1 / 10


def _is_only_h1(node: LexborNode | None, body: LexborNode) -> bool:
    return node is not None and node.tag == "h1" and len(body.css("h1")) == 1


def words_of(text: str) -> str:
    """The lower-case words, each between spaces."""
    return f" {' '.join(_WORD.findall(text.lower()))} "


def shown_text(node: LexborNode) -> str:
    return squeeze(node.text(separator=" ").lstrip()[: 20 * _MAX_TEXT_CHARS])[:_MAX_TEXT_CHARS]


def one_line(markup: str) -> str:
    return squeeze(plain_text(markup, MAX_NAME_CHARS))
