"""Which of a page's images may show its one product, judged one at a time."""

import re
from functools import lru_cache

from imgsum.extract.html.outline import Branch, ancestors
from imgsum.extract.html.photo_urls import MAX_URL_CHARS, Base, Source, is_placeholder, sources_of
from imgsum.extract.html.photos import Photos
from imgsum.extract.html.product_heading import Heading
from imgsum.extract.html.views import is_photo_file, view_key
from imgsum.extract.html.zones import Zone

_MAX_NAME_CHARS = 500
_FRAME_DEPTH = 5

# Words of a file's name or an alt text. A word of the product's own name does not count.
_NOT_THE_PRODUCT = re.compile(
    r"(?<![a-z])(?:logo|favicon|icon?|badge|swatch|sprite|banner|payment|paypal|visa|mastercard"
    r"|whatsapp|facebook|instagram|pinterest|twitter|loader|loading|spinner|arrow|button|btn|selo"
    r"|siz(?:e|ing)[ _-]?(?:chart|guide|table)|measurement|trust|guarantee|free[ _-]?shipping"
    r"|(?:gu[ií]a|tab[e]?la|guide)[ _-]des?[ _-](?:talla|medida|taille|tamanho)"
    r"|gr(?:ö|oe|o)(?:ß|ss)entabelle)(?=e?s?(?![a-z]))"
)
_MOST_LABEL_WORDS = 5
_VIDEO_POSTER = re.compile(r"ytimg\.com|youtube\.com|vimeocdn\.com|/preview_images/")
# A class such as "has-video" describes an element and does not name it.
_DESCRIBES = re.compile(r"(?<![a-z])(?:has|with|no|enable|product_cat|product_tag)[_-]|:")
_OPENS_PHOTO = re.compile(r"lightbox|fancybox|popup[_-]?im|photoswipe|(?:cloud-|magic|/)zoom")
_PAGE_ENDING = re.compile(r"(?:/index)?\.html?$|/$")


class OwnPhotos:
    def __init__(self, photos: Photos, base: Base, heading: Heading) -> None:
        self._photos, self._base, self._name = photos, base, heading.name.lower()
        self._around_heading = ancestors(heading.node)
        self._paths: dict[Branch, list[Branch]] = {}
        self._sources: dict[Branch, list[Source]] = {}
        self.refused: set[str] = set()
        """The keys of the photos that an alt text showed to be something else."""

    def path(self, image: Branch) -> list[Branch]:
        """The image and its holders, up to the last that does not hold the heading."""
        if image not in self._paths:
            path = self._paths[image] = [image]
            while (holder := path[-1].parent) and holder.parent:
                if holder.node.mem_id in self._around_heading:
                    break
                path.append(holder)
        return self._paths[image]

    def meeting(self, image: Branch) -> Branch:
        """The smallest element that holds both the image and the heading."""
        last = self.path(image)[-1]
        return last.parent or last

    def sources(self, image: Branch) -> list[Source]:
        """The image's URLs with those of its zoom. Empty if it cannot be of this product."""
        if image not in self._sources:
            self._sources[image] = [] if image.zone & Zone.SUGGESTIONS else self._read(image)
        return self._sources[image]

    def may_be_product(self, url: str, alt: str = "") -> bool:
        # A long alt text describes the photo, and may well speak of a logo or a button.
        label = alt[:_MAX_NAME_CHARS].lower().replace(self._name, " ")
        words = f"{view_key(url)} {label if len(label.split()) <= _MOST_LABEL_WORDS else ''}"
        if not all(word in self._name for word in _NOT_THE_PRODUCT.findall(words)):
            self.refused.add(view_key(url))
            return False
        return not is_placeholder(url) and not _VIDEO_POSTER.search(url)

    def _read(self, image: Branch) -> list[Source]:
        zooms: list[Source] = []
        for holder in self.path(image)[: 1 + _FRAME_DEPTH]:
            link = link_of(holder)
            if link and not is_photo_file(link) and self._leads_away(holder, link):
                return []
            if _is_frame(holder):
                zooms += _zooms_of(holder)
        sources = self._photos.sources(image) or zooms[:1]
        alt = image.attributes.get("alt") or ""
        if not sources or not self.may_be_product(sources[0].url, alt):
            return []
        return zooms + sources

    def _leads_away(self, holder: Branch, link: str) -> bool:
        """Whether the link opens another page, as that of another product does."""
        target, own = self._base.resolve(link), self._base.resolve("")
        if not target or link.startswith("#"):
            return False
        if _OPENS_PHOTO.search(f"{link.lower()} {names_of(holder)}"):
            return False
        with_query = "?" in own and "?" in target
        return _page(target, with_query) != _page(own, with_query)


def _is_frame(holder: Branch) -> bool:
    """Whether the element holds one photo, which may have a twin in noscript."""
    own = [i for i in holder.images[:3] if not (i.parent and i.parent.tag == "noscript")]
    return len(own) <= 1


def _zooms_of(frame: Branch) -> list[Source]:
    """The larger sizes that a photo's link or frame names."""
    named = [Source(link_of(frame))]
    if frame.tag != "img":
        named += sources_of(frame.node.attributes).picked[:1]
    return [zoom for zoom in named if is_photo_file(zoom.url) and not is_placeholder(zoom.url)]


def _page(url: str, with_query: bool) -> tuple[str, str]:
    """Only the path's last part, since a product has an address under each of its categories."""
    path, _, query = url.partition("#")[0].partition("?")
    return _PAGE_ENDING.sub("", path).rpartition("/")[2], query if with_query else ""


def link_of(holder: Branch) -> str:
    href = holder.node.attrs.get("href") if holder.tag == "a" else None
    return (href or "").strip()[:MAX_URL_CHARS]


def names_of(holder: Branch) -> str:
    """An element's tag, id and classes in lower case."""
    attributes = holder.attributes or holder.node.attributes
    names = (attributes.get(key) or "" for key in ("id", "class", "data-hook"))
    return _naming(" ".join([holder.tag, *names])[:_MAX_NAME_CHARS])


@lru_cache(maxsize=4096)
def _naming(names: str) -> str:
    return " ".join(name for name in names.lower().split() if not _DESCRIBES.search(name))
