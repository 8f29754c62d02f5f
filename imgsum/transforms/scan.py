"""Reads the archives. What is done with each record is in tasks/scan.py, which needs no Beam."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from imgsum.engine.lanes import MapInLanes
from imgsum.engine.progress import Gauge
from imgsum.engine.transform import CORES, Rows
from imgsum.schemas.crawl import Part
from imgsum.schemas.drops import Drop
from imgsum.schemas.languages import ALL
from imgsum.schemas.settings import Settings
from imgsum.sources.ranges import lane_count
from imgsum.storage import files
from imgsum.storage.units import MARKER, Unit
from imgsum.tasks.scan import SCAN_SETTINGS, SCAN_VERSION, part_id, scan_folder, scan_part
from imgsum.transforms.common.advice import DEFAULTS, Change, Scores, Threshold
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.step import Step

MIN_CARDS = Threshold("pages.min_cards")
MIN_CATEGORY = Threshold("google.min_category")


class ScanParts(Step):
    """Finds the shop pages, their language, products and alt texts, and where each image is.

    Gives a `Unit` for each part of an archive. One that is already scanned is not read again.
    """

    version = SCAN_VERSION
    reads = SCAN_SETTINGS
    reasons = {
        Drop.FILE_DAMAGED: "part of an archive could not be read",
        Drop.RECORD_UNREADABLE: "the record's headers or body could not be decoded",
        Drop.RECORD_TOO_LARGE: "the record's body is larger than the limit",
        Drop.TOO_EXPENSIVE: "reading it took too much memory or time, or crashed",
        Drop.RULE_FAILED: "one of imgsum's rules raised an error on it",
        Drop.OTHER_DOMAIN: "the page is outside the listed domains",
        Drop.PAGE_TOO_COMPLEX: "the markup is too large or too deeply nested",
        Drop.PAGE_UNREADABLE: "the markup could not be processed",
        Drop.OPTED_OUT: "its owner opted out of this use",
        Drop.NOT_SHOPPING: "the page offers no goods",
        Drop.NOT_ENGLISH: "the page's text is not English",
        Drop.OTHER_LANGUAGE: "the page is in none of the chosen languages",
        Drop.NOT_MULTI_PRODUCT: "the page is not a listing of several products",
    }
    thresholds = {
        Drop.RECORD_TOO_LARGE: Threshold("input.max_body_bytes"),
        Drop.NOT_SHOPPING: Threshold("pages.min_shopping", True, "shopping"),
        Drop.NOT_ENGLISH: Threshold("pages.min_english", True, "english"),
        Drop.NOT_MULTI_PRODUCT: Threshold("pages.min_listing", True, "listing"),
    }

    def __init__(self, root: str, settings: Settings) -> None:
        super().__init__(settings)
        self.root = root

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [cls(build.root, build.settings)]

    def expand(self, parts: Rows[Part]) -> Rows[Unit]:
        scan = partial(scan_part, root=self.root, settings=self.settings)
        # Common Crawl limits the rate of the requests for pages that its index chose.
        lanes = lane_count(self.settings.input) if self.settings.input.index else None
        return parts | MapInLanes(scan, lambda p: part_id(p) if p.table else None, lanes, CORES)

    def run(self, flow: Flow) -> None:
        flow.rows = flow.plan.keep(flow.parts("inputs", flow.build.archive_parts) | self)
        flow.expect("archive parts", len(flow.build.archive_parts), flow.rows)

    def key(self, build: Build) -> object:
        return [part_id(part) for part in build.archive_parts]

    def gauge(self, build: Build) -> Gauge:
        folder = files.join(self.root, scan_folder(self.settings))
        scanned = set(map(files.name_of, files.listing(folder, suffix=MARKER)))
        new = sum(part_id(part) + MARKER not in scanned for part in build.archive_parts)
        return Gauge("parts", new, lambda: len(files.listing(folder, suffix=MARKER)))

    @classmethod
    def advice(cls, settings: Settings) -> Iterator[Change]:
        """Suggests no threshold below its default, since few pages gained there are listings."""
        if ALL not in settings.languages:
            yield Change(
                "languages",
                "Take pages in every language",
                "Each row's language is in its language column.",
                (Drop.NOT_ENGLISH, Drop.OTHER_LANGUAGE),
                flag="--languages all",
                keeps_page=_reaching(
                    {"cards": settings.groups.min_images, "listing": settings.pages.min_listing}
                ),
            )
        limits = {
            "shopping": ("Take pages with fewer signs of a shop", Drop.NOT_SHOPPING),
            "english": ("Take pages with less English", Drop.NOT_ENGLISH),
            "cards": ("Take listings with fewer products", Drop.NOT_MULTI_PRODUCT),
            "listing": ("Take pages with fewer signs of a listing", Drop.NOT_MULTI_PRODUCT),
        }
        now = {score: getattr(settings.pages, f"min_{score}") for score in limits}
        for score, (title, reason) in limits.items():
            if (default := getattr(DEFAULTS.pages, f"min_{score}")) < now[score]:
                then = now | {score: default}
                then["cards"] = max(then["cards"], settings.groups.min_images)
                yield Change(
                    f"pages.min_{score}",
                    title,
                    f"min_{score} is now {now[score]:g}, above its default.",
                    (reason,),
                    setting=(f"pages.min_{score}", default),
                    keeps_page=_reaching(then),
                )


def _reaching(least: Scores) -> Callable[[Scores], bool]:
    """Tests whether a page's scores reach `least`. A missing score passes, since a page that failed
    an earlier check has no later scores."""
    return lambda scores: bool(scores) and all(scores.get(k, v) >= v for k, v in least.items())


def page_threshold(
    reason: str, scores: Mapping[str, float], limits: Mapping[str, Any]
) -> Threshold | None:
    """The setting that dropped a page, given the `limits` of [pages]. None if several did."""

    def reaches(score: str) -> bool:
        return score in scores and scores[score] >= limits[f"min_{score}"]

    if reason == Drop.NOT_SHOPPING and reaches("shopping"):
        return MIN_CATEGORY
    if reason == Drop.NOT_MULTI_PRODUCT and not reaches("cards"):
        return MIN_CARDS if reaches("listing") else None
    return ScanParts.thresholds.get(reason)
