"""A product's views: which URLs are sizes of one photo, and which are other photos."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

from imgsum.extract.html.photo_urls import Source, photo_identity

_EXTENSION = r"\.(?:jpe?g|png|webp|avif|gif)"
_FILE = re.compile(rf"{_EXTENSION}(?![a-z0-9])")
_SIZE_NAME = (
    "pico|icon|tiny|mini|thumb(?:nail)?|small|compact|medium|large|grande|big|zoom|full|master"
    "|original|scaled"
)
# What shop platforms add to a file's name for a size, a crop or a format.
_SIZE_ENDING = re.compile(
    rf"(?:[_.-](?:{_SIZE_NAME}|\d{{1,5}}x\d{{0,5}}[wh]?|x\d{{2,5}}|\{{width\}}x|\d{{3,4}}w"
    r"|crop_[a-z]{3,6}|progressive|\d{2,4}\.\d{2,4})|@\dx|\._[\w,]{1,60}_)$"
)
_SIZE_START = re.compile(rf"^(?:il_\w{{1,12}}\.|(?:{_SIZE_NAME}|\d{{1,4}}x\d{{1,4}})[_-])")
_SIZE_FOLDER = re.compile(
    r"\d{1,4}[x_]\d{1,4}(?:_\w+)?|\d{1,3}[05]0|\d{2,4}(?:w|x|px)|[a-z]{1,2}[_=].*|[^,:]*+[,:].*"
)
# PrestaShop's "12-large_default" and VTEX's "12-500-500" are photo 12.
_NUMBERED_FOLDER = re.compile(r"(\d+)(?:-[a-z_]+(?:2x)?|-\d{1,4}-(?:\d{1,4}|auto))")
_DIGIT = re.compile(r"\d")
_MOST_ENDINGS = 4


@lru_cache(maxsize=4096)
def view_key(url: str) -> str:
    """Equal for a photo's thumbnail and zoom, which often lie in other folders or on other hosts.
    It tells apart only the photos of one product."""
    address = unquote(url).lower()
    path = address.partition("//")[2].partition("/")[2] if "//" in address[:8] else address
    # The first file name is the photo's: a resizer may add another, or take it as a parameter.
    if not (file := _FILE.search(path)):
        return photo_identity(url)
    *folders, name = path[: file.start()].rpartition("=")[2].split("/")
    for _ in range(_MOST_ENDINGS):
        name = _SIZE_ENDING.sub("", name)
    folder = next((f for f in reversed(folders) if not _is_size(f)), "")
    if numbered := _NUMBERED_FOLDER.fullmatch(folder):
        folder = numbered[1]
    return f"{folder if _DIGIT.search(folder) else ''}/{_SIZE_START.sub('', name)}"


def _is_size(folder: str) -> bool:
    return bool(_SIZE_FOLDER.fullmatch(folder) or re.fullmatch(f"(?:{_SIZE_NAME})s?", folder))


def is_photo_file(url: str) -> bool:
    return bool(_FILE.search(url.lower()))


def each_once(photos: Iterable[list[Source]]) -> list[list[Source]]:
    """Joins the photos that share a key, in the order in which they first come."""
    views: list[list[Source]] = []
    by_key: dict[str, list[Source]] = {}
    for sources in filter(None, photos):
        keys = keys_of(sources)
        view = next((by_key[key] for key in keys if key in by_key), None)
        if view is None:
            views.append(view := [])
        view += sources
        for key in keys:
            by_key.setdefault(key, view)
    return views


def keys_of(sources: list[Source]) -> list[str]:
    """A srcset's sizes have one key, so only its first is read."""
    urls = (source.url for index, source in enumerate(sources) if not (index and source.in_set))
    return list(dict.fromkeys(map(view_key, urls)))
