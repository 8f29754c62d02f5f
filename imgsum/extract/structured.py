"""Products that a page describes in JSON: JSON-LD, or the state that its scripts render."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from imgsum.extract.photo_urls import MAX_URL_CHARS, is_placeholder

_NAME_KEYS = ("name", "title", "productName", "displayName", "product_name", "productTitle")
_LINK_KEYS = ("url", "@id", "link", "href", "handle", "slug", "canonicalUrl", "pdpUrl", "url_key")
_IMAGE_KEY = re.compile(r"image|img|thumbnail|photo|picture|media", re.IGNORECASE)
_NOT_THE_PHOTO_KEY = re.compile(r"swatch|badge|logo|icon|hover|alt|brand", re.IGNORECASE)
_PRICE_KEY = re.compile(r"price|pricing|offers", re.IGNORECASE)
_SIDE_KEY = re.compile(r"recommend|related|similar|upsell|variant|menu|nav|cart|recent", re.I)
_ASSIGNMENT = re.compile(r"\s*(?:window\.|var |let |const )[\w.$]{1,60}\s*=\s*(?=[{\[])")
_WRAPPING = re.compile(r"(?:\s|<!\[CDATA\[|<!--[^{\[]*+|//.*+|/\*(?s:.*?)\*/)*+")
_MAX_VALUES = 200_000


@dataclass(frozen=True, slots=True)
class Item:
    link: str
    photo: str
    priced: bool


class Scripts:
    """A page's JSON, which is parsed only when asked for."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.linked: list[str] = []
        self.others: list[str] = []
        for script in tree.tags("script"):
            is_linked = "ld+json" in (script.attrs.get("type") or "")
            (self.linked if is_linked else self.others).append(script.text())

    def declared_types(self) -> list[str]:
        """The schema.org types of the things that the page says it is about."""
        types = []
        for document in map(_load, self.linked):
            for thing in _as_list(document):
                graph = thing.get("@graph", thing) if isinstance(thing, dict) else []
                for entity in _as_list(graph):
                    if isinstance(entity, dict):
                        types += [str(name) for name in _as_list(entity.get("@type"))]
        return types

    @cached_property
    def longest_list(self) -> list[Item]:
        """The longest list of things that each have a name and a photo."""
        texts = self.linked + [text for text in self.others if "rice" in text]
        lists = (items for text in texts for items in _lists_of_items(_load(text)))
        return max(lists, key=lambda items: (items[0].priced, len(items)), default=[])


def _load(text: str) -> Any:
    assignment = _ASSIGNMENT.match(text)
    try:
        start = text[assignment.end() :] if assignment else _WRAPPING.sub("", text, 1)
        return json.JSONDecoder(strict=False).raw_decode(start)[0]
    except (ValueError, RecursionError):
        return None


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _lists_of_items(document: Any) -> Iterator[list[Item]]:
    pending = [document]
    for _ in range(_MAX_VALUES):
        if not pending:
            return
        value = pending.pop()
        if isinstance(value, dict):
            pending += [
                inner
                for key, inner in value.items()
                if isinstance(inner, dict | list) and not _SIDE_KEY.search(key)
            ]
        elif isinstance(value, list):
            items = [item for item in map(_item_of, value) if item]
            if len(items) > 1 and 2 * len(items) > len(value):
                yield items
            else:
                pending += value


def _item_of(value: Any) -> Item | None:
    if not isinstance(value, dict):
        return None
    for wrapper in ("item", "node", "product"):
        if isinstance(value.get(wrapper), dict):
            value = value | value[wrapper]
    if not _first_text(value, _NAME_KEYS):
        return None
    keys = [key for key in value if _IMAGE_KEY.search(key) and not _NOT_THE_PHOTO_KEY.search(key)]
    photo = next(filter(None, (_first_url(value[key], 4) for key in keys)), "")
    priced = any(_PRICE_KEY.search(key) for key in value)
    return Item(_first_text(value, _LINK_KEYS), photo, priced) if photo else None


def _first_text(value: dict[str, Any], keys: tuple[str, ...]) -> str:
    texts = (value[key] for key in keys if isinstance(value.get(key), str))
    return next(texts, "")[:MAX_URL_CHARS]


def _first_url(value: Any, depth: int) -> str:
    if isinstance(value, str):
        usable = len(value) <= MAX_URL_CHARS and value.startswith(("http", "/"))
        return value if usable and not is_placeholder(value) else ""
    if depth == 0 or not isinstance(value, dict | list):
        return ""
    if isinstance(value, dict):
        value = [inner for key, inner in value.items() if not key.startswith("@")]
    return next(filter(None, (_first_url(inner, depth - 1) for inner in value[:12])), "")
