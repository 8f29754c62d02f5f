"""Decodes a page's bytes, and tidies text."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable

from w3lib.encoding import html_encoding, html_to_unicode, to_unicode

_UNSEEN = re.compile(
    rb"<(?=[!sS])(?:!--(?:[^-]++|-(?!->))*+"
    rb"|(?i:script[\s>](?:[^<]++|<(?!/script))*+|style[\s>](?:[^<]++|<(?!/style))*+))"
)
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
