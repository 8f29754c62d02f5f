"""Finds the photos that a product's page shows of that product: first the main photo, and then
those that are shown together with it."""

import re
from functools import cache, cached_property, lru_cache
from itertools import repeat

from imgsum.extract.html.declared import Declared
from imgsum.extract.html.json_gallery import photos_listed_with
from imgsum.extract.html.outline import Branch, Outline
from imgsum.extract.html.own_photos import OwnPhotos, link_of, names_of
from imgsum.extract.html.photo_urls import MAX_URL_CHARS, Source
from imgsum.extract.html.photos import is_icon
from imgsum.extract.html.product_heading import words_of
from imgsum.extract.html.structured import Scripts
from imgsum.extract.html.views import each_once, is_photo_file, keys_of, shorter_key, view_key
from imgsum.extract.html.zones import Zone

MAX_VIEWS = 24
_MOST_IMAGES = 400
_MOST_TRIED = 60
_FRAME_DEPTH = 3
_MOST_IN_PLAIN_COLUMN = 12
_SURE_POINTS = 3
_MAX_TEXT_CHARS = 300
_ELSEWHERE = Zone.SIDEBAR | Zone.BANNER | Zone.FEATURED

_GALLERY = re.compile(
    r"gall?er|zoom|fotorama|more-?views|thumbnails|thumbs|image-additional"
    r"|(?:product|prod|pdp|item|main|detail|featured|more|additional)"
    r"[\w-]{0,16}(?:image|img|photo|media|pic|slide|carousel|thumb)"
)
_NOT_GALLERY = re.compile(
    r"related|recommend|upsell|cross-?sell|recently|similar|swatch|size[_-]?(?:chart|guide)|payment"
    r"|trust|(?<![a-z])(?:badges?|reviews?|share|sharing|social|logo|sticker|ribbon|video)(?![a-z])"
)
_OF_SITE = re.compile(r"(?<![a-z])og|graph|share|default|social|seo|meta|cover|home|hero|preview")
_DESCRIPTION = re.compile(r"descri|(?<![a-z])(?:rte|desc)(?![a-z])")


