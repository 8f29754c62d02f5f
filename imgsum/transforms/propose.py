"""Shop pages to the groups and pairs that they could give, before any image is read."""

from collections.abc import Iterator
from typing import Any

import apache_beam as beam

from imgsum.engine.joins import Join
from imgsum.engine.transform import Rows, Transform
from imgsum.filters.samples import enough_photos, gives_samples
from imgsum.filters.text.captions import screen_alt
from imgsum.filters.text.repeated_alts import placements, unrepeated
from imgsum.filters.text.site_repeats import evidence_about
from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Kind
from imgsum.schemas.pages import AltImage, Page
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings import Settings
from imgsum.transforms.outcomes import ApplyRule, Outcomes


class ProposeSamples(Transform):
    """From summarized pages: a sample for each group and pair, naming the photos that it wants."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    def expand(self, pages: Rows[Page]) -> Outcomes:
        settings, most = self._settings, self._settings.alt_text.max_repeats
        screen = beam.FlatMap(lambda page: _proposed(page, settings))
        proposed = pages | "Screen" >> screen.with_outputs("pairs", main="others")
        pairs = (proposed.pairs,) | "Repeats" >> Join(lambda _, same: unrepeated(same, most))
        return (proposed.others, pairs) | beam.Flatten() | ApplyRule()


def found_on(page: Page, settings: Settings) -> Iterator[tuple[str, int]]:
    """What a page brings into the funnel."""
    if page.drop_reason is None:
        yield from (("found/group", 1), ("found/image", len(page.products)))
    yield "found/pair", len(_alt_images(page, settings))


def _alt_images(page: Page, settings: Settings) -> list[AltImage]:
    return page.alt_images if settings.alt_text.enabled and gives_samples(page) else []


def _proposed(page: Page, settings: Settings) -> Iterator[Any]:
    def sample(kind: Kind, name: str, source: str, **fields: Any) -> Sample:
        fields |= {"date": page.date, "step_columns": page.step_columns}
        return Sample(kind, name, page.id, page.url, source, **fields)

    if page.drop_reason is None:
        group = sample(
            Kind.GROUP,
            page.id,
            page.title or "",
            text=page.summary,
            removed=page.removed,
            wanted=page.products,
            names=page.product_names,
            prices=page.product_prices,
            currency=page.currency,
            evidence=page.evidence,
        )
        yield from enough_photos(group, settings.groups)
    images = _alt_images(page, settings)
    for number, (image, placement) in enumerate(zip(images, placements(page), strict=False)):
        evidence = page.evidence and evidence_about(image.alt, page.evidence)
        name = f"{page.id}-{number}"
        pair = sample(Kind.PAIR, name, image.alt, wanted=[image.urls], evidence=evidence)
        if reason := screen_alt(image.alt, settings.alt_text):
            yield from pair.drop(reason, image.alt)
        else:
            key = f"{site_of(page.url)} {' '.join(image.alt.casefold().split())}"
            yield beam.pvalue.TaggedOutput("pairs", (key, (placement, pair)))
