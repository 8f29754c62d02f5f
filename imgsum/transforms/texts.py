"""Titles to summaries, and alt texts and names to captions, given their annotations."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import apache_beam as beam

from imgsum.engine.cache import annotation_rank
from imgsum.engine.joins import Lookup, keyed
from imgsum.engine.transform import Rows, Transform
from imgsum.filters.categories import by_category, can_be_classified, moderated, needs_category
from imgsum.filters.rule_failures import attempt, page_rule
from imgsum.filters.samples import gives_samples
from imgsum.filters.text.captions import (
    alt_needs_entities,
    clean_caption,
    clean_product_name,
    screen_alt,
)
from imgsum.filters.text.damage import is_damaged
from imgsum.filters.text.profanity import is_profane
from imgsum.filters.text.site_repeats import evidence_about
from imgsum.filters.text.summary import summarize, title_needs_entities
from imgsum.schemas.drops import Kind
from imgsum.schemas.pages import Page
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import Cleaned, Evidence, TextFacts
from imgsum.schemas.work import AnnotationRequest, TextAnnotation
from imgsum.transforms.annotate import text_request
from imgsum.transforms.outcomes import ApplyRule, Outcomes


def title_questions(page: Page) -> list[AnnotationRequest]:
    return [text_request(page.title)] if page.drop_reason is None and page.title else []


def caption_questions(sample: Sample) -> list[AnnotationRequest]:
    return [text_request(sample.source)] if sample.kind is Kind.PAIR else []


# A rule that raises while it decides on a request spares nothing. It raises again when the text is
# cleaned, and the record is dropped there.


def title_requests(page: Page, settings: Settings) -> list[AnnotationRequest]:
    return [] if attempt(_spares_title, page, settings) is True else title_questions(page)


def caption_requests(sample: Sample, settings: Settings) -> list[AnnotationRequest]:
    if sample.kind is not Kind.PAIR:
        return []
    is_spared = attempt(_spares_alt, sample.source, sample.evidence or Evidence(), settings)
    return [] if is_spared is True else caption_questions(sample)


def alt_text_requests(page: Page, settings: Settings) -> list[AnnotationRequest]:
    def is_spared(alt: str) -> bool:
        return _spares_alt(alt, evidence_about(alt, page.evidence or Evidence()), settings)

    alts = {image.alt for image in page.alt_images} if gives_samples(page) else set()
    return [text_request(alt) for alt in sorted(alts) if attempt(is_spared, alt) is not True]


def category_requests(page: Page, settings: Settings) -> list[AnnotationRequest]:
    is_wanted = attempt(lambda: needs_category(page, settings) and can_be_classified(page))
    return [text_request(page.text or "")] if is_wanted and gives_samples(page) else []


@page_rule
def classified(page: Page, annotation: TextAnnotation | None, settings: Settings) -> Page:
    """A page outside the accepted categories is no longer a shop."""
    if not (gives_samples(page) and needs_category(page, settings)):
        return page
    return by_category(page, _facts(annotation, settings), settings.google)


@page_rule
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
    found, error = _alt_caption(sample.source, evidence, annotation, settings)
    if found.drop:
        yield from sample.drop(found.drop, error or sample.source)
    else:
        yield replace(sample, text=found.text, removed=found.removed, evidence=None)


def with_captions(
    page: Page, annotations: Mapping[str, TextAnnotation], settings: Settings
) -> Page:
    """A page with the captions that its group and pairs would get. A page that gives no samples,
    such as one that opted out, gets none."""
    blank = replace(
        page,
        product_captions=[None] * len(page.product_names),
        alt_captions=[None] * len(page.alt_images),
    )
    return _cleaned_texts(blank, annotations, settings) if gives_samples(page) else blank


@page_rule
def _cleaned_texts(
    page: Page, annotations: Mapping[str, TextAnnotation], settings: Settings
) -> Page:
    evidence = page.evidence or Evidence()

    def caption(alt: str) -> str | None:
        annotation = annotations.get(text_request(alt).key)
        return _alt_caption(alt, evidence_about(alt, evidence), annotation, settings)[0].text

    captions = {alt: caption(alt) for alt in {image.alt for image in page.alt_images}}
    return replace(
        page,
        product_captions=[clean_product_name(n, evidence, settings) for n in page.product_names],
        alt_captions=[captions[image.alt] for image in page.alt_images],
    )


def _alt_caption(
    alt: str, evidence: Evidence, annotation: TextAnnotation | None, settings: Settings
) -> tuple[Cleaned, str | None]:
    """The caption, and the back end's error if it had one."""
    if annotation is None and _spares_alt(alt, evidence, settings):
        facts = TextFacts(profane=is_profane(alt))
    else:
        facts = _facts(annotation, settings)
    return clean_caption(alt, evidence, facts, settings.alt_text, settings.summary), facts.error


# The local back end gives only entities and the word list's verdict on profanity, so a text that no
# entity could change is not sent to it. Other back ends judge profanity themselves.


def _spares_title(page: Page, settings: Settings) -> bool:
    if settings.language.backend != "local" or page.drop_reason:
        return False
    return not title_needs_entities(page.title or "", page.evidence or Evidence(), settings)


def _spares_alt(alt: str, evidence: Evidence, settings: Settings) -> bool:
    if settings.language.backend != "local":
        return screen_alt(alt, settings.alt_text) is not None
    return not alt_needs_entities(alt, evidence, settings)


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
