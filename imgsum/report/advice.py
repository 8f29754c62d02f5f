"""Ranks the changes of settings by how many more rows a finished build would keep with them."""

from typing import NamedTuple

from imgsum import recipe
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.manifest import Manifest
from imgsum.transforms.common.advice import Change

_PAGE_REASONS = {Drop.NOT_SHOPPING, Drop.NOT_ENGLISH, Drop.OTHER_LANGUAGE, Drop.NOT_MULTI_PRODUCT}
_STRAY_IMAGES = 0.01  # Even a crawl made only of pages holds a few images.


class Advice(NamedTuple):
    """A change and its gains. These are upper bounds, since later checks may drop the rows."""

    change: Change
    groups: int
    photos: int
    """Photos gained in groups, including the photos of the groups that are gained."""
    pairs: int
    products: int

    @property
    def gains(self) -> list[tuple[int, str]]:
        counts = (
            (self.groups, "group"),
            (self.photos, "photo"),
            (self.pairs, "pair"),
            (self.products, "product"),
        )
        return [(count, noun + "s" * (count > 1)) for count, noun in counts if count]

    @property
    def sentence(self) -> str:
        *first, last = (f"{count:,} more {noun}" for count, noun in self.gains)
        gains = f"{', '.join(first)} and {last}" if first else last
        return f"To keep up to {gains}, {self.change.instruction}."


def advice_on(manifest: Manifest) -> list[Advice]:
    """The advice for a build, ranked by groups gained. An export drops rows on request, and has
    none."""
    if manifest.command != "build" or manifest.is_export:
        return []
    groups = manifest.counts[Kind.GROUP]

    def expected(advice: Advice) -> tuple[float, int]:
        # A regained page must still pass the photo checks, so it counts at the build's pass rate.
        is_early = _PAGE_REASONS.issuperset(advice.change.reasons)
        share = (groups.kept + 1) / (groups.found + 1) if is_early else 1
        return share * advice.groups, advice.photos + advice.pairs + advice.products

    def counted(change: Change) -> Advice:
        keys = (f"{change.name}/{what}" for what in ("groups", "photos", "pairs", "products"))
        return Advice(change, *(manifest.recoverable.get(key, 0) for key in keys))

    every = map(counted, recipe.changes_to(recipe.Settings.model_validate(manifest.settings)))
    ranked = sorted((advice for advice in every if advice.gains), key=expected, reverse=True)
    fetch = [advice for advice in ranked if advice.change.name == "fetch"]
    return fetch if fetch and _lacks_photos(manifest) else ranked


def _lacks_photos(manifest: Manifest) -> bool:
    """Whether the crawl has almost none of the wanted photos, so that only fetching can help."""
    missing = sum(tally.dropped.get(Drop.NOT_IN_CRAWL, 0) for tally in manifest.counts.values())
    return manifest.images_in_crawl < _STRAY_IMAGES * missing
