"""Which currency a page's prices are in. Its words and its language count, never its domain."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser

from imgsum.extract.html.currencies import CODES_OF_LANGUAGE, KNOWN_CODES, Price
from imgsum.extract.html.unshown import Attributes

_SHOPIFY = re.compile(rb"Shopify\.currency ?= ?\{\"active\": ?\"([A-Z]{3})\"")
_OFFERED = re.compile(rb"\"priceCurrency\" ?: ?\"([A-Z]{3})\"")
_QUOTE = rb"(?:\\{0,3}+(?:[\"']|&quot;|&#0?3[49];))"
# In lower case: a variable, a key or an attribute whose value is a code, or an object with one.
_ASSIGNED = re.compile(
    rb"currency(?:[_-]?(?:iso)?[_-]?(?:code)?)%b?\]?\s{0,9}+(?:[:=]|value=)\s{0,9}+"
    rb"(?:\{[^{}]{0,80}?(?:active|code|name)%b?\s{0,9}+:\s{0,9}+)?%b([a-z]{3})%b" % ((_QUOTE,) * 4)
)
_IN_WORDS = re.compile(
    rb"prices (?:(?:are|shown|listed|displayed|quoted|charged|on this|site|website) ){0,4}+in "
    rb"(?:<\w{1,6}>)?\$?"
    rb"((?:us|u\.s\.|canadian|australian|new zealand|singapore) dollars|[a-z]{3}\b)"
)
_DOLLARS = {
    b"us ": "USD",
    b"u.s": "USD",
    b"can": "CAD",
    b"aus": "AUD",
    b"new": "NZD",
    b"sin": "SGD",
}
_NAME_BYTES = 16
_SHOWN_NOW = re.compile(rb"active|current|selected|presentment|display")
_OF_THE_BOOKS = re.compile(rb"(?:base|default|shop|store)[_-]?$")
_CURRENCY_TAG = re.compile(r"currency(?:[_:-]?code)?$")
_MOST_STATEMENTS = 2000
_WITH_DECIMAL_POINT = frozenset({"en", "ja", "zh", "ko", "th", "he", "ar", "hi", "bn", "ms", "tl"})


class PageCurrency:
    """Resolves a page's currency signs. The markup is searched only for an ambiguous one."""

    def __init__(
        self, tree: LexborHTMLParser, metas: list[Attributes], markup: bytes, language: str
    ) -> None:
        self._tree, self._metas, self._markup = tree, metas, markup
        self._settled: dict[tuple[str, ...], str | None] = {}
        self.has_decimal_point = language in _WITH_DECIMAL_POINT
        self.local_codes = CODES_OF_LANGUAGE.get(language, [])

    def of(self, codes: list[str]) -> str | None:
        """The currency of a sign that may stand for `codes`, or of a price without a sign."""
        if len(codes) == 1:
            return codes[0]
        if (key := tuple(codes)) not in self._settled:
            fitting = (stated.intersection(codes or KNOWN_CODES) for stated in self._statements())
            # A "£" is GBP unless the page says otherwise, as Egyptian shops do.
            # Chinese pages write "元" for Taiwan's dollar too, so their language settles only "¥".
            usual = {"GBP", *([] if "TWD" in codes else self.local_codes)}
            found = next(filter(None, fitting), usual.intersection(codes))
            self._settled[key] = found.pop() if len(found) == 1 else None
        return self._settled[key]

    def in_one_currency(self, prices: list[Price | None]) -> tuple[list[str], list[float | None]]:
        """The currencies that most prices may be in, and the amounts. One in another currency
        becomes None. A page with no prices, such as a product's own, may still state one."""
        signs = Counter(tuple(price.codes) for price in prices if price)
        if not signs:
            stated = self._in_tags | {code.decode() for code in _OFFERED.findall(self._markup)}
            return sorted(stated & KNOWN_CODES), [None] * len(prices)
        usual = list(max(signs, key=lambda codes: (bool(codes), signs[codes])))
        spelled_out = {codes[0] for codes in signs if len(codes) == 1 and codes[0] in usual}
        currency = self.of(usual) or (spelled_out.pop() if len(spelled_out) == 1 else None)
        possible = [currency] if currency else usual
        return possible, [
            p.amount if p and (not p.codes or not set(p.codes).isdisjoint(possible)) else None
            for p in prices
        ]

    def _statements(self) -> Iterator[set[str]]:
        """The codes that the page names, from the surest kind of statement to the least sure."""
        if match := _SHOPIFY.search(self._markup):
            yield {match[1].decode()}
        yield self._in_tags
        yield from self._in_markup

    @cached_property
    def _in_tags(self) -> set[str]:
        codes = [tag.get("content") or "" for tag in self._metas if _names_currency(tag)]
        for node in self._tree.css("[itemprop=priceCurrency i]")[:_MOST_STATEMENTS]:
            codes.append(node.attributes.get("content") or node.text(deep=False))
        return {code.strip().upper() for code in codes}

    @cached_property
    def _in_markup(self) -> list[set[str]]:
        markup = self._markup.lower()
        shown, offered, others, of_books = set[str](), set[str](), set[str](), set[str]()
        for match in _ASSIGNED.finditer(markup):
            name = markup[max(0, match.start() - _NAME_BYTES) : match.start()].rpartition(b",")[2]
            if _SHOWN_NOW.search(name):
                kind = shown
            elif name.endswith(b"price"):
                kind = offered
            else:
                kind = of_books if _OF_THE_BOOKS.search(name) else others
            kind.add(match[1].decode().upper())
        said = {
            _DOLLARS[words[:3]] if words.endswith(b" dollars") else words.decode().upper()
            for words in _IN_WORDS.findall(markup)
        }
        return [shown, offered, said, others, of_books]


def _names_currency(meta: Attributes) -> bool:
    names = filter(None, map(meta.get, ("property", "name", "itemprop")))
    return any(_CURRENCY_TAG.search(name.lower().strip()) for name in names)
