"""Finds a product's photos in the JSON from which scripts draw its gallery."""

import re
from itertools import islice
from typing import Any

from imgsum.extract.html.embedded_json import values_in
from imgsum.extract.html.own_photos import OwnPhotos
from imgsum.extract.html.photo_urls import MAX_URL_CHARS, Source
from imgsum.extract.html.structured import Scripts
from imgsum.extract.html.views import is_photo_file, keys_of

_PHOTOS_KEY = re.compile(r"image|photo|picture|media|gallery|^data$")
_OTHER_KEY = re.compile(r"recommend|related|similar|upsell|variant|swatch|recent|review")
# An entry with one of these is a product or a category, and no photo.
_THING_KEY = re.compile(r"price|handle|slug|offers")
_KIND_KEYS = ("type", "media_type", "mediaType", "mediaContentType", "@type")
_ALT_KEYS = ("alt", "altText", "caption", "label")
_NO_PHOTO = re.compile(r"video|model|swatch", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"[a-z0-9_-]+")
_MAX_VALUES = 50_000
_MOST_PHOTOS = 60
_MOST_SCRIPTS = 4


def photos_listed_with(main: list[Source], scripts: Scripts, own: OwnPhotos) -> list[list[Source]]:
    """The first list of photos that holds the main one."""
    keys = set(keys_of(main))
    name = max(_PLAIN_NAME.findall(min(keys).rpartition("/")[2]), key=len, default="")
    texts = (text for text in scripts.others if name in text.lower() and is_photo_file(text))
    for text in islice(texts, _MOST_SCRIPTS):
        pending = [(label.lower(), value) for label, value in values_in(text)]
        for _ in range(_MAX_VALUES):
            if not pending:
                break
            key, value = pending.pop()
            if type(value) is list and len(value) > 1 and _PHOTOS_KEY.search(key):
                photos = _photos_in(value[:_MOST_PHOTOS], own)
                if any(keys.intersection(keys_of(photo)) for photo in photos):
                    return [p for p in photos if own.refused.isdisjoint(keys_of(p))]
            pending += _inner(key, value)
    return []


def _inner(key: str, value: Any) -> list[tuple[str, Any]]:
    """The lists and objects in a value, each with the key that says what it is."""
    if type(value) is list:
        return [("", inner) for inner in value if type(inner) in (dict, list)]
    return [
        (key if name in ("edges", "nodes", "items") else name.lower(), inner)
        for name, inner in value.items()
        if type(inner) in (dict, list) and not _OTHER_KEY.search(name.lower())
    ]


def _photos_in(entries: list[Any], own: OwnPhotos) -> list[list[Source]]:
    photos = []
    for entry in entries:
        labels = (entry.get(key) for key in _ALT_KEYS if type(entry) is dict)
        alt = next((label for label in labels if type(label) is str), "")
        if (sources := _sources_in(entry)) and own.may_be_product(sources[0].url, alt):
            photos.append(sources)
    return photos


def _sources_in(entry: Any, depth: int = 3) -> list[Source]:
    if type(entry) is str:
        is_url = entry.startswith(("http", "/")) and len(entry) <= MAX_URL_CHARS
        return [Source(entry)] if is_url and is_photo_file(entry) else []
    if type(entry) is not dict or not depth or any(_THING_KEY.search(k.lower()) for k in entry):
        return []
    if any(type(kind := entry.get(key)) is str and _NO_PHOTO.search(kind) for key in _KIND_KEYS):
        return []
    # Sizes with no width in their URLs are tried in this order.
    keys = sorted(entry, key=lambda key: "thumb" in key.lower() or "small" in key.lower())
    return [source for key in keys for source in _sources_in(entry[key], depth - 1)]
