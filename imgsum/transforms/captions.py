"""Turns alt texts and product names into captions."""

from collections.abc import Iterator
from dataclasses import replace

from imgsum.engine.transform import Rows
from imgsum.filters.rule_failures import attempt
from imgsum.filters.text.captions import (
    alt_needs_entities,
    clean_caption,
    clean_product_name,
    screen_alt,
)
from imgsum.filters.text.profanity import is_profane
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import Cleaned, Evidence, TextFacts
from imgsum.schemas.work import AnnotationRequest, TextAnnotation
from imgsum.transforms.common.annotate import WithTextAnnotation, text_facts, text_request
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.outcomes import ApplyRule, Outcomes
from imgsum.transforms.common.step import ModelStep


class CleanCaptions(ModelStep):
    """Takes names and boilerplate out of each alt text and product name.

    Takes samples and the annotations of their `caption_questions`. Gives kept and dropped rows.
    """

    version = 2
    role, things = "language", "captions"
    reads = "summary", "alt_text", "google.profanity"
    reasons = {
        Drop.NO_CAPTION: "nothing is left of the alt text once names and boilerplate are removed",
        Drop.CAPTION_GARBLED: "what is left of the alt text does not read as English",
    }

    def requests(self, sample: Sample) -> list[AnnotationRequest]:
        if sample.kind is not Kind.PAIR:
            return []
        return alt_requests(sample.source, sample.evidence or Evidence(), self.settings)

    def expand(self, inputs: tuple[Rows[Sample], Rows[TextAnnotation]]) -> Outcomes:
        annotated = inputs | WithTextAnnotation(lambda s: s.source if s.kind is Kind.PAIR else None)
        return annotated | ApplyRule(lambda joined: captioned(joined[0], joined[1], self.settings))

    def run(self, flow: Flow) -> None:
        flow.take((flow.rows, self.answers(flow)) | self)


def caption_questions(sample: Sample) -> list[AnnotationRequest]:
    return [text_request(sample.source)] if sample.kind is Kind.PAIR else []


def alt_requests(alt: str, evidence: Evidence, settings: Settings) -> list[AnnotationRequest]:
    # If the rule raises here, it raises again when the text is cleaned, which drops the record.
    return [] if attempt(_needs_no_model, alt, evidence, settings) is True else [text_request(alt)]


def captioned(
    sample: Sample, annotation: TextAnnotation | None, settings: Settings
) -> Iterator[Outcome]:
    """Gives a pair its caption, or drops it. A group's photos are captioned where possible."""
    evidence = sample.evidence or Evidence()
    if sample.kind is Kind.GROUP:
        photos = [
            replace(photo, caption=clean_product_name(photo.name, evidence, settings))
            for photo in sample.photos
        ]
        yield replace(sample, photos=photos, evidence=None)
        return
    found, error = alt_caption(sample.source, evidence, annotation, settings)
    if found.drop:
        yield from sample.drop(found.drop, error or sample.source)
    else:
        yield replace(sample, text=found.text, removed=found.removed, evidence=None)


def alt_caption(
    alt: str, evidence: Evidence, annotation: TextAnnotation | None, settings: Settings
) -> tuple[Cleaned, str | None]:
    """The caption, and the back end's error if it had one."""
    if annotation is None and _needs_no_model(alt, evidence, settings):
        facts = TextFacts(profane=is_profane(alt))
    else:
        facts = text_facts(annotation, settings)
    return clean_caption(alt, evidence, facts, settings.alt_text, settings.summary), facts.error


def _needs_no_model(alt: str, evidence: Evidence, settings: Settings) -> bool:
    """Whether the text need not be sent to the Language back end.

    The local back end only finds names, so it is skipped if no name could change the caption. Other
    back ends also judge profanity, so they get every text that passes `screen_alt`.
    """
    if settings.language.backend != "local":
        return screen_alt(alt, settings.alt_text) is not None
    return not alt_needs_entities(alt, evidence, settings)
