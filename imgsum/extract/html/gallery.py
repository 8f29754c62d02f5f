"""Finds the photos that a product's page shows of that product."""

import re
from collections.abc import Iterator
from functools import lru_cache

from imgsum.extract.html.declared import Declared
from imgsum.extract.html.json_gallery import photos_listed_with
from imgsum.extract.html.outline import Branch, Outline, ancestors
from imgsum.extract.html.photo_urls import (
    MAX_URL_CHARS,
    Base,
    Source,
    best_first,
    is_placeholder,
    sources_of,
)
from imgsum.extract.html.photos import Photos, is_icon
from imgsum.extract.html.product_heading import Heading
from imgsum.extract.html.structured import Scripts
from imgsum.extract.html.views import each_once, is_photo_file, keys_of, view_key
from imgsum.extract.html.zones import Zone

MAX_VIEWS = 24
_MOST_IMAGES = 400
_MAX_NAME_CHARS = 500
_FRAME_DEPTH = 4

_GALLERY = re.compile(
    r"gall?er|zoom|fotorama|(?:product|prod|pdp|item|main|detail|featured|more|additional)"
    r"[\w-]{0,16}(?:image|img|photo|media|pic|slide|thumb|view)|thumbnails|thumbs"
)
_NOT_GALLERY = re.compile(
    r"related|recommend|upsell|cross-?sell|recently|similar|swatch|size-?_?(?:chart|guide)|payment"
    r"|trust|(?<![a-z])(?:badges?|reviews?|share|sharing|social|logo|sticker|ribbon|video)(?![a-z])"
)
_DESCRIPTION = re.compile(r"descri|(?<![a-z])(?:rte|tabs?|desc)(?![a-z])")
_DESCRIBES = re.compile(r"(?<![a-z])(?:has|with|no|enable|product_cat|product_tag)[_-]|:")
# Words of a file's name or an alt text. A word of the product's own name does not count.
_NOT_THE_PRODUCT = re.compile(
    r"(?<![a-z])(?:logo|favicon|icon|badge|swatch|sprite|banner|payment|paypal|visa|mastercard"
    r"|whatsapp|facebook|instagram|pinterest|twitter|loader|loading|spinner|arrow|button|btn"
    r"|siz(?:e|ing)[ _-]?(?:chart|guide|table)|trust|guarantee|free[ _-]?shipping)(?=s?(?![a-z]))"
)
_VIDEO_POSTER = re.compile(r"ytimg\.com|youtube\.com|vimeocdn\.com|/preview_images/")


