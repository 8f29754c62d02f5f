"""Bytes to text."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable

from w3lib.encoding import html_encoding, html_to_unicode, to_unicode

_UNSEEN = re.compile(
    rb"<(?=[!sS])(?:!--(?:[^-]++|-(?!->))*+"
    rb"|(?i:script[\s>](?:[^<]++|<(?!/script))*+|style[\s>](?:[^<]++|<(?!/style))*+))"
)
# Where a page declares nothing, the guess leans on this domain's country. Only English is kept, and
# under .com the "£" of an English page passes for a Polish "Ł".
_ENGLISH_SITE = "https://example.co.uk/"


def decode(body: bytes, headers: Iterable[tuple[str, str]]) -> str:
    """The page as a browser decodes it."""
    return html_to_unicode(dict(headers).get("content-type"), body, url=_ENGLISH_SITE)[1]


def as_utf8(body: bytes, headers: Iterable[tuple[str, str]]) -> bytes:
    """The same for the parser. UTF-8 is not copied: the parser reads a stray byte as U+FFFD."""
    encoding = html_encoding(dict(headers).get("content-type"), body, url=_ENGLISH_SITE)
    markup = body if encoding == "utf-8" else to_unicode(body, encoding).encode()
    return markup.removeprefix(BOM_UTF8)


def without_scripts(markup: bytes) -> bytes:
    """Less its scripts, styles and comments, roughly. For searching, not for parsing."""
    return _UNSEEN.sub(b"<", markup)


def squeeze(text: str) -> str:
    """The words, with one space between them."""
    return " ".join(text.split())
