"""Which of a feed's columns holds each field."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from imgsum.schemas.errors import UsageError, harmless
from imgsum.schemas.settings.feed import FeedField, FeedSettings

# The usual names of each field as `plain` writes them, the best first. Model-written.
_USUAL: dict[FeedField, str] = {
    "name": "title name producttitle productname itemtitle itemname productdisplayname product",
    "photos": "imagelink mainimage mainimageurl featuredimage featuredimagesrc baseimage imageurl"
    " imagesrc image imagepath imagefile imagefilename imagename productimage productimageurl"
    " images imagessrc imagesurl imageurls imagelinks imagepaths productimages productimageurls"
    " photo photourl photopath photos photourls picture pictureurl pictures img imgurl imgpath"
    " additionalimagelink additionalimagelinks additionalimage additionalimages variantimage"
    " variantimageurl",
    "category": "producttype category categorypath categoryname categories categoriesname"
    " productcategory productcategories type googleproductcategory collection department",
    "link": "link url productlink producturl productpageurl pageurl permalink",
    "brand": "brand brandname brands vendor manufacturer",
    "description": "description productdescription bodyhtml descriptionhtml shortdescription"
    " summary",
    "price": "price regularprice variantprice variantsprice pricevalue priceamount saleprice",
    "currency": "currency currencycode pricecurrency pricecurrencycode",
    "language": "language contentlanguage languagecode lang locale",
    "id": "id productid itemid sku",
    "parent_id": "itemgroupid handle urlhandle parentid parentsku",
}
# These name the photo only if nothing else does: beside a photo, they are a manual or the like.
_FILES = "file", "filename", "filepath", "path"
_REQUIRED: tuple[FeedField, ...] = "name", "photos"
_MOST_LISTED = 40


@lru_cache(maxsize=4096)
def plain(column: str) -> str:
    """A column's name without its case and separators, Google's "g:", or a unit in brackets."""
    name = re.sub(r"^g:|(?<=\S)\s*[(\[](?!html).*[)\]]$", "", column.strip().casefold())
    return re.sub(r"[\W_]", "", name) or name


class Columns:
    def __init__(self, settings: FeedSettings) -> None:
        self._mapped = {
            field: [names] if isinstance(names, str) else names
            for field, names in settings.columns.items()
        }
        self._ranks: dict[str, list[tuple[FeedField, int]]] = {}
        for field, usual in _USUAL.items():
            for rank, name in enumerate(self._mapped.get(field, usual.split())):
                self._ranks.setdefault(plain(name), []).append((field, rank))
        self.of = lru_cache(maxsize=256)(self._of)
        """For the columns of a row: those that hold each field, the best first."""

    def _of(self, columns: tuple[str, ...]) -> Mapping[FeedField, list[str]]:
        found: dict[FeedField, list[str]] = {}
        ranked = [(*place, column) for column in columns for place in self._places(column)]
        for field, _, column in sorted(ranked, key=lambda entry: entry[1]):
            found.setdefault(field, []).append(column)
        if "photos" not in found | self._mapped and (
            named := [column for column in columns if plain(column) in _FILES]
        ):
            found["photos"] = named
        return found

    def _places(self, column: str) -> list[tuple[FeedField, int]]:
        """The fields that a column holds, with its rank in each. "Image 1" counts as "Image", and
        "Image 2" comes after any column that may hold the main photo."""
        name = plain(column)
        if places := self._ranks.get(name):
            return places
        later = len(self._ranks) if re.search(r"[2-9]|1\d", name) else 0
        unnumbered = self._ranks.get(re.sub(r"\d+", "", name), [])
        return [(field, rank + later) for field, rank in unnumbered if field == "photos"]

    def check(self, feed: str, columns: Sequence[str]) -> None:
        """Raises if a column that the settings name, or one that every feed needs, is missing."""
        present = set(map(plain, columns))
        for field, names in self._mapped.items():
            if lost := next((name for name in names if plain(name) not in present), None):
                raise UsageError(
                    f"{feed} has no column {lost!r}, which feed.columns.{field} names. "
                    f"It has: {listed(columns)}"
                )
        for field in _REQUIRED:
            if field not in self.of(tuple(columns)):
                raise UsageError(f"{feed} {lacking(field, columns)}")


def lacking(field: FeedField, columns: Iterable[str]) -> str:
    return (
        f'has no column for the {field}: set feed.columns.{field} = "COLUMN" in a --config file. '
        f"It has: {listed(columns)}"
    )


def listed(columns: Iterable[str]) -> str:
    names = [harmless(name.strip()[:40]) for name in columns if name.strip()]
    return ", ".join(names[:_MOST_LISTED]) + ", …" * (len(names) > _MOST_LISTED)
