"""Gives a second chance to a listing whose title is only "New in" or the shop's name."""

from collections.abc import Sequence
from dataclasses import replace

import apache_beam as beam

from imgsum.engine.transform import Rows
from imgsum.filters.proposals import can_stand_in, other_summary_texts
from imgsum.filters.rule_failures import failed_page
from imgsum.filters.text.cleaning import Dirty
from imgsum.schemas.languages import ENGLISH
from imgsum.schemas.pages import Page
from imgsum.schemas.text import Cleaned, Evidence, ShopText, TextKind
from imgsum.schemas.work import Failure, TextAnnotation
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.step import Step
from imgsum.transforms.common.text_step import TextStep


class SummarizeHeadings(TextStep):
    """Under the full recipe, tries the heading and breadcrumb if the title gives no summary."""

    things = "headings"
    reads = "recipe", "summary", "google.profanity"

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [cls(build.settings)] if build.settings.recipe == "full" or build.feeds else []

    def texts_of(self, page: Page) -> list[Dirty]:
        evidence, language = page.evidence or Evidence(), page.language or ENGLISH
        # A feed's whole category is its title: "Boots > Men" names goods under either recipe.
        is_wanted = self.settings.recipe == "full" or page.is_from_feed
        texts = other_summary_texts(page) if is_wanted else {}
        return [Dirty(ShopText(text, TextKind.TITLE, evidence), language) for text in texts]

    def run(self, flow: Flow) -> None:
        flow.rows = (flow.rows, self.answers(flow)) | self

    def expand(self, inputs: tuple[Rows[Page], Rows[TextAnnotation]]) -> Rows[Page]:
        return self.cleaning(inputs) | beam.MapTuple(_summarized)


def _summarized(page: Page, found: list[Cleaned] | Failure) -> Page:
    """`removed` stays as it is, since it describes the title."""
    if isinstance(found, Failure):
        return failed_page(page, found)
    for source, cleaned in zip(other_summary_texts(page).values(), found, strict=False):
        if can_stand_in(cleaned):
            scores = {name: score for name, score in page.scores.items() if name != "confidence"}
            return replace(
                page,
                summary=cleaned.text,
                summary_source=source,
                goods=cleaned.goods,
                scores=scores | cleaned.scores,
                drop_reason=None,
                drop_detail="",
            )
    return page
