"""Deletes the words of a summary that its photos give no evidence for."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat

from imgsum.filters.naming import is_named_in
from imgsum.filters.text.qualifiers import Qualifier, qualifiers, without
from imgsum.filters.text.rendering import removals
from imgsum.filters.text.splitting import words_of
from imgsum.schemas.languages import ENGLISH
from imgsum.schemas.samples import Sample
from imgsum.schemas.text import Removal


def is_stated(
    qualifier: Qualifier,
    names: Sequence[str | None],
    labels: Sequence[Sequence[str]],
    language: str,
) -> bool:
    """Whether half of the photos have half of its words in their product's name or best label."""

    def states(name: str | None, labelled: Sequence[str]) -> bool:
        about = " ".join([name or "", *labelled[:1]])
        found = sum(is_named_in(word, about, language == ENGLISH) for word in qualifier.words)
        return 2 * found >= len(qualifier.words)

    return 2 * sum(map(states, names or repeat(None), labels)) >= len(labels)


def short_summary(group: Sample) -> str:
    return without(group.text or "", unseen_in(group))


def shortened(group: Sample) -> Sample:
    """The group under its `short_summary`. Its fits are null if no model has scored that text."""
    if not (unseen := unseen_in(group)):
        return group
    return replace(
        group,
        text=without(group.text or "", unseen),
        removed=sorted([*group.removed, *_removals(group, unseen)], key=lambda r: r.start),
        photos=[replace(photo, fit=photo.short_fit) for photo in group.photos],
    )


def short_fit(group: Sample) -> float:
    """The mean fit of the short summary, or else of the whole one, or 0 if neither is known."""
    fits = [photo.fit if photo.short_fit is None else photo.short_fit for photo in group.photos]
    return sum(filter(None, fits)) / len(fits)


def unseen_in(group: Sample) -> list[Qualifier]:
    """Grounding has asked the image model where it could. An export has only names and labels."""
    text, grounding = group.text or "", group.grounding
    if not grounding:
        return []
    found = qualifiers(text, [*group.goods, grounding.word or ""], group.language)
    if grounding.unseen is not None:
        return [each for each in found if text[each.start : each.end] in grounding.unseen]
    names, labels = [p.name for p in group.photos], [p.labels for p in group.photos]
    return [each for each in found if not is_stated(each, names, labels, group.language)]


def _removals(group: Sample, unseen: Sequence[Qualifier]) -> list[Removal]:
    """Where the qualifiers stand in the title. Its remaining words are those of the summary."""
    title, summary = words_of(group.source), words_of(group.text or "")
    kept = [word for word in title if not any(r.start <= word.start < r.end for r in group.removed)]
    if len(kept) != len(summary):  # An export does not know what its build removed.
        return []
    gone = {
        in_title
        for in_title, word in zip(kept, summary, strict=True)
        if any(each.start <= word.start < each.end for each in unseen)
    }
    return removals(group.source, title, ["extra" if word in gone else None for word in title])
