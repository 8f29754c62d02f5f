"""Lists the rows that shop pages could give, before any image is read."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import apache_beam as beam

from imgsum.engine.joins import Join
from imgsum.engine.transform import Rows
from imgsum.filters.proposals import (
    by_name,
    gives_product,
    group_of,
    named_without_alt,
    other_summary_texts,
    pair_photos,
    pairs_of,
    product_of,
    with_offer,
)
from imgsum.filters.rule_failures import attempt, judged
from imgsum.filters.samples import enough_photos, gives_samples
from imgsum.filters.text.repeated_alts import Placement, placements, unrepeated
from imgsum.filters.text.screening import screen_alt
from imgsum.filters.text.site_repeats import evidence_about
from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Drop, Dropped
from imgsum.schemas.manifest import AddedColumn
from imgsum.schemas.pages import Page
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import Failure
from imgsum.storage.work_tables import SAMPLES
from imgsum.transforms.common.advice import DEFAULTS, Change, Threshold
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.outcomes import Outcomes, PartOutcomes
from imgsum.transforms.common.step import Step

_FULL = "recoverable/recipe/"


class ProposeSamples(Step):
    """Lists the groups, pairs and products that the pages could give, before any image is read.

    Takes summarized pages, and gives kept and dropped rows. Each sample's `wanted` lists the URLs
    of its photos.
    """

    version = 3
    reads = "recipe", "groups.min_images", "alt_text"
    reasons = {
        Drop.TOO_FEW_IMAGES: "too few usable photos remain",
        Drop.GROUP_DROPPED: "the photo was fine, but its group or product was dropped",
        Drop.DUPLICATE: "another row has the same photos",
        Drop.CAPTION_FILE_NAME: "the alt text is a file name, URL or code",
        Drop.CAPTION_BOILERPLATE: "the alt text says nothing about the photo",
        Drop.CAPTION_TOO_LONG: "the alt text is longer than the limit",
        Drop.CAPTION_REPEATED: "other products or photos of the site have this alt text or caption",
    }
    columns = [
        AddedColumn(
            of="group",
            name="summary_confidence",
            type="float",
            meaning="How sure the tagger is that the summary names goods and holds no name, 0 to 1",
        ),
        AddedColumn(
            of="group",
            name="summary_source",
            type="str",
            meaning="What the summary was made from: `title`, `heading`, `breadcrumb` or `feed`",
        ),
        AddedColumn(
            of="pair",
            name="caption_source",
            type="str",
            meaning="What the caption was made from: `alt`, or the product's `name`",
        ),
    ]
    thresholds = {
        Drop.TOO_FEW_IMAGES: Threshold("groups.min_images", True),
        Drop.CAPTION_TOO_LONG: Threshold("alt_text.max_chars"),
        Drop.CAPTION_REPEATED: Threshold("alt_text.max_repeats"),
    }

    def expand(self, pages: Rows[Page]) -> Outcomes:
        settings, most = self.settings, self.settings.alt_text.max_repeats
        screen = beam.FlatMap(lambda page: _proposed(page, settings))
        proposed = pages | "Screen" >> screen.with_outputs("pairs", main="others")
        pairs = (proposed.pairs,) | "Repeats" >> Join(lambda _, same: _unrepeated(same, most))
        return (proposed.others, pairs) | beam.Flatten() | PartOutcomes()

    def run(self, flow: Flow) -> None:
        flow.plan.count("Found", flow.rows, partial(found_on, settings=self.settings))
        flow.take(flow.rows | self)
        flow.table = SAMPLES

    @classmethod
    def advice(cls, settings: Settings) -> Iterator[Change]:
        if settings.alt_text.max_chars < (chars := DEFAULTS.alt_text.max_chars):
            yield Change(
                "alt_text.max_chars",
                "Take longer alt texts",
                f"The limit is now {settings.alt_text.max_chars} characters.",
                (Drop.CAPTION_TOO_LONG,),
                setting=("alt_text.max_chars", chars),
                keeps_photo=lambda row: len(row.detail) <= chars,
            )
        now, default = settings.groups, DEFAULTS.groups
        if least := next((n for n in (default.min_images, 3) if n < now.min_images), None):
            yield Change(
                "groups.min_images",
                "Keep smaller groups",
                f"A group now needs {now.min_images} photos. The paper's have at least 5.",
                (Drop.TOO_FEW_IMAGES,),
                setting=("groups.min_images", least),
                keeps_group=lambda row, photos: photos >= least,
            )


def found_on(page: Page, settings: Settings) -> Iterator[tuple[str, int]]:
    """Counts the rows and photos that a page offers, for the report's "found" totals."""
    if page.drop_reason is None:
        yield from (("found/group", 1), ("found/image", len(page.products)))
    if gives_product(page, settings):
        yield from (("found/product", 1), ("found/view", len(page.gallery)))
    yield "found/pair", len(pair_photos(page, settings))
    if settings.recipe == "paper" and gives_samples(page):
        yield from _left_for_full(page, settings)


def _left_for_full(page: Page, settings: Settings) -> Iterator[tuple[str, int]]:
    """What only the full recipe would propose, from which a paper build estimates its gain."""
    is_large = len(page.products) >= settings.groups.min_images
    yield f"{_FULL}groups", is_large and not page.is_from_feed and bool(other_summary_texts(page))
    yield f"{_FULL}products", page.is_product
    if settings.alt_text.enabled:
        yield f"{_FULL}pairs", len(list(named_without_alt(page)))


def _proposed(page: Page, settings: Settings) -> Iterator[Any]:
    if page.drop_reason is None:
        yield from judged(group_of(page), partial(enough_photos, limits=settings.groups))
    if gives_product(page, settings):
        yield from judged(product_of(page), partial(with_offer, page))
    images = pair_photos(page, settings)
    placed = attempt(placements, replace(page, alt_images=images)) if images else []
    for number, pair in enumerate(pairs_of(page, images, settings)):
        if isinstance(placed, Failure):
            yield from judged(pair, placed)
        else:
            yield from judged(pair, partial(_screened, page, placed[number], settings))


def _screened(page: Page, placement: Placement, settings: Settings, pair: Sample) -> list[Any]:
    alt, name = pair.source, next(iter(pair.names), None)
    if reason := screen_alt(alt, settings.alt_text):
        if name:
            return _screened(page, placement, settings, by_name(pair, name))
        return pair.drop(reason, alt)
    texts = f"{name} {alt}" if name else alt
    pair = replace(pair, evidence=page.evidence and evidence_about(texts, page.evidence))
    key = f"{site_of(page.url)} {' '.join(alt.casefold().split())}"
    return [beam.pvalue.TaggedOutput("pairs", (key, (placement, pair)))]


def _unrepeated(same: Iterable[tuple[Placement, Sample]], most: int) -> Iterator[Outcome]:
    judge = attempt(unrepeated, same, most)
    for _, pair in same:
        name = next(iter(pair.names), None)
        for outcome in judged(pair, judge):
            is_repeated = isinstance(outcome, Dropped) and outcome.reason == Drop.CAPTION_REPEATED
            yield by_name(pair, name) if name and is_repeated else outcome
