"""With Google's Language back end, asks it what each shop page is about."""

from functools import partial

import apache_beam as beam

from imgsum.engine.cache import AnnotatedOnce
from imgsum.filters.categories import by_category, can_be_classified, needs_category
from imgsum.filters.rule_failures import attempt, page_rule
from imgsum.filters.samples import gives_samples
from imgsum.schemas.pages import Page
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import AnnotationRequest, TextAnnotation
from imgsum.transforms.common.annotate import text_facts, text_request
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.step import ModelStep


class ClassifyPages(ModelStep):
    """Keeps the pages that Google's classifier puts in a category of goods."""

    role, things = "categories", "pages"
    reads = "recipe", "google.categories", "google.min_category", "alt_text.enabled"

    def requests(self, page: Page) -> list[AnnotationRequest]:
        is_wanted = attempt(lambda: needs_category(page, self.settings) and can_be_classified(page))
        is_asked = is_wanted and gives_samples(page)
        return [text_request(page.text or "", page.language)] if is_asked else []

    def run(self, flow: Flow) -> None:
        annotated = flow.rows | "Categories" >> AnnotatedOnce(
            flow.build.cache(self.role), self.requests
        )
        flow.rows = annotated | "Classify" >> beam.MapTuple(
            partial(classified, settings=self.settings)
        )


@page_rule
def classified(page: Page, annotation: TextAnnotation | None, settings: Settings) -> Page:
    """A page outside the accepted categories is no longer a shop."""
    if not (gives_samples(page) and needs_category(page, settings)):
        return page
    return by_category(page, text_facts(annotation, settings), settings.google)
