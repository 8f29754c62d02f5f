"""Decodes a page's bytes, and tidies text."""

import html
import re
from codecs import BOM_UTF8
from collections.abc import Iterable

from w3lib.encoding import html_encoding, html_to_unicode, to_unicode

_UNSEEN = re.compile(
    rb"<(?=[!sS])(?:!--(?:[^-]++|-(?!->))*+"
    rb"|(?i:script[\s>](?:[^<]++|<(?!/script))*+|style[\s>](?:[^<]++|<(?!/style))*+))"
)
_CODE = re.compile(r"<!--.*?(?:-->|\Z)|<(?:style|script)\b[^<]*+", re.IGNORECASE | re.DOTALL)
_BLOCK_TAG = re.compile(r"</?(?:p|br|div|li|ul|ol|h\d|t[rdh]|d[dt])\b[^<>]*+>", re.IGNORECASE)
_TAG = re.compile(r"<[/!a-zA-Z][^<>]*+>")
_LAST_WORD = re.compile(r"\s\S{0,40}\Z")
_LONG_NUMBER = re.compile(r"&#\d{20,};?")
_MAX_MARKUP_CHARS = 40_000
# If a page declares no encoding, the guess depends on the country of its domain. A British one is
# used, since under .com an English page's "£" is taken for a Polish "Ł".
_ENGLISH_SITE = "https://example.co.uk/"


def decode(body: bytes, headers: Iterable[tuple[str, str]]) -> str:
    """The page as a browser decodes it."""
    return html_to_unicode(dict(headers).get("content-type"), body, url=_ENGLISH_SITE)[1]


def as_utf8(body: bytes, headers: Iterable[tuple[str, str]]) -> bytes:
    """The page in UTF-8. UTF-8 input is not validated: the parser reads a stray byte as U+FFFD."""
    encoding = html_encoding(dict(headers).get("content-type"), body, url=_ENGLISH_SITE)
    markup = body if encoding == "utf-8" else to_unicode(body, encoding).encode()
    return markup.removeprefix(BOM_UTF8)


def without_scripts(markup: bytes) -> bytes:
    """The markup roughly without scripts, styles and comments. For searching, not for parsing."""
    return _UNSEEN.sub(b"<", markup)


def squeeze(text: str) -> str:
    """The words, with one space between them."""
    return " ".join(text.split())


def plain_text(markup: str, max_chars: int) -> str:
    """A piece of markup without its tags, a paragraph a line, and cut at a word."""
    text = markup[:_MAX_MARKUP_CHARS]
    for _ in range(2):  # JSON-LD may hold markup that was escaped once or twice.
        text = unescape(text)
    lines = _BLOCK_TAG.split(_CODE.sub("", text))
    text = "\n".join(filter(None, (squeeze(_TAG.sub("", line)) for line in lines)))
    if len(text) > max_chars:
        text = _LAST_WORD.sub("", text[: max_chars + 1])[:max_chars]
    # JSON may spell half of a surrogate pair, which no file can hold.
    return text.encode(errors="replace").decode()


def unescape(text: str) -> str:
    """Decodes entities. int() refuses thousands of digits, so such a number is replaced first."""
    return html.unescape(_LONG_NUMBER.sub("\ufffd", text))
