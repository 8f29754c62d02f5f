"""Reads the product feeds. What is done with each part is in tasks/feed.py."""

from collections.abc import Sequence
from functools import partial

import apache_beam as beam

from imgsum.engine.tables import ReadUnits
from imgsum.engine.transform import MapUnits
from imgsum.schemas.crawl import Part
from imgsum.schemas.drops import Drop
from imgsum.schemas.feeds import SPLIT_KEY
from imgsum.schemas.manifest import AddedColumn
from imgsum.sources.feeds.parts import FEED_SETTINGS, FEED_VERSION
from imgsum.storage.work_tables import FEED_PAGES
from imgsum.tasks.feed import scan_feed_part
from imgsum.tasks.scan import part_id
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.step import Step


class ReadFeeds(Step):
    """Adds a page for each product of a feed, and listings for each of its categories."""

    version = FEED_VERSION
    reads = FEED_SETTINGS
    reasons = {
        Drop.NO_NAME: "the feed gives the product no name",
        Drop.NO_PHOTO: "the feed gives the product no photo's URL or path",
        Drop.LOCAL_FILE_REFUSED: "a feed that is not local names a local file",
        Drop.FILE_MISSING: "the photo's file does not exist, or cannot be read",
    }
    columns = [
        AddedColumn(
            of="page",
            name=SPLIT_KEY,
            type="str",
            meaning="Only with a feed: the category that decides the split in place of `site`, "
            "for a row from one shop's feed",
        )
    ]

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [cls(build.settings)] if _feed_parts(build) else []

    def run(self, flow: Flow) -> None:
        parts = _feed_parts(flow.build)
        scan = partial(scan_feed_part, root=flow.root, settings=self.settings)
        units = flow.plan.keep(flow.parts("feeds", parts) | "ScanFeeds" >> MapUnits(scan))
        flow.expect("feed parts", len(parts), units)
        pages = units | "FeedPages" >> ReadUnits(flow.root, FEED_PAGES)
        flow.rows = (flow.rows, pages) | "WithFeeds" >> beam.Flatten()

    def key(self, build: Build) -> object:
        return list(map(part_id, _feed_parts(build)))


def _feed_parts(build: Build) -> list[Part]:
    return [part for part in build.parts if part.feed_unit]