class Gallery:
    def __init__(self, outline: Outline, own: OwnPhotos, declared: Declared, name: str) -> None:
        self._images, self._own, self._name = outline.images[:_MOST_IMAGES], own, words_of(name)
        names = cache(names_of)
        self._is_named = cache(lambda pattern, holder: _matches(pattern, names(holder)))
        self._stated, self._previews = (
            self._usable(declared.photos),
            self._usable(declared.previews),
        )
        self._trusts_preview = declared.previews_product
        stated_main = self._showing(self._stated) or self._showing(self._previews)
        self.shows_stated_photo = stated_main is not None
        self._main = stated_main or self._likeliest()

    @property
    def is_named(self) -> bool:
        """Whether the main photo lies in an element that is named like a gallery."""
        return self._main is not None and self._has_name(self._own.path(self._main), _GALLERY)

    def views(self, scripts: Scripts) -> list[list[Source]]:
        """Each view's sources, the main photo first."""
        shown = list(map(self._own.sources, self._shown_with(self._main))) if self._main else []
        stated = self._stated or (self._previews if self._trusts_preview else [])
        stated = [photo for photo in stated if view_key(photo[0].url) not in self._own.refused]
        if self.shows_stated_photo:
            views = each_once([*stated[:1], *shown, *stated[1:]] if self._stated else shown)
        elif not shown:
            views = each_once(stated or self._lone_preview())
        elif len(stated) > len(each_once(shown)):
            views = each_once(stated)
        else:  # The page states its photos under other names than it shows them.
            views = each_once([shown[0] + (stated[0] if stated else []), *shown[1:]])
        if len(views) == 1:
            views = each_once([*views, *photos_listed_with(views[0], scripts, self._own)])
        # A preview only adds URLs to a view, since it may be a crop under another name.
        return each_once([*views, *self._previews])[: min(len(views), MAX_VIEWS)]

    def _lone_preview(self) -> list[list[Source]]:
        """The preview of a page whose scripts draw the gallery, unless it is the whole site's."""
        sources = (image.attributes.get("src") or "" for image in self._nearest_first[:1])
        if any("placeholder" in source for source in sources):
            return []
        return [p for p in self._previews[:1] if not _OF_SITE.search(view_key(p[0].url))]

    def _usable(self, urls: list[str]) -> list[list[Source]]:
        usable = (url for url in urls[:_MOST_TRIED] if 0 < len(url) <= MAX_URL_CHARS)
        return [[Source(url)] for url in usable if self._own.may_be_product(url)]

    @cached_property
    def _nearest_first(self) -> list[Branch]:
        def distance(image: Branch) -> tuple[bool, int]:
            return self._is_in_chrome(image), -self._own.meeting(image).depth

        return sorted(self._images, key=distance)

    def _showing(self, stated: list[list[Source]]) -> Branch | None:
        """The image nearest to the heading that shows one of the stated photos."""
        wanted = {view_key(photo[0].url) for photo in stated}
        for image in self._nearest_first if wanted else ():
            keys = keys_of(self._own.sources(image))
            if not wanted.isdisjoint([*keys, *map(shorter_key, keys)]):
                frame = self._own.path(image)[:_FRAME_DEPTH]
                if not self._has_name([h for h in frame if len(h.images) == 1], _NOT_GALLERY):
                    return image
        return None

    def _likeliest(self) -> Branch | None:
        """The image that is most like a main photo, where the page shows none that it states."""
        is_stated = self._stated or (self._previews and self._trusts_preview)
        least = _SURE_POINTS if is_stated else 1
        scored = ((image, self._points(image)) for image in self._nearest_first[:_MOST_TRIED])
        points = {image: n for image, n in scored if n >= least and self._is_photo(image)}
        # A thumbnail has a point more for its link, but the main photo comes before it.
        most = max(points.values(), default=0)
        return next((image for image in points if points[image] >= most - 1), None)

    def _points(self, image: Branch) -> int:
        path = self._own.path(image)
        if self._is_in_chrome(image) or is_icon(image) or self._has_name(path, _NOT_GALLERY):
            return 0
        texts = (image.attributes.get(name) or "" for name in ("alt", "src"))
        is_beside_heading = self._own.meeting(image).depth > 0 or len(self._images) <= _FRAME_DEPTH
        return (
            2 * self._has_name(path, _GALLERY)
            + 2 * any(self._name in words_of(text[:_MAX_TEXT_CHARS]) for text in texts)
            + any(is_photo_file(link_of(holder)) for holder in path[:_FRAME_DEPTH])
            + is_beside_heading
            - bool(image.zone & (Zone.BANNER | Zone.SIDEBAR | Zone.ORNAMENT) or image.tag != "img")
            - 2 * self._has_name(path, _DESCRIPTION)
        )

    def _shown_with(self, main: Branch) -> list[Branch]:
        """The main image, the others of its gallery, and a strip of thumbnails beside that."""
        path = self._own.path(main)
        column, around_main = self._column(path), set(path)
        found = [main]
        for image in self._own.meeting(main).images[:_MOST_IMAGES]:
            holders = self._own.path(image)
            apart = [holder for holder in holders if holder not in around_main]
            other_zones = image.zone & ~main.zone
            if column in holders:
                is_with = self._has_name(holders, _GALLERY) or not is_icon(image)
            else:
                is_with = self._has_name(apart[-2:], _GALLERY) and not other_zones & _ELSEWHERE
            if (
                is_with
                and apart
                and not other_zones & Zone.ORNAMENT
                and not any(self._has_name(apart, names) for names in (_NOT_GALLERY, _DESCRIPTION))
                and self._is_photo(image)
            ):
                found.append(image)
        return found

    def _column(self, path: list[Branch]) -> Branch:
        """The main image's largest holder that is named like a gallery, or else has few images."""
        named = [holder for holder in path[1:] if self._has_name([holder], _GALLERY)]
        if named and len(named[-1].images) > 1:
            return named[-1]
        several = [holder for holder in path if len(holder.images) > 1] or path
        small = [holder for holder in several if len(holder.images) <= _MOST_IN_PLAIN_COLUMN]
        return small[-1] if small else several[0]

    def _is_in_chrome(self, image: Branch) -> bool:
        """Whether it is in a menu or a pop-up. A gallery has its own "modal" and "nav" inside."""
        holders = self._own.path(image) if image.zone & Zone.CHROME else []
        outside = [holder for holder in holders if not holder.zone & Zone.CHROME]
        return bool(holders) and not self._has_name(outside, _GALLERY)

    def _is_photo(self, image: Branch) -> bool:
        """A GIF that the page does not state is a control or an animation."""
        return any(".gif" not in source.url.lower() for source in self._own.sources(image))

    def _has_name(self, holders: list[Branch], pattern: re.Pattern[str]) -> bool:
        return any(map(self._is_named, repeat(pattern), holders))


@lru_cache(maxsize=8192)
def _matches(pattern: re.Pattern[str], names: str) -> bool:
    return bool(pattern.search(names))
