"""What the report says of each drop reason."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from imgsum.recipe import THRESHOLDS, meaning_of
from imgsum.report.advice import Advice
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.manifest import Manifest
from imgsum.schemas.vision import LABELS_PER_PHOTO
from imgsum.transforms.scan import MIN_CARDS, MIN_CATEGORY
from imgsum.transforms.survey.findings import PAGES_UNDER, Example, Findings
from imgsum.transforms.survey.gains import SHORT_BY

_SEVERAL_CAUSES = (Drop.TOO_FEW_IMAGES, Drop.NOT_MULTI_PRODUCT, Drop.NOT_SHOPPING)
_HINTS: dict[str, str] = {
    Drop.FETCH_ADDRESS_REFUSED: "If these hosts are your own, admit them with --fetch-allow CIDR.",
    Drop.BLOCKED: "What the block list names is never shown.",
}


class Rejects(NamedTuple):
    reason: str
    meaning: str
    total: int
    notes: list[str]
    advice: list[Advice]
    near: list[Example]
    """The nearest misses."""
    others: list[Example]


def rejects_of(
    kind: Kind, manifest: Manifest, findings: Findings, advice: Sequence[Advice]
) -> Iterator[Rejects]:
    for reason, count in manifest.counts[kind].dropped.items():
        near = findings.listed(f"near/{kind}/{reason}")
        others = [e for e in findings.listed(f"rejects/{kind}/{reason}") if e not in near]
        is_short = reason == Drop.TOO_FEW_IMAGES
        causes = _causes_of_short_groups(findings) if is_short and kind is Kind.GROUP else {}
        if is_short and kind is Kind.PRODUCT:
            helping = [one for one in advice if one.products]
            notes = ["A product needs one photo. Its views' reasons say why it has none."]
        else:
            helping = [
                one
                for one in advice
                if reason in one.change.reasons
                or (one.groups and not causes.keys().isdisjoint(one.change.reasons))
            ]
            notes = list(_notes_by_cause(reason, count, manifest, findings))
        notes += [
            *_hints(reason, manifest.settings, has_advice=bool(helping)),
            *(
                f"Dropped by your step {s.name}."
                for s in manifest.steps
                if s.own and reason in s.reasons
            ),
        ]
        yield Rejects(reason, meaning_of(reason, manifest), count, notes, helping, near, others)


def _notes_by_cause(
    reason: str, count: int, manifest: Manifest, findings: Findings
) -> Iterator[str]:
    """Splits the count of a reason that has several causes, since each has its own remedy."""
    settings = manifest.settings
    if reason == Drop.TOO_FEW_IMAGES:
        causes = [
            f"{groups:,} lost photos mostly because {meaning_of(cause, manifest)}"
            if cause
            else f"{groups:,} had too few goods"
            for cause, groups in _causes_of_short_groups(findings).items()
        ]
        needed = f"A group needs {settings['groups']['min_images']} photos."
        yield f"{needed} Of these groups, {'; '.join(causes)}." if causes else needed
    elif reason == Drop.NOT_MULTI_PRODUCT:
        limit = THRESHOLDS[reason]
        if cards := findings.sums[PAGES_UNDER + MIN_CARDS.setting]:
            yield f"Fewer product cards than {MIN_CARDS.stated(settings)}: {cards:,}."
        if signs := findings.sums[PAGES_UNDER + limit.setting]:
            yield f"Too few signs of a listing: {signs:,}. {limit.hint(settings)}"
        if neither := count - cards - signs:
            yield f"Neither the cards nor the signs of a listing: {neither:,}."
    elif reason == Drop.NOT_SHOPPING:
        if classified := findings.sums[PAGES_UNDER + MIN_CATEGORY.setting]:
            yield f"In none of google.categories: {classified:,}. {MIN_CATEGORY.hint(settings)}"
        if signs := count - classified:
            yield f"Too few signs of a shop: {signs:,}. {THRESHOLDS[reason].hint(settings)}"


def _hints(reason: str, settings: Mapping[str, Any], has_advice: bool) -> Iterator[str]:
    threshold = None if reason in _SEVERAL_CAUSES else THRESHOLDS.get(reason)
    if reason == Drop.UNSAFE and threshold:
        yield f"The limit is {threshold.stated(settings)}."
        if settings["vision"]["backend"] == "google":
            yield f"For Google's SafeSearch it is google.adult = {settings['google']['adult']}."
    elif reason == Drop.UNGROUNDED and settings["grounding"]["top_labels"] == LABELS_PER_PHOTO:
        yield "grounding.top_labels is at its highest."
    elif reason == Drop.NOT_IN_CRAWL and settings["fetch"]["enabled"]:
        yield "--fetch requests no photo that is blocked, or that its group could not use."
    elif threshold and not has_advice:
        yield threshold.hint(settings)
    elif reason in _HINTS:
        yield _HINTS[reason]


def _causes_of_short_groups(findings: Findings) -> dict[str, int]:
    sums = sorted(findings.sums.items(), key=lambda item: (-item[1], item[0]))
    return {key.removeprefix(SHORT_BY): n for key, n in sums if key.startswith(SHORT_BY)}
