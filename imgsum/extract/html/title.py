"""A page's title, read from its bytes, since most pages are never parsed."""

import re

from imgsum.extract.html.text import squeeze, unescape

_HIDES_OR_OPENS_TITLE = re.compile(rb"<(!--|(?:title|script|style|svg)(?=[\s>]))", re.IGNORECASE)
_CLOSERS = {b"!--": re.compile(b"-->")} | {
    name: re.compile(b"</" + name, re.IGNORECASE)
    for name in (b"title", b"script", b"style", b"svg")
}
_BYTES_PER_CHARACTER = 10  # Enough for the longest common entities.


def title_of(markup: bytes, max_chars: int) -> str | None:
    """The text of the first title element of UTF-8 markup, cut to `max_chars`."""
    raw = _raw_title(markup)
    if raw is None:
        return None
    raw = b" ".join(raw.split(maxsplit=max_chars)[:max_chars])
    text = raw[: max_chars * _BYTES_PER_CHARACTER].replace(b"\0", b"\xff").decode(errors="replace")
    return squeeze(unescape(text))[:max_chars].rstrip()


def _raw_title(body: bytes) -> bytes | None:
    position = 0
    while opener := _HIDES_OR_OPENS_TITLE.search(body, position):
        name = opener[1].lower()
        closer = _CLOSERS[name].search(body, opener.start() + 2)
        if name == b"title":
            return body[opener.end() : closer.start() if closer else None].partition(b">")[2]
        if closer is None:
            break
        position = closer.end()
    return None
