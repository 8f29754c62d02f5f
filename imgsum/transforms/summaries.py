"""Turns a listing's title into its summary."""

from dataclasses import replace

import apache_beam as beam

from imgsum.engine.transform import Rows
from imgsum.filters.rule_failures import attempt, page_rule
from imgsum.filters.text.damage import is_damaged
from imgsum.filters.text.profanity import is_profane
from imgsum.filters.text.summary import summarize, title_needs_entities
from imgsum.schemas.drops import Drop
from imgsum.schemas.pages import Page
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import Evidence, TextFacts
from imgsum.schemas.work import AnnotationRequest, TextAnnotation
from imgsum.transforms.common.annotate import WithTextAnnotation, text_facts, text_request
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.step import ModelStep


class SummarizeTitles(ModelStep):
    """Takes names and boilerplate out of each listing's title.

    Takes shop pages and the annotations of their `title_questions`, and gives the pages with
    summaries.
    """

    version = 2
    role, things = "language", "titles"
    reads = "summary", "google.profanity"
    reasons = {
        Drop.NO_SUMMARY: "nothing is left of the title once names and boilerplate are removed",
        Drop.PROFANE: "the title or caption is profane",
        Drop.TEXT_DAMAGED: "the text holds a replacement or control character",
        Drop.TEXT_UNCHECKED: "the Language back end could not check the text",
    }

    def requests(self, page: Page) -> list[AnnotationRequest]:
        # If the rule raises here, it raises again in `summarized`, which drops the page.
        return (
            [] if attempt(_needs_no_model, page, self.settings) is True else title_questions(page)
        )

    def expand(self, inputs: tuple[Rows[Page], Rows[TextAnnotation]]) -> Rows[Page]:
        settings = self.settings
        annotated = inputs | WithTextAnnotation(lambda p: None if p.drop_reason else p.title)
        return annotated | beam.MapTuple(lambda page, found: summarized(page, found, settings))

    def run(self, flow: Flow) -> None:
        flow.rows = (flow.rows, self.answers(flow)) | self


def title_questions(page: Page) -> list[AnnotationRequest]:
    return [text_request(page.title)] if page.drop_reason is None and page.title else []


@page_rule
def summarized(page: Page, annotation: TextAnnotation | None, settings: Settings) -> Page:
    """The page with its summary, or with the reason why it has none."""
    names = [None if is_damaged(name or "") else name for name in page.product_names]
    page = replace(page, product_names=names)
    if page.drop_reason:
        return page
    if not page.title or (annotation is None and _needs_no_model(page, settings)):
        facts = TextFacts(profane=is_profane(page.title or ""))
    else:
        facts = text_facts(annotation, settings)
    found = summarize(page.title or "", page.evidence or Evidence(), facts, settings.summary)
    detail = (facts.error or page.title or "") if found.drop else ""
    return replace(
        page, summary=found.text, removed=found.removed, drop_reason=found.drop, drop_detail=detail
    )


def _needs_no_model(page: Page, settings: Settings) -> bool:
    """The local back end only finds names, so a title that no name could change is not sent to it.
    Other back ends also judge profanity."""
    if settings.language.backend != "local" or page.drop_reason:
        return False
    return not title_needs_entities(page.title or "", page.evidence or Evidence(), settings)
