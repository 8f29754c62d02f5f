"""Turns alt texts and product names into captions."""

from collections.abc import Iterable
from dataclasses import replace

from imgsum.engine.transform import Rows
from imgsum.filters.text.cleaning import Dirty
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.manifest import AddedColumn
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.text import Cleaned, Evidence, ShopText, TextKind
from imgsum.schemas.work import AnnotationRequest, Failure, TextAnnotation
from imgsum.transforms.common.annotate import text_request
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.outcomes import ApplyRule, Outcomes
from imgsum.transforms.common.text_step import TextStep


class CleanCaptions(TextStep):
    """Takes names and boilerplate out of each alt text and product name.

    Takes samples and the annotations of their `caption_questions`. Gives kept and dropped rows.
    """

    version = 3
    things = "captions"
    reasons = {Drop.NO_CAPTION: "the alt text names no goods"}
    columns = [
        AddedColumn(
            of="pair",
            name="caption_confidence",
            type="float",
            meaning="How sure the tagger is that the caption names goods and holds no name, 0 to 1",
        )
    ]

    def texts_of(self, sample: Sample) -> list[Dirty]:
        evidence = sample.evidence or Evidence()
        if sample.kind is Kind.PAIR:
            alt = ShopText(sample.source, TextKind.ALT, evidence)
            return [Dirty(alt, sample.language, is_product_name=sample.is_product_name)]
        names = (ShopText(photo.name or "", TextKind.NAME, evidence) for photo in sample.photos)
        return [Dirty(name, sample.language) for name in names]

    def expand(self, inputs: tuple[Rows[Sample], Rows[TextAnnotation]]) -> Outcomes:
        return self.cleaning(inputs) | ApplyRule(lambda row: captioned(*row))

    def run(self, flow: Flow) -> None:
        flow.take((flow.rows, self.answers(flow)) | self)


def caption_questions(sample: Sample) -> list[AnnotationRequest]:
    return [text_request(sample.source, sample.language)] if sample.kind is Kind.PAIR else []


def captioned(sample: Sample, found: list[Cleaned] | Failure) -> Iterable[Outcome]:
    """Gives a pair its caption, or drops it. A group's photos are captioned where possible."""
    if isinstance(found, Failure):
        return sample.drop(found.reason, found.detail)
    sample = replace(sample, evidence=None)
    if sample.kind is Kind.GROUP:
        named = zip(sample.photos, found, strict=True)
        return [replace(sample, photos=[replace(p, caption=name.text) for p, name in named])]
    (alt,) = found
    if alt.drop:
        return sample.drop(alt.drop, alt.error or sample.source, alt.confidence)
    sample = replace(sample, text=alt.text, goods=alt.goods, removed=alt.removed)
    return [sample.with_columns(caption_confidence=alt.confidence)]
