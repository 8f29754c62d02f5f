"""Turns a listing's title into its summary."""

from collections.abc import Iterator
from dataclasses import replace

import apache_beam as beam

from imgsum.engine.transform import Rows
from imgsum.filters.rule_failures import failed_page
from imgsum.filters.text.cleaning import Dirty
from imgsum.filters.text.damage import is_damaged
from imgsum.schemas.drops import Drop
from imgsum.schemas.languages import ENGLISH
from imgsum.schemas.pages import Page
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import Cleaned, Evidence, ShopText, TextKind
from imgsum.schemas.work import AnnotationRequest, Failure, TextAnnotation
from imgsum.transforms.common.advice import DEFAULTS, Change, Threshold
from imgsum.transforms.common.annotate import text_request
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.text_step import TextStep


class SummarizeTitles(TextStep):
    """Takes names and boilerplate out of each listing's title.

    Takes shop pages and the annotations of their `title_questions`, and gives the pages with
    summaries.
    """

    version = 4
    things = "titles"
    reads = "summary", "google.profanity"
    reasons = {
        Drop.NO_SUMMARY: "the title names no goods",
        Drop.TEXT_UNSURE: "the tagger is not sure that the text names goods and holds no name",
        Drop.PROFANE: "the title or caption is profane",
        Drop.TEXT_DAMAGED: "the text holds a control character, or was wrongly decoded",
        Drop.TEXT_UNCHECKED: "the Language back end could not check the text",
    }
    thresholds = {Drop.TEXT_UNSURE: Threshold("summary.min_confidence", True, "confidence")}

    def texts_of(self, page: Page) -> list[Dirty]:
        if page.drop_reason:
            return []
        title = ShopText(page.title or "", TextKind.TITLE, page.evidence or Evidence())
        return [Dirty(title, page.language or ENGLISH)]

    def expand(self, inputs: tuple[Rows[Page], Rows[TextAnnotation]]) -> Rows[Page]:
        return self.cleaning(inputs) | beam.MapTuple(summarized)

    def run(self, flow: Flow) -> None:
        flow.rows = (flow.rows, self.answers(flow)) | self

    @classmethod
    def advice(cls, settings: Settings) -> Iterator[Change]:
        now, default = settings.summary.min_confidence, DEFAULTS.summary.min_confidence
        if now > default:
            yield Change(
                "summary.min_confidence",
                "Keep texts that the tagger is less sure of",
                f"It must now be {now:.0%} sure. More texts will hold a name.",
                (Drop.TEXT_UNSURE,),
                setting=("summary.min_confidence", default),
                keeps_photo=lambda row: (row.value or 0) >= default,
                keeps_page=lambda scores: scores.get("confidence", 0) >= default,
            )


def title_questions(page: Page) -> list[AnnotationRequest]:
    if page.drop_reason or not page.title:
        return []
    return [text_request(page.title, page.language)]


def summarized(page: Page, found: list[Cleaned] | Failure) -> Page:
    """The page with its summary, or with the reason why it has none."""
    names = [None if is_damaged(name or "") else name for name in page.product_names]
    page = replace(page, product_names=names)
    if isinstance(found, Failure):
        return failed_page(page, found)
    if not found:
        return page
    (title,) = found
    return replace(
        page,
        summary=title.text,
        summary_source=title.text and (page.summary_source or "title"),
        goods=title.goods,
        removed=title.removed,
        scores=page.scores | title.scores,
        drop_reason=title.drop,
        drop_detail=(title.error or page.title or "") if title.drop else "",
    )
