"""What the report says of each drop reason."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from imgsum.report.advice import Advice
from imgsum.report.findings import FEW_CARDS, Example, Findings
from imgsum.report.gains import SHORT_BY
from imgsum.report.thresholds import MIN_CARDS, THRESHOLDS
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.manifest import Manifest

_HINTS = {
    Drop.FETCH_ADDRESS_REFUSED: "If these hosts are your own, admit them with --fetch-allow CIDR.",
    Drop.BLOCKED: "What the block list names is never shown.",
}


class Rejects(NamedTuple):
    reason: Drop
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
        causes = _causes_of_short_groups(findings) if reason is Drop.TOO_FEW_IMAGES else {}
        helping = [
            one
            for one in advice
            if reason in one.change.reasons
            or (one.groups and not causes.keys().isdisjoint(one.change.reasons))
        ]
        notes = list(_notes(reason, count, manifest, findings, has_advice=bool(helping)))
        yield Rejects(reason, count, notes, helping, near, others)


def _notes(
    reason: Drop, count: int, manifest: Manifest, findings: Findings, has_advice: bool
) -> Iterator[str]:
    settings, threshold = manifest.settings, THRESHOLDS.get(reason)
    if reason is Drop.TOO_FEW_IMAGES:
        causes = [
            f"{groups:,} lost most photos as {cause}" if cause else f"{groups:,} list too few goods"
            for cause, groups in _causes_of_short_groups(findings).items()
        ]
        needed = f"A group needs {settings['groups']['min_images']} photos."
        yield f"{needed} Of these, {'; '.join(causes)}." if causes else needed
    elif reason is Drop.NOT_MULTI_PRODUCT and threshold:
        if few := findings.sums[FEW_CARDS]:
            yield f"Fewer product cards than {MIN_CARDS.stated(settings)}: {few:,}."
        if few < count:
            yield f"Too few signs of a listing: {count - few:,}. {threshold.hint(settings)}"
    elif reason is Drop.UNSAFE and threshold:
        yield f"The limit is {threshold.stated(settings)}."
    elif threshold and not has_advice:
        yield threshold.hint(settings)
    elif reason in _HINTS:
        yield _HINTS[reason]
    for step in manifest.steps:
        if step.own and reason in step.reasons:
            yield f"Dropped by your step {step.name}."


def _causes_of_short_groups(findings: Findings) -> dict[str, int]:
    sums = sorted(findings.sums.items(), key=lambda item: (-item[1], item[0]))
    return {key.removeprefix(SHORT_BY): n for key, n in sums if key.startswith(SHORT_BY)}
