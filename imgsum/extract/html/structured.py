"""Products that a page describes in JSON: JSON-LD, or the state that its scripts render."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from selectolax.lexbor import LexborNode

from imgsum.extract.html.embedded_json import linked_values, values_in, without_entities
from imgsum.extract.html.json_prices import JsonPrice, price_of
from imgsum.extract.html.names import MAX_NAME_CHARS
from imgsum.extract.html.photo_urls import MAX_URL_CHARS, is_placeholder
from imgsum.extract.html.text import squeeze

_NAME_KEYS = (
    *("name", "title", "productName", "displayName", "product_name", "productTitle"),
    *("Name", "Title", "ProductName"),
)
_LINK_KEYS = ("url", "canonicalUrl", "pdpUrl", "productUrl", "link", "href", "handle", "slug")
_LINK_KEYS_OF_LAST_RESORT = ("url_key", "urlPart", "permalink", "@id")
_WRAPPERS = ("item", "node", "product")
_IMAGE_KEY = re.compile(r"image|img|thumbnail|photo|picture|media")
_NOT_THE_PHOTO_KEY = re.compile(r"swatch|badge|logo|icon|hover|alt|brand")
_RELATIVE_PHOTO = re.compile(r"[\w.-]++/[^?]*\.(?:jpe?g|png|webp|avif)\b")
_SIDE_KEY = re.compile(
    r"recommend|related|similar|upsell|(?<!product)variant|menu|nav|cart|recent|addon|gift"
)
_MAX_KEY_CHARS = 60
_MAX_VALUES = 200_000


@dataclass(frozen=True, slots=True)
class Item:
    name: str
    link: str
    photo: str
    price: JsonPrice | None


class Scripts:
    """A page's JSON, which is parsed only when asked for."""

    def __init__(self, scripts: list[LexborNode]) -> None:
        self.linked: list[str] = []
        self.others: list[str] = []
        self._known_lists: dict[str, list[list[Item]]] = {}
        for script in scripts:
            is_linked = "ld+json" in (script.attributes.get("type") or "").lower()
            (self.linked if is_linked else self.others).append(script.text())

    @cached_property
    def _documents(self) -> list[Any]:
        return [document for text in self.linked for document in linked_values(text)]

    @cached_property
    def _linked_lists(self) -> list[list[Item]]:
        return [items for document in self._documents for items in _lists_of_items([document])]

    def declared_things(self) -> list[dict[str, Any]]:
        """The things that the page's JSON-LD says it is about."""
        things = []
        for document in self._documents:
            for thing in as_list(document):
                graph = thing.get("@graph", thing) if isinstance(thing, dict) else []
                things += [entity for entity in as_list(graph) if isinstance(entity, dict)]
        return things

    def declared_types(self) -> list[str]:
        return [name for thing in self.declared_things() for name in types_of(thing)]

    def item_lists(self, at_least: int = 2) -> Iterator[list[Item]]:
        """The lists of things with a name and a photo. Outside JSON-LD they need a price too."""
        if any(text.count("image") >= at_least for text in self.linked):
            yield from (items for items in self._linked_lists if len(items) >= at_least)
        for text in self.others:
            if text.count("rice") >= at_least:
                for items in self._lists_in(text):
                    if len(items) >= at_least and 2 * sum(not i.price for i in items) < len(items):
                        yield items

    def _lists_in(self, text: str) -> list[list[Item]]:
        if text not in self._known_lists:
            values = (v for label, v in values_in(text) if not _SIDE_KEY.search(label.lower()))
            self._known_lists[text] = list(_lists_of_items(list(values)))
        return self._known_lists[text]


def types_of(thing: dict[str, Any]) -> list[str]:
    """Its schema.org types."""
    return [str(name).rpartition("/")[2] for name in as_list(thing.get("@type"))]


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _lists_of_items(pending: list[Any]) -> Iterator[list[Item]]:
    for _ in range(_MAX_VALUES):
        if not pending:
            return
        value = pending.pop()
        if type(value) is dict:
            inner = [v for k, v in value.items() if type(v) in (dict, list) and not _is_side(k)]
            if len(inner) < len(value):
                pending += inner
                continue
            value = inner  # A store may file its products by their ids.
        things = [thing for thing in value if type(thing) is dict]
        items = [item for item in map(_item_of, things) if item] if len(things) > 1 else []
        if len(items) > 1 and 2 * len(items) > len(things):
            yield items
        else:
            pending += things
            pending += [inner for inner in value if type(inner) is list]


@lru_cache(maxsize=16_384)
def _matches(pattern: re.Pattern[str], unless: re.Pattern[str] | None, key: str) -> bool:
    return bool(pattern.search(key.lower())) and not (unless and unless.search(key.lower()))


def _is_side(key: str) -> bool:
    return _matches(_SIDE_KEY, None, key[:_MAX_KEY_CHARS])


def _item_of(value: dict[str, Any]) -> Item | None:
    for wrapper in _WRAPPERS:
        if type(value.get(wrapper)) is dict:
            value = value | value[wrapper]
    if not (name := _first_text(value, _NAME_KEYS)):
        return None
    keys = (key for key in value if _matches(_IMAGE_KEY, _NOT_THE_PHOTO_KEY, key[:_MAX_KEY_CHARS]))
    if not (photo := next(filter(None, (_first_url(value[key], 4) for key in keys)), "")):
        return None
    # JSON may spell half of a surrogate pair, which no file can hold.
    name = re.sub("[\ud800-\udfff]", "\ufffd", squeeze(html.unescape(name[:MAX_NAME_CHARS])))
    link = without_entities(_first_text(value, _LINK_KEYS + _LINK_KEYS_OF_LAST_RESORT))
    return Item(name, link, photo, price_of(value))


def _first_text(value: dict[str, Any], keys: tuple[str, ...]) -> str:
    for key in keys:
        if type(text := value.get(key)) is str:
            return text[:MAX_URL_CHARS]
    return ""


def _first_url(value: Any, depth: int) -> str:
    if isinstance(value, str):
        value = without_entities(value).strip()
        is_url = value.startswith(("http", "/")) or _RELATIVE_PHOTO.match(value[:MAX_URL_CHARS])
        return value if is_url and len(value) <= MAX_URL_CHARS and not is_placeholder(value) else ""
    if depth == 0 or not isinstance(value, dict | list):
        return ""
    if isinstance(value, dict):
        value = [inner for key, inner in value.items() if not key.startswith("@")]
    return next(filter(None, (_first_url(inner, depth - 1) for inner in value[:12])), "")
