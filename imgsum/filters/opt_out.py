"""Whether the owner of a page or an image has opted out of this use."""

import re
from collections.abc import Iterable, Iterator

AGENT = "imgsum"

USAGE_FIELDS = ("content-signal", "content-usage")
"""Cloudflare's and the IETF's fields. Each can be a header or a line of robots.txt."""
_TRAINING = frozenset({"ai-train", "train-ai", "train-genai"})
# The uses that cover training, where training itself is not named.
_ANY_USE = frozenset({"bots", "all", "tdm", "ai"})
_PREFERENCE = re.compile(r"""(?<![\w-])([\w-]++)\s*+=\s*+["']?(yes|no|y|n)\b""")

# A page's `noindex` is about search results. On an image it is how a server says "do not use".
_PAGE_DIRECTIVES = frozenset({"noai", "noimageai", "noimageindex"})
_IMAGE_DIRECTIVES = _PAGE_DIRECTIVES | {"noindex", "none"}

META_WORDS = (*sorted(_PAGE_DIRECTIVES), "tdm-reservation", *USAGE_FIELDS)
"""A meta tag that opts out holds one of these."""

# These take a value after a colon. Any other word before a colon names an agent.
_VALUED = frozenset({"max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"})
_OUR_NAMES = frozenset({"*", "robots", AGENT})
_AGENT_NAME = re.compile(r"[a-z*][^\s]*")
_TOKEN = re.compile(r"[\w-]+")

# Matches IPTC's Data Mining field as an attribute, a resource or an element. An XML parser is not
# used, since an error elsewhere in the packet would then hide the field.
_DATA_MINING = re.compile(
    rb""":DataMining(?:\s*+=\s*+["']|\s[^<>]{0,200}?resource=["']|(?:\s[^<>]{0,200}+)?>)"""
    rb"""(?:\s*+<rdf:[^<>]{0,200}+>){0,3}([^<>"']{0,300})"""
)
# Each value of PLUS's vocabulary that prohibits anything prohibits training, or may do so.
_PROHIBITED = re.compile(rb"(?:DMI-)?PROHIBITED[A-Z-]*", re.IGNORECASE)


def page_opted_out(
    headers: Iterable[tuple[str, str]], meta: Iterable[tuple[str, str]] = ()
) -> str | None:
    """The directive by which a page opts out. `meta` is each meta tag's name and content."""
    return _opt_out([*headers, *meta], _PAGE_DIRECTIVES)


def image_opted_out(headers: Iterable[tuple[str, str]]) -> str | None:
    """The directive by which an image's own response headers opt out."""
    return _opt_out(headers, _IMAGE_DIRECTIVES)


def xmp_opted_out(packet: bytes) -> str | None:
    """The value of IPTC's Data Mining field by which an image's own metadata opts out."""
    values = (_PROHIBITED.search(field[1]) for field in _DATA_MINING.finditer(packet))
    return next((f"plus:DataMining: {value[0].decode()}" for value in values if value), None)


def training_preference(value: str) -> tuple[bool, str] | None:
    """(Whether a Content-Signal or Content-Usage value refuses training, the words that say so), or
    None if it does not mention training."""
    stated = _PREFERENCE.findall(value.lower())
    for uses in (_TRAINING, _ANY_USE):
        if found := [(word[0] == "n", f"{use}={word}") for use, word in stated if use in uses]:
            return max(found)
    return None


def signals_checked(
    fetched: bool, of_format_1: bool = False, has_block_list: bool = False
) -> list[str]:
    """The opt-out signals that a build checked, for the dataset card. `fetched` says whether any
    photos were downloaded, and `of_format_1` that 0.1.0 did so, which checked fewer signals."""
    usage = "Content-Signal (ai-train=no) and Content-Usage (train-ai=n)"
    signals = [
        "noai, noimageai and noimageindex, in a page's X-Robots-Tag header or robots meta tag",
        "noai, noimageai, noimageindex, noindex and none, in a photo's X-Robots-Tag header",
        "tdm-reservation, in a page's headers or meta tags and in a photo's headers",
        f"{usage}, in a page's or a photo's headers",
        "IPTC's Data Mining field (plus:DataMining), in a photo's XMP",
        f"Disallow, {usage} in robots.txt, and tdmrep.json, only where the crawl holds these files",
    ]
    if fetched and of_format_1:
        signals.append("Disallow in robots.txt, and tdmrep.json, of each downloaded photo's host")
    elif fetched:
        signals += [
            f"robots.txt of each downloaded photo's host and of its shop: Disallow, {usage}",
            "/.well-known/tdmrep.json of each downloaded photo's host and of its shop",
        ]
    return [*signals, "The builder's own block list"] if has_block_list else signals


def _opt_out(fields: Iterable[tuple[str, str]], refusals: frozenset[str]) -> str | None:
    for name, value in fields:
        name = name.strip().lower()
        if name == "tdm-reservation" and "1" in _TOKEN.findall(value):
            return "tdm-reservation: 1"
        if name in USAGE_FIELDS and (stated := training_preference(value)) and stated[0]:
            return f"{name}: {stated[1]}"
        if name in ("x-robots-tag", "robots", AGENT):
            for directive in _directives_for_us(value.lower()):
                if directive in refusals:
                    return directive
    return None


def _directives_for_us(value: str) -> Iterator[str]:
    """An agent's name scopes every directive after it, up to the next agent's name."""
    for_us = True
    for part in re.split(r"[,;]", value):
        name, colon, rest = (piece.strip() for piece in part.partition(":"))
        if colon and name not in _VALUED and _AGENT_NAME.fullmatch(name):
            for_us = name.partition("/")[0] in _OUR_NAMES
            part = rest
        if for_us:
            yield from _TOKEN.findall(re.sub(r":\s*\S*", " ", part))
