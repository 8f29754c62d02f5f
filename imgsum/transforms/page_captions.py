"""Captions for pages/, so that users can judge them before any photo is fetched."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import apache_beam as beam

from imgsum.engine.cache import AnnotatedEach
from imgsum.filters.rule_failures import attempt, page_rule
from imgsum.filters.samples import gives_samples
from imgsum.filters.text.captions import clean_product_name
from imgsum.filters.text.site_repeats import evidence_about
from imgsum.schemas.pages import Page
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import Evidence
from imgsum.schemas.work import AnnotationRequest, TextAnnotation
from imgsum.transforms.captions import alt_caption, alt_requests
from imgsum.transforms.common.annotate import text_request
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.step import ModelStep, Step


class CaptionPages(ModelStep):
    """Takes names and boilerplate out of every product name and alt text, for pages/."""

    role, things = "language", "alt texts"
    reads = "summary", "alt_text", "google.profanity"

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [cls(build.settings)] if build.settings.output.captions else []

    def requests(self, page: Page) -> Iterator[AnnotationRequest]:
        for alt in sorted({image.alt for image in page.alt_images}) if gives_samples(page) else ():
            evidence = attempt(evidence_about, alt, page.evidence or Evidence())
            if isinstance(evidence, Evidence):
                yield from alt_requests(alt, evidence, self.settings)

    def run(self, flow: Flow) -> None:
        annotated = flow.rows | "AltTexts" >> AnnotatedEach(
            flow.build.cache(self.role), self.requests
        )
        flow.rows = annotated | "Captions" >> beam.MapTuple(
            partial(with_captions, settings=self.settings)
        )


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
        return alt_caption(alt, evidence_about(alt, evidence), annotation, settings)[0].text

    captions = {alt: caption(alt) for alt in {image.alt for image in page.alt_images}}
    return replace(
        page,
        product_captions=[clean_product_name(n, evidence, settings) for n in page.product_names],
        alt_captions=[captions[image.alt] for image in page.alt_images],
    )
