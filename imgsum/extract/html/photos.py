"""Which images are photos of goods, and which of a card's images is its product."""

import re
from collections import Counter
from itertools import chain

from imgsum.extract.html.outline import Branch, Outline
from imgsum.extract.html.patterns import PatternSet
from imgsum.extract.html.photo_urls import (
    Base,
    Source,
    best_first,
    is_placeholder,
    photo_identity,
    sources_of,
)
from imgsum.extract.html.zones import Zone
from imgsum.schemas.pages import AltImage

_MAX_ALT_CHARS = 1000
_IMAGES_PER_CARD = 8
_SOURCES_PER_PICTURE = 12
_MOST_TWINS = 4
_SAMPLED_CARDS = 3
_ICON_SIDE = 64
_BANNER_ASPECT = 3
_PIXELS = re.compile(r"\s*(\d{1,5})(?:\.\d*)?(?:px)?\s*")
_NOT_CONTENT = Zone.CHROME | Zone.BANNER | Zone.ORNAMENT
# In a card this is only a hint, since shops sell "logo tees" and "star earrings".
_ORNAMENT_URL = PatternSet(
    {
        "word": r"(^|[^a-z])(logo|icon|badge|swatche?|sprite|rating|star|flag|button|btn|overlay"
        r"|brand|banner)s?[^a-z]|\.gif"
    }
)
_STRONG_DOUBT = 4


