"""Counts what each change would bring back, from the audit rows of one page at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from imgsum.schemas.drops import Drop, Dropped
from imgsum.schemas.settings import Settings
from imgsum.transforms.common.advice import Change

GAINS = "recoverable/"
"""The prefix of the sums that the manifest keeps: CHANGE/groups, /photos, /pairs and /products."""
SHORT_BY = "short of photos/"
"""The prefix of the counts of groups with too few photos, by the reason that dropped most
photos."""


@dataclass(slots=True)
class Loss:
    """What was dropped of one page. Its audit rows may be spread over several units."""

    group: Dropped | None = None
    usable: int = 0
    """The photos that were dropped only because their group was."""
    failed: Counter[str] = field(default_factory=Counter)
    """The other dropped photos, by reason."""
    regained: Counter[str] = field(default_factory=Counter)
    """For each change, how many of the `failed` photos it would keep."""
    lacks_views: bool = False
    """Whether the page's product was dropped for having no usable photo."""
    regains_a_view: set[str] = field(default_factory=set)
    """The changes that would keep one of that product's photos."""

    def merge(self, other: "Loss") -> None:
        self.group = self.group or other.group
        self.usable += other.usable
        self.failed.update(other.failed)
        self.regained.update(other.regained)
        self.lacks_views |= other.lacks_views
        self.regains_a_view |= other.regains_a_view


@dataclass(slots=True)
class Losses:
    by_page: dict[str, Loss] = field(default_factory=dict)

    def of(self, page_url: str) -> Loss:
        if (loss := self.by_page.get(page_url)) is None:
            loss = self.by_page[page_url] = Loss()
        return loss


def count_gains(
    loss: Loss, changes: Sequence[Change], settings: Settings, sums: Counter[str]
) -> None:
    if loss.lacks_views:
        sums.update(f"{GAINS}{name}/products" for name in loss.regains_a_view)
    group, usable, failed = loss.group, loss.usable, loss.failed.copy()
    min_images = settings.groups.min_images
    # These photos were not fetched only because their group was too small.
    if settings.fetch.enabled:
        usable += failed.pop(Drop.NOT_IN_CRAWL, 0)
    if group and group.reason == Drop.TOO_FEW_IMAGES:
        cause = min(failed, key=lambda reason: (-failed[reason], reason), default="")
        sums[SHORT_BY + (cause if usable + failed.total() >= min_images else "")] += 1
    for change in changes:
        regained = loss.regained[change.name]
        photos = min(regained, change.most_photos or regained)
        if group:
            if not _returns(group, usable, photos, change, min_images):
                continue
            sums[f"{GAINS}{change.name}/groups"] += 1
            photos += usable
        if photos:
            sums[f"{GAINS}{change.name}/photos"] += photos


def _returns(group: Dropped, usable: int, regained: int, change: Change, min_images: int) -> bool:
    if group.reason in change.reasons and change.keeps_group(group, usable):
        return True
    enough = regained > 0 and usable + regained >= min_images
    if group.reason == Drop.FAILING_IMAGE:  # `group.value` is the number of photos that failed.
        return enough and regained >= (group.value or 0)
    return enough and group.reason == Drop.TOO_FEW_IMAGES
