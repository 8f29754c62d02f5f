"""Which part of a page an element is, by the names that sites give their parts."""

import re
from functools import lru_cache

from imgsum.extract.html.patterns import PatternSet


class Zone:
    """Bits, since an element can lie in several zones. Plain integers are faster than a Flag."""

    CHROME = 1
    SUGGESTIONS = 2
    CAROUSEL = 4
    SIDEBAR = 8
    BANNER = 16
    ORNAMENT = 32
    SECOND_VIEW = 64
    OUTSIDE_MAIN = 128
    FEATURED = 256


# Whole words of a name. A word with a star may also be part of one, as in "mainmenuarea".
_WORDS = {
    Zone.CHROME: "header footer nav navbar navigation *menu meganav topnav subnav mainnav masthead"
    " dropdown flyout drawer offcanvas modal popup dialog *minicart predictive autocomplete",
    Zone.SUGGESTIONS: "*related *recommend recs *upsell *crosssell sells recently similar"
    " complementary suggested suggestions ymal",
    Zone.FEATURED: "*bestseller sellers trending popular",
    Zone.CAROUSEL: "*carousel *slider slick swiper owl flickity splide glide embla",
    Zone.SIDEBAR: "aside *sidebar sidebox",
    Zone.BANNER: "*banner hero slideshow promo advert",
    Zone.ORNAMENT: "*swatch badge badges logo logos icon icons sprite rating ratings stars flag"
    " ribbon sticker roundel avatar payment spinner",
    Zone.SECOND_VIEW: "hover secondary second alternate alt back rollover",
}
_ZONE_OF = {word.lstrip("*"): zone for zone, words in _WORDS.items() for word in words.split()}
_ANY_WORD = PatternSet({"word": "|".join(_ZONE_OF)})
_PART = re.compile("|".join(re.findall(r"\*(\w+)", " ".join(_WORDS.values()))))
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# "has-sidebar" and Tailwind's "hover:underline" describe an element but do not name it.
_DESCRIBES = frozenset(
    {"has", "with", "without", "no", "not", "show", "hide", "enable", "disable", "disabled"}
    | {"enabled", "false", "layout", "layered"}
)
# WordPress gives each card a class for each of its product's categories and tags.
_NAMES_GOODS = re.compile(r"(?:product_cat|product_tag|product_brand|category|tag)-|pa_")
# A "product-slideshow" is no banner.
_OF_GALLERY = frozenset({"product", "pdp", "gallery"})
_MAX_NAME_CHARS = 100


def zone_of(names: str) -> int:
    """The zones named by `names`: an element's tag, id, role or classes, separated by spaces."""
    zone = 0
    if not _ANY_WORD.found_in(names.encode()):
        return zone
    for name in names.split():
        zone |= _zone_of_name(name[:_MAX_NAME_CHARS])
    return zone


@lru_cache(maxsize=65_536)
def _zone_of_name(name: str) -> int:
    if ":" in name or "[" in name or _NAMES_GOODS.match(name):
        return 0
    block, _, modifier = name.partition("--")
    if modifier:  # "grid--sidebar" has a sidebar, but "grid--carousel" is a carousel.
        return _zone_of_name(block) | _zone_of_name(modifier) & ~(Zone.CHROME | Zone.SIDEBAR)
    words = " ".join(_WORD.findall(name)).lower()
    zone = 0
    if _DESCRIBES.isdisjoint(whole := words.split()):
        for word in whole + _PART.findall(words):
            zone |= _ZONE_OF.get(word, 0)
    return zone if _OF_GALLERY.isdisjoint(whole) else zone & ~Zone.BANNER
