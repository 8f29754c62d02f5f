"""Chooses the photos of each group and pair from its candidate URLs."""

import math
from collections.abc import Iterator

from imgsum.engine.guard import stop_children
from imgsum.engine.jobs import Checkpoint
from imgsum.engine.progress import Gauge
from imgsum.engine.transform import Rows
from imgsum.filters.samples import choose_photos
from imgsum.schemas.drops import Drop
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import Capture, Probe
from imgsum.tasks.probe import PROBE_SETTINGS, PROBE_VERSION
from imgsum.transforms.common.advice import DEFAULTS, Change, Threshold
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.fetched import stored_downloads
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.outcomes import ApplyRule, Outcomes
from imgsum.transforms.common.probes import WithProbes, parts_probed, probed
from imgsum.transforms.common.step import Step


class ChoosePhotos(Step):
    """Takes the largest usable photo of each product, and keeps the groups that have enough.

    Takes samples, probes and located captures. Gives kept and dropped rows.
    """

    version = PROBE_VERSION
    reads = *PROBE_SETTINGS, "groups", "strict"
    reasons = {
        Drop.NOT_IN_CRAWL: "the crawl does not hold the image",
        Drop.NOT_JPEG: "the image is not a JPEG",
        Drop.IMAGE_BROKEN: "the JPEG is truncated or corrupt",
        Drop.NOT_A_PHOTO: "the image is a graphic, a chart or a placeholder",
        Drop.IMAGE_TOO_SMALL: "the image is too small",
        Drop.IMAGE_TOO_NARROW: "the image is too long and narrow",
        Drop.IMAGE_TOO_LARGE: "the image has more pixels than the limit",
        Drop.FACES_UNCHECKED: "faces were to be blurred, and the detector failed on the photo",
        Drop.IMAGE_REPEATED: "the group already holds this photo",
        Drop.GROUP_FULL: "the group already has the maximum number of photos",
        Drop.FAILING_IMAGE: "a photo failed, and the strict setting drops its group",
    }
    thresholds = {
        Drop.IMAGE_TOO_SMALL: Threshold("images.min_side", True),
        Drop.IMAGE_TOO_NARROW: Threshold("images.max_aspect", False),
        Drop.IMAGE_TOO_LARGE: Threshold("images.max_pixels", False),
        Drop.GROUP_FULL: Threshold("groups.max_images"),
    }

    def expand(self, inputs: tuple[Rows[Sample], Rows[Probe], Rows[Capture]]) -> Outcomes:
        settings = self.settings
        return inputs | WithProbes() | ApplyRule(lambda j: choose_photos(j[0], j[1], settings))

    def run(self, flow: Flow) -> None:
        flow.take(probed(flow) | self)

    def finish(self, build: Build, job: Checkpoint) -> None:
        stop_children(build.root)  # No later step reads archives.

    def key(self, build: Build) -> object:
        return stored_downloads(build)

    def gauge(self, build: Build) -> Gauge:
        return parts_probed(build)

    @classmethod
    def advice(cls, settings: Settings) -> Iterator[Change]:
        yield from _photo_advice(settings)
        yield from _group_advice(settings)


def _photo_advice(settings: Settings) -> Iterator[Change]:
    """Suggests a stricter limit's default, or a slightly looser value if it is at its default."""
    if not settings.images.convert:
        yield Change(
            "convert",
            "Also take PNG, WebP and AVIF photos",
            "They are stored as JPEG. The paper's recipe takes JPEG files only.",
            (Drop.NOT_JPEG,),
            flag="--convert-images",
            keeps_photo=lambda row: bool(row.value),
        )
    now, default = settings.images, DEFAULTS.images
    if side := next((n for n in (default.min_side, 64) if n < now.min_side), None):
        yield Change(
            "images.min_side",
            "Take smaller photos",
            f"Sides must now be over {now.min_side} px. Small images are more often icons.",
            (Drop.IMAGE_TOO_SMALL,),
            setting=("images.min_side", side),
            keeps_photo=lambda row: (row.value or 0) > side,
        )
    if aspect := next((n for n in (default.max_aspect, 4.0) if n > now.max_aspect), None):
        yield Change(
            "images.max_aspect",
            "Take narrower photos",
            f"The limit is now {now.max_aspect:g} to 1. Narrow images are more often banners.",
            (Drop.IMAGE_TOO_NARROW,),
            setting=("images.max_aspect", aspect),
            keeps_photo=lambda row: (row.value or math.inf) <= aspect,
        )
    if now.max_pixels < default.max_pixels:
        yield Change(
            "images.max_pixels",
            "Take larger photos",
            f"The limit is now {now.max_pixels:,} pixels. Larger photos take more memory.",
            (Drop.IMAGE_TOO_LARGE,),
            setting=("images.max_pixels", default.max_pixels),
            keeps_photo=lambda row: (row.value or math.inf) <= default.max_pixels,
        )


def _group_advice(settings: Settings) -> Iterator[Change]:
    now, default = settings.groups, DEFAULTS.groups
    if now.max_images < default.max_images:
        yield Change(
            "groups.max_images",
            "Keep more photos of each group",
            f"A group now keeps its first {now.max_images}.",
            (Drop.GROUP_FULL,),
            setting=("groups.max_images", default.max_images),
            keeps_photo=lambda row: True,
            most_photos=default.max_images - now.max_images,
        )
    if settings.strict:
        yield Change(
            "strict",
            "Drop a failing photo, not its whole group",
            "The strict setting follows the paper to the letter, in other steps too.",
            (Drop.FAILING_IMAGE,),
            setting=("strict", False),
            keeps_group=lambda row, photos: photos >= now.min_images,
        )
