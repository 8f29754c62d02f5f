"""Captions for pages/, so that users can judge them before any photo is fetched."""

from collections.abc import Sequence
from dataclasses import replace

import apache_beam as beam

from imgsum.engine.transform import Rows
from imgsum.filters.rule_failures import failed_page
from imgsum.filters.samples import gives_samples
from imgsum.filters.text.cleaning import Dirty
from imgsum.schemas.drops import Drop
from imgsum.schemas.languages import ENGLISH
from imgsum.schemas.pages import Page
from imgsum.schemas.text import Cleaned, Evidence, ShopText, TextKind
from imgsum.schemas.work import Failure, TextAnnotation
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.step import Step
from imgsum.transforms.common.text_step import TextStep


class CaptionPages(TextStep):
    """Takes names and boilerplate out of every title, product name and alt text, for pages/."""

    things = "captions"

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [cls(build.settings)] if build.settings.output.captions else []

    def texts_of(self, page: Page) -> list[Dirty]:
        evidence, language = page.evidence or Evidence(), page.language or ENGLISH
        names, alts = _texts(page)
        return [
            *(Dirty(ShopText(name, TextKind.NAME, evidence), language) for name in names),
            *(
                Dirty(
                    ShopText(alt, TextKind.ALT, evidence),
                    language,
                    is_product_name=alt in (page.name, *names),
                )
                for alt in alts
            ),
            *(Dirty(ShopText(text, TextKind.TITLE, evidence), language) for text in _title(page)),
        ]

    def run(self, flow: Flow) -> None:
        flow.rows = (flow.rows, self.answers(flow)) | self

    def expand(self, inputs: tuple[Rows[Page], Rows[TextAnnotation]]) -> Rows[Page]:
        return self.cleaning(inputs) | beam.MapTuple(with_captions)


def with_captions(page: Page, found: list[Cleaned] | Failure) -> Page:
    """A page with the captions that its group and pairs would get."""
    if isinstance(found, Failure):
        page, found = failed_page(page, found), []
    names, alts = _texts(page)
    of_names = dict(zip(names, (name.text for name in found), strict=False))
    of_alts = dict(zip(alts, (alt.text for alt in found[len(names) :]), strict=False))
    for title in found[len(names) + len(alts) :]:
        page = replace(page, summary=title.text, goods=title.goods, removed=title.removed)
    return replace(
        page,
        product_captions=[of_names.get(name or "") for name in page.product_names],
        alt_captions=[of_alts.get(image.alt) for image in page.alt_images],
    )


def _title(page: Page) -> list[str]:
    """The title of a shop page that is no listing, which no other step cleans."""
    return [page.title] if page.title and page.drop_reason == Drop.NOT_MULTI_PRODUCT else []


def _texts(page: Page) -> tuple[list[str], list[str]]:
    """The different names and alt texts. A page that gives no samples, such as one that opted out,
    has none."""
    if not gives_samples(page):
        return [], []
    return sorted(set(filter(None, page.product_names))), sorted({i.alt for i in page.alt_images})
