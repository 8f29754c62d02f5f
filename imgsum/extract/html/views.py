"""A product's views: which URLs are sizes of one photo, and which are other photos."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

from imgsum.extract.html.photo_urls import Source, photo_identity

_FILE = re.compile(r"\.(?:jpe?g|png|webp|avif|gif|tiff?)(?![a-z0-9])")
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
    rf"(?:{_SIZE_NAME})s?|\d{{1,4}}[x_]\d{{1,4}}(?:[x_]\w+)?|\d{{1,2}}[05]0|\d{{2,4}}(?:w|x|px)"
    r"|image_\d{3,4}|[a-z]{1,2}[_=].*|[^,:]*+[,:].*"
)
# These end a size's name only if another photo has the name without them. Site copiers such as
# HTTrack put four hexadecimal digits in place of a query.
_DOUBTFUL_ENDING = re.compile(r"(?:_\d{2,3}0|(?=[a-f]{0,3}\d)[0-9a-f]{4})$")
# VTEX and PrestaShop number their photos, and give them all the product's name.
_NUMBERED = re.compile(
    r"/ids/(\d{1,12})"
    r"|/(?:\d{1,9}-)?(\d{1,9})-(?:[a-z_]{1,20}_default(?:2x)?[/.]|(?:large|medium|small|thickbox)/)"
)
# Other shops keep each photo in a folder that has its id for a name.
_ID_FOLDER = re.compile(r"^\d\d+$|\d{5}|^[0-9a-f-]{24,40}$")
_NAMED_BY_PATH = re.compile(r"\d[^.]{0,200}$")
_MOST_ENDINGS = 4


@lru_cache(maxsize=4096)
def view_key(url: str) -> str:
    """Equal for a photo's thumbnail and zoom, which often lie in other folders or on other hosts.
    It tells apart only the photos of one product."""
    address = unquote(url).lower()
    path = address.partition("//")[2].partition("/")[2] if "//" in address[:8] else address
    if numbered := _NUMBERED.search(f"/{path}"):
        return f"#{numbered[1] or numbered[2]}"
    # The first file name is the photo's: a resizer may add another, or take it as a parameter.
    if file := _FILE.search(path):
        *folders, name = path[: file.start()].split("/")
        folder = next((f for f in reversed(folders) if not _SIZE_FOLDER.fullmatch(f)), "")
        name = _SIZE_START.sub("", _without_size(name.rpartition("=")[2]))
        return f"{folder if _ID_FOLDER.search(folder) else ''}/{name}"
    if _NAMED_BY_PATH.search(path := path.partition("?")[0]):
        return "/".join(
            part for part in path.split("/") if part and not _SIZE_FOLDER.fullmatch(part)
        )
    return photo_identity(url)


def _without_size(name: str) -> str:
    for _ in range(_MOST_ENDINGS):
        name, found = _SIZE_ENDING.subn("", name)
        if not found:
            break
    return name


def is_photo_file(url: str) -> bool:
    return bool(_FILE.search(url.lower()))


def keys_of(sources: list[Source]) -> list[str]:
    """A srcset's sizes have one key, so only its first is read."""
    urls = (source.url for index, source in enumerate(sources) if not (index and source.in_set))
    return list(dict.fromkeys(map(view_key, urls)))


def shorter_key(key: str) -> str:
    """The key without an ending that may be a size's."""
    return _without_size(_DOUBTFUL_ENDING.sub("", key))


def each_once(photos: Iterable[list[Source]]) -> list[list[Source]]:
    """Joins the photos that share a key, in the order in which they first come."""
    keyed = [(sources, keys_of(sources)) for sources in photos if sources]
    known = {key for _, keys in keyed for key in keys}
    views: list[list[Source]] = []
    by_key: dict[str, list[Source]] = {}
    for sources, keys in keyed:
        keys += [key for key in map(shorter_key, keys) if key in known]
        view = next((by_key[key] for key in keys if key in by_key), None)
        if view is None:
            views.append(view := [])
        view += sources
        for key in keys:
            by_key.setdefault(key, view)
    return views
