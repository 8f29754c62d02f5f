"""A page's main text, and what a search returns."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import sentencex
from resiliparse.extract.html2text import extract_plain_text

from imgsum.extract.html.text import decode
from imgsum.extract.html.tree import TooComplexError, parse
from imgsum.filters.opt_out import page_opted_out
from imgsum.places.records import Place
from imgsum.places.settings import SearchSettings
from imgsum.places.text import plain
from imgsum.schemas.settings.pages import PageSettings

_MAX_MARKUP, _MAX_TEXT, _MAX_SENTENCE = 2_000_000, 200_000, 600
_NOT_PROSE = ["h1", "h2", "h3", "h4", "h5", "h6", "figcaption", "pre", "sup.reference"]
# MediaWiki's boxes about an article: maintenance banners, stub notes, "For other uses".
_NOTICES = [".ambox", ".ombox", ".tmbox", ".asbox", ".mbox-text", ".hatnote", ".sistersitebox"]
# The same by their wording, for the many copies of Wikipedia that lack its classes.
_ABOUT_THE_PAGE = re.compile(
    r"^(?:This|The \w+ of this|Parts of this|Some of this) (?:[\w-]+ ){0,4}(?:article|section)\b"
    r"(?! of (?:the|a)\b).*\b(?:citations?|sources?|references?|stub|issues|disputed|cleanup"
    r"|updated|expansion|rewritten|orphan|advertisement|original research|notability|is about)\b"
    r"|\bhelp (?:to )?(?:improve|update|Wikipedia)\b.*\b(?:this (?:article|section)|it)\b"
    r"|^You can help\b.*\b(?:expanding|adding to) it\b|\btalk page\b|\bWikipedia['’]s\b"
    r"|\b(?:Unsourced|unsourced|Unverifiable) material\b"
    r"|\bremove (?:this|these) (?:template )?messages?"
    r"|^(?:For [^.]{1,100}, see|Not to be confused with|From Wikipedia,) |\bredirects here\b"
)
_FOOTNOTE = re.compile(r"\[(?:\d{1,3}|[a-z]|note \d+|citation needed|edit)\]")
_LINE_WRAP = re.compile(r"(?<=[a-z,])\n(?=[a-z])")
_WHOLE = re.compile(r"[.!?।][\"'”’»)]*$")
_CUT_SHORT = re.compile(r"(?:\.\.\.|…)\W*$")


class UnusableError(Exception):
    """A search result cannot serve as a document. The message says why."""


@dataclass(frozen=True, slots=True)
class Page:
    url: str
    title: str
    text: str
    """One paragraph a line."""
    linked: bool = False
    """The map itself names this page as the place's."""


@dataclass(frozen=True, slots=True)
class Hit:
    url: str
    load: Callable[[], Page]
    """May raise UnusableError."""


class Source(Protocol):
    def search(self, place: Place, limit: int) -> list[Hit]: ...

    def close(self) -> None: ...


def read_page(url: str, body: bytes, headers: list[tuple[str, str]]) -> Page:
    markup = decode(body[:_MAX_MARKUP], headers).encode(errors="replace")
    try:
        tree = parse(markup, PageSettings())
    except TooComplexError:
        raise UnusableError("markup too complex") from None
    metas = (tag.attributes for tag in tree.css("meta[name][content]"))
    if page_opted_out(headers, [(meta["name"] or "", meta["content"] or "") for meta in metas]):
        raise UnusableError("opted out")
    title = " | ".join(node.text() for tag in ("title", "h1") if (node := tree.css_first(tag)))
    text = extract_plain_text(
        markup.decode(),
        main_content=True,
        list_bullets=False,
        alt_texts=False,
        comments=False,
        skip_elements=[*_NOT_PROSE, *_NOTICES],
    )
    return Page(url, plain(title[:1000]), text[:_MAX_TEXT])


def paragraphs_of(page: Page, settings: SearchSettings) -> list[list[str]]:
    """Whole sentences of enough words, which leaves out headings, menus and table cells."""
    unwrapped = _LINE_WRAP.sub(" ", page.text[:_MAX_TEXT])
    lines = (plain(_FOOTNOTE.sub("", line)) for line in unwrapped.splitlines())
    paragraphs = (
        [
            text
            for text in map(str.strip, sentencex.segment("en", line))
            if _is_prose(text, settings)
        ]
        for line in lines
        if line
    )
    return [paragraph for paragraph in paragraphs if paragraph]


def _is_prose(text: str, settings: SearchSettings) -> bool:
    if len(text) > _MAX_SENTENCE or len(text.split()) < settings.min_sentence_words:
        return False
    if _ABOUT_THE_PAGE.search(text):
        return False
    return bool(_WHOLE.search(text)) and not _CUT_SHORT.search(text) and not text[0].islower()
