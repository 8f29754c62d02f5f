"""Reads marked texts, which are listed by shop. See docs/tagger.md for the format."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from imgsum.filters.text.labels import unmarked
from imgsum.filters.text.site_repeats import SiteRepeats
from imgsum.schemas.errors import UsageError
from imgsum.schemas.pages import Page
from imgsum.schemas.text import Evidence, ShopText, TextKind
from imgsum.tagger_training.examples import Example, check_length

_KINDS = {"t": TextKind.TITLE, "n": TextKind.NAME, "a": TextKind.ALT}


@dataclass
class _Shop:
    host: str = ""
    name: str = ""
    language: str = ""
    texts: list[tuple[TextKind, str, str]] = field(default_factory=list)


def marked_examples(content: str, file: str) -> list[Example]:
    shops = [_Shop()]
    for number, line in enumerate(map(str.strip, content.split("\n")), 1):
        if line.startswith("#"):
            host, name, language, *_ = [*map(str.strip, line[1:].split("|")), "", ""]
            shops.append(_Shop(host.lower(), name, language.lower()))
        elif line:
            try:
                shops[-1].texts.append(_marked_text(line))
            except ValueError as error:
                raise UsageError(f"{file}, line {number}: {error}") from None
    return [example for shop in shops for example in _examples(shop)]


def _marked_text(line: str) -> tuple[TextKind, str, str]:
    kind, *rest = line.split(maxsplit=1)
    if kind.lower() not in _KINDS or not rest:
        raise ValueError("a line should be T, N or A (title, name or alt text), a space and a text")
    text, marks = unmarked(rest[0])
    check_length(text)
    return _KINDS[kind.lower()], text, marks


def _examples(shop: _Shop) -> Iterator[Example]:
    """Deals the shop's texts out to pages, to count how it uses each word."""
    evidence, repeats = Evidence(shop.host, [shop.name] if shop.name else []), SiteRepeats()
    titles = [text for kind, text, _ in shop.texts if kind is TextKind.TITLE] or [""]
    others: list[str | None] = [text for kind, text, _ in shop.texts if kind is not TextKind.TITLE]
    for number, title in enumerate(titles):
        names = others[number :: len(titles)]
        repeats.add(Page("x" * number, title, product_names=names, evidence=evidence))
    for kind, text, marks in shop.texts:
        if kind is TextKind.TITLE:
            page = Page("", text, evidence=evidence)
        else:
            page = Page("", product_names=[text], evidence=evidence)
        yield Example(ShopText(text, kind, repeats.evidence_for(page)), marks, shop.language)
