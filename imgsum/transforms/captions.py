"""Turns alt texts and product names into captions."""

from collections.abc import Iterable
from dataclasses import replace

from imgsum.engine.transform import Rows
from imgsum.filters.proposals import by_name, can_stand_in
from imgsum.filters.text.category_path import levels_of
from imgsum.filters.text.cleaning import Dirty
from imgsum.filters.text.splitting import keys_of
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.manifest import AddedColumn
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.text import Cleaned, Evidence, ShopText, TextKind
from imgsum.schemas.work import AnnotationRequest, Failure, TextAnnotation
from imgsum.transforms.common.advice import Threshold
from imgsum.transforms.common.annotate import text_request
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.outcomes import ApplyRule, Outcomes
from imgsum.transforms.common.text_step import TextStep

# A text that is dropped for any other reason, such as profanity, takes its row with it.
_NO_GOODS = (
    Drop.NO_CAPTION,
    Drop.TEXT_UNSURE,
    Drop.CAPTION_UNSURE,
    Drop.CAPTION_FILE_NAME,
    Drop.CAPTION_BOILERPLATE,
)


class CleanCaptions(TextStep):
    """Takes names and boilerplate out of each alt text and product name.

    Takes samples and the annotations of their `caption_questions`. Gives kept and dropped rows.
    """

    version = 8
    things = "captions"
    reasons = {
        Drop.NO_CAPTION: "the alt text or product name mentions no goods",
        Drop.CAPTION_UNSURE: "the caption may have lost its goods or kept a name",
    }
    thresholds = {Drop.CAPTION_UNSURE: Threshold("alt_text.min_confidence", True)}
    columns = [
        AddedColumn(
            of=kind,
            name="caption_confidence",
            type="float",
            meaning="How sure the tagger is that the caption names goods and holds no name, 0 to 1",
        )
        for kind in ("pair", "product")
    ]

    def texts_of(self, sample: Sample) -> list[Dirty]:
        """A group's names, or else the texts that may give the row's caption, the best first."""

        def dirty(text: str, kind: TextKind, is_product_name: bool = False) -> Dirty:
            shop_text = ShopText(text, kind, sample.evidence or Evidence())
            return Dirty(shop_text, sample.language, is_product_name=is_product_name)

        if sample.kind is Kind.GROUP:
            return [dirty(photo.name or "", TextKind.NAME) for photo in sample.photos]
        # As alt texts, names get the back end's check for profanity, which a group's names do not.
        is_name = sample.is_product_name or sample.kind is Kind.PRODUCT
        first = dirty(sample.source, TextKind.ALT, is_name)
        if sample.offer and (levels := levels_of(sample.offer.category or "")):
            return [first, dirty(levels[-1], TextKind.TITLE)]
        return [first, *(dirty(p.name, TextKind.ALT, True) for p in sample.photos if p.name)]

    def expand(self, inputs: tuple[Rows[Sample], Rows[TextAnnotation]]) -> Outcomes:
        least = self.settings.alt_text.min_confidence
        return self.cleaning(inputs) | ApplyRule(lambda row: captioned(row[0], row[1], least))

    def run(self, flow: Flow) -> None:
        flow.take((flow.rows, self.answers(flow)) | self)


def caption_questions(sample: Sample) -> list[AnnotationRequest]:
    return [] if sample.kind is Kind.GROUP else [text_request(sample.source, sample.language)]


def captioned(
    sample: Sample, found: list[Cleaned] | Failure, min_confidence: float
) -> Iterable[Outcome]:
    """Gives a pair its caption, or drops it. A product and a group's photos are captioned where
    possible."""
    if isinstance(found, Failure):
        return sample.drop(found.reason, found.detail)
    sample = replace(sample, evidence=None)
    if sample.kind is Kind.GROUP:
        named = zip(sample.photos, found, strict=True)
        return [replace(sample, photos=[replace(p, caption=name.text) for p, name in named])]
    if sample.kind is Kind.PAIR:
        found = [_if_sure(text, min_confidence) for text in found]
    caption, name = found[0], sample.photos[0].name
    is_poor = caption.drop in _NO_GOODS or (name and _is_one_word_of(caption, found[-1]))
    if is_poor and (found[-1].text if name else can_stand_in(found[-1])):
        # `removed` describes the row's source, which for a product is still its name.
        caption = found[-1] if name else replace(found[-1], removed=caption.removed)
        sample = by_name(sample, name) if name else sample
    # A product that is known only by a model number still has its views and its description.
    if caption.drop and not (sample.kind is Kind.PRODUCT and caption.drop in _NO_GOODS):
        return sample.drop(caption.drop, caption.error or sample.source, caption.confidence)
    photos = [replace(photo, name=None) for photo in sample.photos]
    sample = replace(
        sample, text=caption.text, goods=caption.goods, removed=caption.removed, photos=photos
    )
    return [sample.with_columns(caption_confidence=caption.text and caption.confidence)]


def _if_sure(cleaned: Cleaned, least: float) -> Cleaned:
    if cleaned.text and cleaned.confidence is not None and cleaned.confidence < least:
        return replace(cleaned, text=None, drop=Drop.CAPTION_UNSURE)
    return cleaned


def _is_one_word_of(caption: Cleaned, richer: Cleaned) -> bool:
    words = keys_of(caption.text or "")
    return len(words) == 1 and set(words) < set(keys_of(richer.text or ""))
