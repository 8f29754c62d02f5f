"""Parses markup, unless it is of a kind that takes the parser quadratic time or memory."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from imgsum.extract.html.text import without_scripts
from imgsum.schemas.settings.pages import PageSettings

_MAX_ATTRIBUTES = 5000
_MAX_REOPENED = 1_000_000
_ALIKE_REOPENED = 3  # The parser reopens at most this many identical tags.
_BYTES_OF_ELEMENT = 200

# Up to this many tags are quick to parse however they nest.
_UNCHECKED_TAGS = 12_000
_PIECE = re.compile(rb"(?:[^<]*+<){0,4000}+[^<]*+")
_DEPTHS_OF_ALL_PIECES = 8

_LONG_TAG_BYTES = 15_000
_TAG = re.compile(rb"<[a-zA-Z][^<>]*+")
_FORMATTING = b"[bius]|em|tt|big|code|font|nobr|small|strike|strong"
_OPENER = re.compile(
    rb"<(?=[bcefhinstuBCEFHINSTU][\s/>imotIMOT])((?i:%b|body|html))(?=[\s/>])([^<>]*+)"
    % _FORMATTING
)
_FORMATTING_TAG = re.compile(rb"<(/?)((?i:%b))(?=[\s/>])([^<>]*+)" % _FORMATTING)
_QUOTED = re.compile(rb"\"[^\"]*+\"?|'[^']*+'?")


class TooComplexError(Exception):
    """The markup is past a limit, which the message names."""


def parse(markup: bytes, limits: PageSettings, seen: bytes | None = None) -> LexborHTMLParser:
    """The tree of UTF-8 markup. `seen` is `without_scripts(markup)`, if that is at hand."""
    seen = seen or without_scripts(markup)
    tags = seen.count(b"<")
    if tags > limits.max_tags:
        raise TooComplexError(f"over {limits.max_tags} tags")
    _refuse_many_attributes(seen)
    openers = set(_OPENER.findall(seen))
    if _ALIKE_REOPENED * sum(_size(rest) for _, rest in openers) * tags > _MAX_REOPENED:
        _refuse_reopened_formatting(seen)
    roots = (rest for name, rest in openers if name.lower() in (b"body", b"html"))
    if len(_attribute_names(b" ".join(roots))) > _MAX_ATTRIBUTES:  # The parser merges them.
        raise TooComplexError(f"a tag with over {_MAX_ATTRIBUTES} attributes")
    if tags > _UNCHECKED_TAGS:
        _refuse_deep_nesting(seen, limits.max_depth)
    return _parse(markup)


def _parse(markup: bytes) -> LexborHTMLParser:
    return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)


def _refuse_many_attributes(markup: bytes) -> None:
    """Refuses a tag with too many attributes, since the parser compares every two of them."""
    for stretch in _long_stretches(markup):
        tag = _TAG.match(markup, stretch)
        names = _attribute_names(tag[0]) if tag else ()
        if len(names) > _MAX_ATTRIBUTES:
            raise TooComplexError(f"a tag with over {_MAX_ATTRIBUTES} attributes")


def _long_stretches(markup: bytes) -> Iterator[int]:
    """The offset of each "<" that is far from the next. This is much faster than a regex."""
    start = markup.find(b"<")
    while start >= 0:
        following = markup.rfind(b"<", start + 1, start + _LONG_TAG_BYTES)
        if following < 0:
            yield start
            following = markup.find(b"<", start + 1)
        start = following


def _refuse_reopened_formatting(markup: bytes) -> None:
    """Refuses many unclosed tags like <b>, since the parser reopens each in every later block."""
    unclosed: dict[bytes, list[bytes]] = defaultdict(list)
    alike: Counter[tuple[bytes, bytes]] = Counter()
    active = reopened = position = 0
    for tag in _FORMATTING_TAG.finditer(markup + b"<b>"):
        if active > _ALIKE_REOPENED:
            end = tag.start()
            opened = markup.count(b"<", position, end) - markup.count(b"</", position, end)
            if (reopened := reopened + active * opened) > _MAX_REOPENED:
                raise TooComplexError("too many unclosed formatting tags")
        position = tag.start()
        closes, name, attributes = tag.groups()
        name = name.lower()
        if not closes:
            if alike[name, attributes] < _ALIKE_REOPENED:
                alike[name, attributes] += 1
                unclosed[name].append(attributes)
                active += _size(attributes)
        elif unclosed[name]:
            attributes = unclosed[name].pop()
            alike[name, attributes] -= 1
            active -= _size(attributes)


def _size(attributes: bytes) -> int:
    """A tag's cost in plain elements, since its attributes are copied each time it is reopened."""
    return 1 + len(attributes) // _BYTES_OF_ELEMENT


def _attribute_names(tag: bytes) -> set[bytes]:
    return set(_QUOTED.sub(b" ", tag).replace(b"/", b" ").split())


def _refuse_deep_nesting(markup: bytes, max_depth: int) -> None:
    """Estimates the depth from short pieces, which are cheap to parse however they nest."""
    total = 0
    for piece in _PIECE.finditer(markup):
        depth, node = 0, _parse(piece[0] + b"<wbr>").root
        while node is not None:
            depth, node = depth + 1, node.last_child
        total += depth
        if depth > max_depth or total > max_depth * _DEPTHS_OF_ALL_PIECES:
            raise TooComplexError(f"over {max_depth} levels deep")
