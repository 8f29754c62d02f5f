"""A page's visible text, and how much of it is English."""

import re
from typing import NamedTuple

import pycld2

from imgsum.extract.outline import Landmarks

_MARK = "\ufdd0"  # A noncharacter, which Unicode keeps for such private uses.
_MAIN_SAMPLE_CHARS = 1200
_EDGE_SAMPLE_CHARS = 500
_ENOUGH_PROSE_CHARS = 150
# From Greek on, less the blocks of Latin letters, punctuation and symbols.
_OTHER_SCRIPT = re.compile(
    "[\u3040-\u9fff]{1,2}|[\u0e00-\u0eff]{1,5}|[\u0370-\u1cff\uac00-\ud7ff]++"
)
_LATIN_WORD = re.compile("[a-zA-Z]{2,}+")


class VisibleText(NamedTuple):
    start: str
    """The title, then the text from the main content on."""
    sample: str
    """Also from the menus and the footer, since a listing's own text is mostly names."""


def visible_text(page: Landmarks, title: str, chars: int) -> VisibleText:
    """Of a tree without scripts and styles. Leaves a mark in the tree."""
    if content := page.main or page.heading:
        content.insert_before(_MARK)
    before, _, main = page.body.text(separator=" ", skip_empty=True).rpartition(_MARK)
    start = f"{title} {_first(main, max(chars, _MAIN_SAMPLE_CHARS))}".strip()
    menus = _first(before, _EDGE_SAMPLE_CHARS)
    footer = " ".join(main[_MAIN_SAMPLE_CHARS:][-4 * _EDGE_SAMPLE_CHARS :].split())
    sample = f"{start[:_MAIN_SAMPLE_CHARS]} {menus} {footer[-_EDGE_SAMPLE_CHARS:]}"
    return VisibleText(start[:chars], sample)


def english_share(text: str, title: str) -> float:
    """English as a share of the text whose language could be told."""
    others = set() if text.isascii() else set(_OTHER_SCRIPT.findall(text))
    if not others or len(_OTHER_SCRIPT.findall(title)) > len(_LATIN_WORD.findall(title)):
        return _share_by_cld2(text)
    # CLD2 counts bytes, so one button in another script on every card would outweigh the page.
    latin = len(set(_LATIN_WORD.findall(text.lower())))
    return _share_by_cld2(_OTHER_SCRIPT.sub(" ", text)) * latin / (latin + len(others))


def _share_by_cld2(text: str) -> float:
    # Capitalized words are mostly names, which are often English in any shop.
    prose = " ".join([w for w in text.split() if w[0].isalpha() and not w[0].isupper()])
    if len(prose) >= _ENOUGH_PROSE_CHARS:
        text = prose
    if not text.isprintable():  # CLD2 refuses control characters.
        text = "".join(filter(str.isprintable, text))
    _, _, languages = pycld2.detect(text, isPlainText=True, bestEffort=True)
    percents = {code: int(percent) for _, code, percent, _ in languages if code != "un"}
    return percents.get("en", 0) / (sum(percents.values()) or 1)


def _first(text: str, chars: int) -> str:
    words = chars // 4 + 1
    return " ".join(text.split(maxsplit=words)[:words])[:chars]
