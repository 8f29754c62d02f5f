"""Titles to summaries, and alt texts and names to captions, given their annotations."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import apache_beam as beam

from imgsum.engine.cache import annotation_rank
from imgsum.engine.joins import Lookup, keyed
from imgsum.engine.transform import Rows, Transform
from imgsum.filters.categories import by_category, can_be_classified, moderated, needs_category
from imgsum.filters.samples import gives_samples
from imgsum.filters.text.captions import alt_needs_entities, clean_caption, clean_product_name
from imgsum.filters.text.damage import is_damaged
from imgsum.filters.text.profanity import is_profane
from imgsum.filters.text.summary import summarize, title_needs_entities
from imgsum.schemas.drops import Kind
from imgsum.schemas.pages import Page
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import Evidence, TextFacts
from imgsum.schemas.work import AnnotationRequest, TextAnnotation
from imgsum.transforms.annotate import text_request
from imgsum.transforms.outcomes import ApplyRule, Outcomes


def title_questions(page: Page) -> list[AnnotationRequest]:
    return [text_request(page.title)] if page.drop_reason is None and page.title else []


def caption_questions(sample: Sample) -> list[AnnotationRequest]:
    return [text_request(sample.source)] if sample.kind is Kind.PAIR else []


def title_requests(page: Page, settings: Settings) -> list[AnnotationRequest]:
    return [] if _spares_title(page, settings) else title_questions(page)


def caption_requests(sample: Sample, settings: Settings) -> list[AnnotationRequest]:
    return [] if _spares_alt(sample, settings) else caption_questions(sample)


def category_requests(page: Page, settings: Settings) -> list[AnnotationRequest]:
    is_wanted = gives_samples(page) and needs_category(page, settings) and can_be_classified(page)
    return [text_request(page.text or "")] if is_wanted else []


def classified(page: Page, annotation: TextAnnotation | None, settings: Settings) -> Page:
    """A page outside the accepted categories is no longer a shop."""
    if not (gives_samples(page) and needs_category(page, settings)):
        return page
    return by_category(page, _facts(annotation, settings), settings.google)


def summarized(page: Page, annotation: TextAnnotation | None, settings: Settings) -> Page:
    """A listing gets its summary, or the reason that it has none."""
    names = [None if is_damaged(name or "") else name for name in page.product_names]
    page = replace(page, product_names=names)
    if page.drop_reason:
        return page
    if not page.title or (annotation is None and _spares_title(page, settings)):
        facts = TextFacts(profane=is_profane(page.title or ""))
    else:
        facts = _facts(annotation, settings)
    found = summarize(page.title or "", page.evidence or Evidence(), facts, settings.summary)
    detail = (facts.error or page.title or "") if found.drop else ""
    return replace(
        page, summary=found.text, removed=found.removed, drop_reason=found.drop, drop_detail=detail
    )


def captioned(
    sample: Sample, annotation: TextAnnotation | None, settings: Settings
) -> Iterator[Outcome]:
    """A pair gets its caption or is dropped. A group gets a caption for each product that can."""
    evidence = sample.evidence or Evidence()
    if sample.kind is Kind.GROUP:
        photos = [
            replace(photo, caption=clean_product_name(photo.name, evidence, settings))
            for photo in sample.photos
        ]
        yield replace(sample, photos=photos, evidence=None)
        return
    if annotation is None and _spares_alt(sample, settings):
        facts = TextFacts(profane=is_profane(sample.source))
    else:
        facts = _facts(annotation, settings)
    found = clean_caption(sample.source, evidence, facts, settings.alt_text, settings.summary)
    if found.drop:
        yield from sample.drop(found.drop, facts.error or sample.source)
    else:
        yield replace(sample, text=found.text, removed=found.removed, evidence=None)


# The local back end gives only entities and the word list's verdict on profanity, so a text that no
# entity could change is not sent to it. Other back ends judge profanity themselves.


def _spares_title(page: Page, settings: Settings) -> bool:
    if settings.language.backend != "local" or page.drop_reason:
        return False
    return not title_needs_entities(page.title or "", page.evidence or Evidence(), settings)


def _spares_alt(sample: Sample, settings: Settings) -> bool:
    if settings.language.backend != "local" or sample.kind is not Kind.PAIR:
        return False
    return not alt_needs_entities(sample.source, sample.evidence or Evidence(), settings)


def _facts(annotation: TextAnnotation | None, settings: Settings) -> TextFacts:
    if annotation is None:
        return TextFacts(error="no annotation")
    return moderated(annotation.facts, settings.google)


class SummarizeTitles(Transform):
    """From shop pages, and the annotations of their `title_questions`."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    def expand(self, inputs: tuple[Rows[Page], Rows[TextAnnotation]]) -> Rows[Page]:
        pages, annotations = inputs
        settings = self._settings
        by_title = keyed(pages, "ByTitle", lambda page: text_request(page.title or "").key)
        return (
            (by_title, keyed(annotations, "ByKey"))
            | Lookup(annotation_rank)
            | beam.MapTuple(lambda page, annotation: summarized(page, annotation, settings))
        )


class CleanCaptions(Transform):
    """From samples, their pages (which are not read: a sample holds its page's evidence) and the
    annotations of their `caption_questions`."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    def expand(self, inputs: tuple[Rows[Sample], Rows[Any], Rows[TextAnnotation]]) -> Outcomes:
        samples, _, annotations = inputs
        settings = self._settings
        return (
            (
                keyed(samples, "ByAlt", lambda s: text_request(s.source).key),
                keyed(annotations, "ByKey"),
            )
            | Lookup(annotation_rank)
            | ApplyRule(lambda joined: captioned(joined[0], joined[1], settings))
        )
