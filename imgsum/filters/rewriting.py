"""Applies what a custom step gave for a row, and the rules that need no model."""

from collections.abc import Iterator
from dataclasses import replace

from imgsum.filters.samples import enough_photos, to_ground_again
from imgsum.filters.text.damage import is_damaged
from imgsum.filters.text.profanity import is_profane
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.samples import Outcome, Sample, merged_columns
from imgsum.schemas.settings.dataset import GroupSettings
from imgsum.schemas.work import RowAnnotation

# These columns say where the tagger took a text from, and how sure it was.
_ABOUT_THE_TEXT = "caption_confidence", "caption_source", "summary_confidence", "summary_source"


def row_after(sample: Sample, given: RowAnnotation, limits: GroupSettings) -> Iterator[Outcome]:
    if given.reason:
        yield from sample.drop(given.reason, given.detail)
        return
    sample = replace(sample, step_columns=merged_columns(sample.step_columns, given.step_columns))
    if given.text is not None and (text := " ".join(given.text.split())) != sample.text:
        if reason := _text_failure(text, sample):
            yield from sample.drop(reason, f"as a step rewrote it: {text!r:.200}")
            return
        sample = _with_text(sample, text)
    if given.dropped_photos:
        for dropped in given.dropped_photos:
            yield sample.drop_photo(
                sample.photos[dropped.place].url, dropped.reason, dropped.detail
            )
        gone = {dropped.place for dropped in given.dropped_photos}
        photos = [photo for place, photo in enumerate(sample.photos) if place not in gone]
        sample = replace(to_ground_again(replace(sample, photos=photos)), is_rewritten=True)
    yield from enough_photos(sample, limits)


def _text_failure(text: str, sample: Sample) -> Drop | None:
    if is_damaged(text):
        return Drop.TEXT_DAMAGED
    if not any(map(str.isalpha, text)):
        return Drop.NO_SUMMARY if sample.kind is Kind.GROUP else Drop.NO_CAPTION
    return Drop.PROFANE if is_profane(text, sample.language) else None


def _with_text(sample: Sample, text: str) -> Sample:
    outdated = {name: None for name in _ABOUT_THE_TEXT if name in sample.columns}
    sample = to_ground_again(sample).with_columns(**outdated)
    goods = [phrase for phrase in sample.goods if f" {phrase} " in f" {text} "]
    return replace(sample, text=text, goods=goods, removed=[], is_rewritten=True)