class Gallery:
    """Finds the main photo first, and then the photos that are shown together with it."""

    def __init__(self, outline: Outline, photos: Photos, base: Base, heading: Heading) -> None:
        self._photos, self._base, self._name = photos, base, heading.name.lower()
        self._images = outline.images[:_MOST_IMAGES]
        self._around_heading = ancestors(heading.node)
        self._known: dict[Branch, list[Source]] = {}

    def views(self, declared: Declared, scripts: Scripts) -> list[list[str]]:
        """Each view's candidate URLs, the main photo first."""
        stated, shared = self._stated(declared.photos), self._stated(declared.shared_photos)
        main = self._showing(stated) or self._showing(shared) or self._likeliest()
        shown = [self._sources(image) for image in self._shown_with(main)] if main else []
        views = each_once([*stated[:1], *shown, *stated[1:]]) or each_once(shared)
        if len(views) == 1:
            listed = photos_listed_with(views[0], scripts)
            views = each_once([*views, *(p for p in listed if self._may_be_product(p[0].url))])
        # A preview is no view of its own, since it may be a crop under another name.
        views = each_once([*views, *shared])[: len(views)]
        urls = (best_first(view, self._base, self._photos.max_urls) for view in views[:MAX_VIEWS])
        return list(filter(None, urls))

    def _stated(self, urls: list[str]) -> list[list[Source]]:
        usable = (url for url in urls if 0 < len(url) <= MAX_URL_CHARS)
        return [[Source(url)] for url in usable if self._may_be_product(url)]

    def _showing(self, stated: list[list[Source]]) -> Branch | None:
        """The image that shows one of the stated photos, in the gallery if it is shown twice."""
        keys = {view_key(photo[0].url) for photo in stated}
        near = self._nearest_first() if keys else []
        return next((i for i in near if not keys.isdisjoint(keys_of(self._sources(i)))), None)

    def _likeliest(self) -> Branch | None:
        """The image that is most like a main photo, where the page does not say which is."""
        best, most = None, 0
        for image in self._nearest_first():
            if image.zone & (Zone.CHROME | Zone.SIDEBAR) or is_icon(image):
                continue
            path = list(self._path(image))
            names = " ".join(map(_names_of, path))
            alt = (image.attributes.get("alt") or "").strip().lower()
            points = (
                2 * bool(_GALLERY.search(names))
                + 2 * (alt == self._name)
                + any(is_photo_file(_link_of(holder)) for holder in path[:_FRAME_DEPTH])
                + (self._meeting(image).depth > 0 and not image.zone & Zone.BANNER)
                - 2 * bool(_DESCRIPTION.search(names))
            )
            if points > most and self._sources(image):
                best, most = image, points
        return best

    def _nearest_first(self) -> list[Branch]:
        return sorted(
            self._images, key=lambda i: (bool(i.zone & Zone.CHROME), -self._meeting(i).depth)
        )

    def _shown_with(self, main: Branch) -> list[Branch]:
        """The images of the gallery that holds the main one: its column, and any strip of
        thumbnails beside that."""
        path = list(self._path(main))
        named = [holder for holder in path[1:] if _GALLERY.search(_names_of(holder))]
        column = (named or path)[-1]
        found = [main]
        for image in self._meeting(main).images[:_MOST_IMAGES]:
            holders = list(self._path(image))
            own = [_names_of(holder) for holder in holders if holder not in path]
            if column in holders:
                belongs = not any(map(_DESCRIPTION.search, own))
            else:
                belongs = holders[-1] is path[-1] or image.tag == "img"
                belongs &= any(map(_GALLERY.search, own[-2:])) and not image.zone & ~main.zone & (
                    Zone.SIDEBAR | Zone.BANNER
                )
                belongs &= not any(map(_DESCRIPTION.search, own))
            if belongs and image is not main:
                found.append(image)
        return found

    def _path(self, image: Branch) -> Iterator[Branch]:
        """The image and its holders, up to the last that does not hold the heading."""
        yield image
        while (parent := image.parent) and parent.parent and not self._holds_heading(parent):
            yield (image := parent)

    def _meeting(self, image: Branch) -> Branch:
        """The smallest element that holds both the image and the heading."""
        *_, last = self._path(image)
        return last.parent or last

    def _holds_heading(self, holder: Branch) -> bool:
        return holder.node.mem_id in self._around_heading

    def _sources(self, image: Branch) -> list[Source]:
        """The image's URLs with those of its zoom. Empty if it is not of this product."""
        if image not in self._known:
            self._known[image] = self._read_sources(image)
        return self._known[image]

    def _read_sources(self, image: Branch) -> list[Source]:
        path = list(self._path(image))
        if image.zone & Zone.SUGGESTIONS or any(_NOT_GALLERY.search(_names_of(h)) for h in path):
            return []
        zooms: list[Source] = []
        for holder in path[1 : 1 + _FRAME_DEPTH]:
            link = _link_of(holder)
            if link and not is_photo_file(link) and self._leads_away(link):
                return []
            if len(holder.images) <= 2:
                zooms += _zooms_of(holder)
        sources = self._photos.sources(image) or zooms[:1]
        if not sources or not self._may_be_product(sources[0].url, image.attributes.get("alt")):
            return []
        return zooms + sources

    def _leads_away(self, link: str) -> bool:
        pages = (self._base.resolve(url).partition("#")[0].partition("?")[0] for url in (link, ""))
        target, own = (page.rstrip("/").rpartition("/")[2] for page in pages)
        return bool(target) and target != own

    def _may_be_product(self, url: str, alt: str | None = None) -> bool:
        texts = f"{view_key(url)} {(alt or '')[:_MAX_NAME_CHARS].lower()}"
        return (
            not is_placeholder(url)
            and not _VIDEO_POSTER.search(url)
            and all(word in self._name for word in _NOT_THE_PRODUCT.findall(texts))
        )


def _names_of(holder: Branch) -> str:
    attributes = holder.attributes or holder.node.attributes
    names = f"{holder.tag} {attributes.get('id') or ''} {attributes.get('class') or ''}"
    return _naming(names[:_MAX_NAME_CHARS])


@lru_cache(maxsize=4096)
def _naming(names: str) -> str:
    """Without the classes that only describe an element, such as "has-video"."""
    return " ".join(name for name in names.lower().split() if not _DESCRIBES.search(name))


def _link_of(holder: Branch) -> str:
    href = holder.node.attrs.get("href") if holder.tag == "a" else None
    return (href or "").strip()[:MAX_URL_CHARS]


def _zooms_of(holder: Branch) -> list[Source]:
    """The larger sizes that an image's link or frame names."""
    link = _link_of(holder)
    named = [Source(link)] if link else []
    named += sources_of(holder.node.attributes).picked
    return [source for source in named if is_photo_file(source.url)]
