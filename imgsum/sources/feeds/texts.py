"""A cell as plain text. Shops' platforms export descriptions as HTML, and escape other texts."""

import html
import re
import unicodedata

from selectolax.lexbor import LexborHTMLParser

from imgsum.extract.html.text import squeeze

_MAX_CHARS = 2000
_TAG = re.compile(r"</[a-z]\w*>|<(?:p|br|div|ul|li|img)\b[^<>]*>", re.IGNORECASE)
_INLINE = ["a", "b", "em", "i", "span", "strong", "sub", "sup", "u"]


def plain_text(written: str) -> str:
    text = written.replace("\\n", " ")  # This is how WooCommerce writes a line break.
    if not _TAG.search(text):
        text = html.unescape(text)  # Some feeds escape their markup.
    if _TAG.search(text):
        text = _without_markup(text)
    return unicodedata.normalize("NFC", squeeze(text))[:_MAX_CHARS]


def _without_markup(markup: str) -> str:
    tree = LexborHTMLParser(markup)
    tree.strip_tags(["script", "style"])
    tree.unwrap_tags(_INLINE)
    tree.merge_text_nodes()
    return tree.text(separator=" ")