class Photos:
    """The photos of one page."""

    def __init__(self, outline: Outline, base: Base, max_urls: int) -> None:
        self._images = outline.images
        self._base = base
        self.max_urls = max_urls
        self._uses_of_src = Counter(image.attributes.get("src") for image in outline.images)
        self._known_sources: dict[Branch, list[Source]] = {}
        self._known_urls: dict[Branch, list[str]] = {}

    def of_cards(self, cards: list[Branch]) -> dict[Branch, Branch | None]:
        """Each card's product photo."""
        shown = {card: _contenders(card) for card in cards}
        self._drop_shared_sources([list(images) for images in shown.values()])
        cards_with = Counter(
            url for images in shown.values() for url in set(map(self._first_url, images))
        )
        return {card: self._least_doubted(images, cards_with) for card, images in shown.items()}

    def urls(self, image: Branch) -> list[str]:
        """Every URL of the photo, with those of its twins: in noscript, or for another screen."""
        if image not in self._known_urls:
            sources = [s for same in (image, *self._twins(image)) for s in self.sources(same)]
            self._known_urls[image] = best_first(sources, self._base, self.max_urls)
        return self._known_urls[image]

    def urls_of_one(self, url: str) -> list[str]:
        """The candidate URLs of a photo that only the page's JSON names."""
        return best_first([Source(url)], self._base, self.max_urls) if url else []

    def with_alt_text(self, products: dict[Branch, Branch | None], limit: int) -> list[AltImage]:
        """Content images that have alt text, each photo once. `products` maps cards to photos."""
        in_cards = {image for card in products for image in card.images}
        of_products = set(products.values())
        found: dict[str, AltImage] = {}
        for image in self._images:
            if len(found) >= limit:
                break
            if image in in_cards and image not in of_products:
                continue
            alt = _alt_of(image)
            # A lazy loader may put the alt text only on its noscript copy.
            if not alt and image in in_cards:
                alt = next(filter(None, map(_alt_of, self._twins(image))), "")
            if alt and (image in in_cards or self._is_content(image)):
                identity = photo_identity(self._first_url(image))
                if identity and identity not in found and (urls := self.urls(image)):
                    found[identity] = AltImage(urls, alt)
        return list(found.values())

    def _drop_shared_sources(self, cards: list[list[Branch]]) -> None:
        """A theme may put one broken or default URL among the sizes of every card's photo."""
        if len(cards) < _SAMPLED_CARDS:
            return
        sample = [images[0] for images in cards[:: len(cards) // _SAMPLED_CARDS]]
        shared = set.intersection(*({s.url for s in self.sources(image)} for image in sample))
        if not shared:
            return
        identities = set(map(photo_identity, shared))
        for image in chain.from_iterable(cards):
            if own := [s for s in self.sources(image) if photo_identity(s.url) not in identities]:
                self._known_sources[image] = own

    def _twins(self, image: Branch) -> list[Branch]:
        """The neighbours that show the same photo."""
        others = [other for other in _neighbours(image) if self.sources(other)]
        if not others:
            return []
        identity = photo_identity(self._first_url(image))
        urls = {source.url for source in self.sources(image)}
        return [
            other
            for other in others
            if photo_identity(self._first_url(other)) == identity
            or self.sources(other)[-1].url in urls
        ]

    def _least_doubted(self, images: dict[Branch, int], cards_with: Counter[str]) -> Branch | None:
        doubts = {}
        for image, doubt in images.items():
            if url := self._first_url(image):
                doubt += min(2 * (cards_with[url] - 1), _STRONG_DOUBT)  # A badge is on many cards.
                doubt += 2 * (len(images) > 1 and _names_ornament(url))
            doubts[image] = doubt
        # If the photo is not loaded yet, a swatch or a badge must not be taken in its place.
        too_doubtful = max(min(doubts.values()) + 1, _STRONG_DOUBT)
        usable = (i for i, doubt in doubts.items() if doubt < too_doubtful and self.sources(i))
        return min(usable, key=doubts.__getitem__, default=None)

    def _is_content(self, image: Branch) -> bool:
        if image.zone & _NOT_CONTENT or image.attributes.get("width") in ("0", "1"):
            return False
        if is_icon(image):
            return False
        return not _names_ornament(self._first_url(image))

    def _first_url(self, image: Branch) -> str:
        sources = self.sources(image)
        return sources[0].url if sources else ""

    def sources(self, image: Branch) -> list[Source]:
        """The URLs that the element names, without its placeholder."""
        if image not in self._known_sources:
            picked, plain, loose = sources_of(image.attributes)
            picked += _picture_sources(image)
            if plain and self._stands_in(image, plain[0], picked or loose):
                plain = []
            sources = picked + plain
            if loose:
                identity = photo_identity((sources or loose)[0].url)
                sources += [source for source in loose if photo_identity(source.url) == identity]
            self._known_sources[image] = sources
        return self._known_sources[image]

    def _stands_in(self, image: Branch, plain: Source, picked: list[Source]) -> bool:
        """Whether `plain` is a placeholder: named like one, or used for several different
        photos."""
        if picked and "_1x1." in plain.url and "_1x1." not in picked[0].url:
            return True  # Shopify's photo at one pixel.
        if picked and (uses := self._uses_of_src[plain.url]) > 1:
            # The same photo may come again: in noscript, or in a second grid.
            beside = sum(other.attributes.get("src") == plain.url for other in _neighbours(image))
            name = _file_name(plain.url)
            if uses > 1 + beside and name not in (_file_name(source.url) for source in picked):
                return True
        return is_placeholder(plain.url)


def _contenders(card: Branch) -> dict[Branch, int]:
    """The images that may be the card's product photo, each with a penalty from its markup."""
    doubts = {}
    for image in card.images[: 4 * _IMAGES_PER_CARD]:
        zone, holder = 0, image
        while holder is not card and holder.parent is not None:
            zone |= holder.own_zone
            holder = holder.parent
        sides = _sides(image)
        doubts[image] = (
            _STRONG_DOUBT * bool(sides and max(sides) <= _ICON_SIDE)
            + _STRONG_DOUBT * bool(zone & Zone.ORNAMENT)
            + 2 * (image.tag not in ("img", "amp-img"))
            + bool(zone & Zone.SECOND_VIEW)
        )
    worst = min(doubts.values()) + _STRONG_DOUBT
    return dict([pair for pair in doubts.items() if pair[1] <= worst][:_IMAGES_PER_CARD])


def is_icon(image: Branch) -> bool:
    """Whether the size that the element states is that of an icon or of a strip."""
    sides = _sides(image)
    return bool(sides) and not _ICON_SIDE < max(sides) <= _BANNER_ASPECT * min(sides)


def _alt_of(image: Branch) -> str:
    alt = (image.attributes.get("alt") or "")[:_MAX_ALT_CHARS]
    return alt if alt.strip() else ""


def _file_name(url: str) -> str:
    return photo_identity(url).rpartition("/")[2]


def _names_ornament(url: str) -> bool:
    path = url.partition("//")[2].partition("/")[2] or url
    return bool(_ORNAMENT_URL.found_in(path.encode()))


def _sides(image: Branch) -> list[int]:
    """The width and height that the element states. Lazy loaders state 1, which is ignored."""
    sides = []
    for name in ("width", "height"):
        if (stated := image.attributes.get(name)) and (match := _PIXELS.fullmatch(stated)):
            sides.append(int(match[1]))
    return [side for side in sides if side > 1]


def _picture_sources(image: Branch) -> list[Source]:
    picture = image.parent
    if picture is None or picture.tag != "picture":
        return []
    sources = []
    for _, node in zip(range(_SOURCES_PER_PICTURE), picture.node.iter(), strict=False):
        if node.tag == "source":
            attributes = node.attributes
            jpeg = (attributes.get("type") or "image/jpeg") in ("image/jpeg", "image/jpg")
            sources += [s._replace(likely_jpeg=jpeg) for s in sources_of(attributes).picked]
    return sources


def _neighbours(image: Branch) -> list[Branch]:
    """The other images of the smallest element that holds any, if they are few."""
    holder = image
    while len(holder.images) == 1 and holder.parent is not None:
        holder = holder.parent
    others = holder.images if len(holder.images) <= _MOST_TWINS else []
    return [other for other in others if other is not image]
