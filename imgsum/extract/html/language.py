"""A page's visible text, and its language."""

import re
from collections import defaultdict
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from imgsum.extract.html.outline import Landmarks
from imgsum.schemas.languages import ENGLISH, code_of

try:
    import pycld2
except ImportError:  # It has no wheel for Python 3.14, or for Linux on Arm.
    pycld2 = None

_MARK = "\ufdd0"  # A noncharacter, which Unicode reserves for internal use.
_MAIN_SAMPLE_CHARS = 1200
_EDGE_SAMPLE_CHARS = 500
_ENOUGH_PROSE_CHARS = 150
_LEAST_SHARE = 0.2
_MOST = 0.5
# On a short text, the detector often takes one of these for another.
_READ_ALIKE = (
    {"id", "ms"},
    {"bs", "hr", "sr"},
    {"da", "no"},
    {"cs", "sk"},
    {"es", "gl"},
    {"gl", "pt"},
    {"af", "nl"},
)
_NO_LANGUAGE = ("un", "la")  # Unknown, and a theme's "lorem ipsum".
# Matches a word in a non-Latin script. Chinese, Japanese and Thai have no spaces, so a few
# characters count as a word.
_OTHER_SCRIPT = re.compile("[\u3040-\u9fff\u0e00-\u0eff]{1,5}+|[\u0370-\u1cff\uac00-\ud7ff]++")
_LATIN_WORD = re.compile("[a-zA-Z]{2,}+")


class VisibleText(NamedTuple):
    start: str
    """The title, then the text from the main content on."""
    sample: str
    """Text for detecting the language. It includes menus and footer, since products are names."""


def visible_text(page: Landmarks, title: str, chars: int) -> VisibleText:
    """The text of a tree that has no scripts or styles. It inserts a marker into the tree."""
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
    if not others or len(_OTHER_SCRIPT.findall(title)) > 2 * len(_LATIN_WORD.findall(title)):
        return _share(text)
    # CLD2 counts bytes, so one button in another script on every card would outweigh the page.
    latin = len(set(_LATIN_WORD.findall(text.lower())))
    return _share(_OTHER_SCRIPT.sub(" ", text)) * latin / (latin + len(others))


def declared_language(tree: LexborHTMLParser) -> str | None:
    """The language that the markup states. Themes often leave it at English."""
    root = tree.root.attributes if tree.root else {}
    meta = tree.css_first('meta[property="og:locale"], meta[http-equiv="content-language" i]')
    tags = root.get("lang"), root.get("xml:lang"), meta and meta.attributes.get("content")
    return next(filter(None, (code_of(tag[:20]) for tag in tags if tag)), None)


def language_of(text: str, declared: str | None, english: float) -> str | None:
    """The language of a page whose share of English, `english`, is too low to settle it. The
    declared language counts only as far as the text bears it out."""
    others = _other_shares(text)
    if not others:
        return ENGLISH if english else declared
    found = max(others, key=others.__getitem__)
    is_alike = any({found, declared} <= alike for alike in _READ_ALIKE)
    if is_alike or 3 * others.get(declared or "", 0) >= others[found]:
        return declared
    # A few foreign names, or codes that read like a rare language, leave a page English.
    return ENGLISH if others[found] < min(english, _LEAST_SHARE) else found


def language_under_theme(text: str, own_words: str, declared: str | None) -> str | None:
    """The language of a shop that left its theme in English, or None if the shop is English. It
    fills a good part of the text, and is the declared one or that of the shop's own words."""
    shares = _other_shares(text)
    if declared and shares.get(declared, 0) >= _LEAST_SHARE:
        return declared
    if not shares:
        return None
    for language, share in _other_shares(own_words).items():
        alike = next((alike for alike in _READ_ALIKE if language in alike), {language})
        if share > _MOST and sum(shares.get(code, 0) for code in alike) >= _LEAST_SHARE / 2:
            return language
    return None


def _other_shares(text: str) -> dict[str, float]:
    """The share of the text in each language but English."""
    shares: dict[str, float] = defaultdict(float)
    for tag, chars in _chars_by_language(text).items():
        if chars and (code := code_of(tag)) and code != ENGLISH:
            shares[code] += chars / len(text)
    return shares


def _share(text: str) -> float:
    # Capitalized words are mostly names, which are often English in any shop.
    prose = " ".join([w for w in text.split() if w[0].isalpha() and not w[0].isupper()])
    chars = _chars_by_language(prose) if len(prose) >= _ENOUGH_PROSE_CHARS else {}
    if sum(chars.values()) < _ENOUGH_PROSE_CHARS / 2:
        chars = _chars_by_language(text)
    return chars.get("en", 0) / (sum(chars.values()) or 1)


def _chars_by_language(text: str) -> dict[str, float]:
    if pycld2 is None:
        from py3langid import classify

        percents = {classify(text)[0]: 100}
    else:
        if not text.isprintable():  # CLD2 refuses control characters.
            text = "".join(filter(str.isprintable, text))
        _, _, languages = pycld2.detect(text, isPlainText=True, bestEffort=True)
        percents = {code: percent for _, code, percent, _ in languages}
    return {code: len(text) * n / 100 for code, n in percents.items() if code not in _NO_LANGUAGE}


def _first(text: str, chars: int) -> str:
    words = chars // 4 + 1
    return " ".join(text.split(maxsplit=words)[:words])[:chars]
