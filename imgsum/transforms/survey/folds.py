"""Computes the findings of kept samples and of units of work, on one worker."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from imgsum.filters.hashed_names import PREFIX
from imgsum.filters.redaction import URL, base_name, shown_error
from imgsum.filters.urls import site_of, url_key
from imgsum.schemas.drops import PHOTO_KINDS, RULES_REASONS, Drop, Dropped, Kind
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.shards import TABLES
from imgsum.schemas.text import Removal
from imgsum.storage.block_file import stored_block_list
from imgsum.storage.units import Unit
from imgsum.storage.work_tables import AUDIT, JUDGED_PAGES, OTHER_PAGES, UNGROUNDED
from imgsum.transforms.common.advice import Change, Threshold
from imgsum.transforms.grounding import if_grounded
from imgsum.transforms.scan import MIN_CATEGORY, page_threshold
from imgsum.transforms.survey.findings import (
    PAGES_UNDER,
    PHOTOS_SHOWN,
    SCORED,
    Example,
    Findings,
    random_key,
)
from imgsum.transforms.survey.gains import GAINS, Losses
from imgsum.transforms.survey.scores import Score, bin_of
from imgsum.transforms.survey.statistics import counted_values, measure

_PAGE_COLUMNS = ["url", "language", "title", "drop_reason", "drop_detail", "scores", "removed"]
_LABELS_SHOWN = 3
_PHOTOS_BY_A_SCORE = 4
# Reasons with no examples: a dropped group is shown in place of its photos, and what is blocked
# must not be shown.
UNSAMPLED = (Drop.GROUP_DROPPED, Drop.BLOCKED)
# The details of these reasons quote error messages, which may hold local paths.
_ERRORS = (Drop.STEP_FAILED, Drop.IMAGE_UNCHECKED, Drop.TEXT_UNCHECKED)


def urls_in(example: Example) -> list[str]:
    texts = f"{example.detail} {example.source}"
    return [example.url, example.page_url or "", *URL.findall(texts)]


class Scope(NamedTuple):
    """What a worker must know of the build that it surveys."""

    root: str
    block: str | None
    settings: Settings
    thresholds: Mapping[str, Threshold]
    advice: Sequence[Change]
    scores: Sequence[Score] = ()


class Fold:
    def __init__(self, scope: Scope) -> None:
        self.findings = Findings()
        self.counts: Counter[tuple[str, str]] = Counter()
        self.withheld: set[str] = set()
        """The URL keys of unsafe groups' photos, which no example from any unit may show."""
        self.losses = Losses()
        self.shop_names: set[tuple[str, str]] = set()
        self._scores = scope.scores
        self._root, self._block = scope.root, stored_block_list(scope.block)
        self._thresholds, self._page_limits = scope.thresholds, scope.settings.pages.model_dump()
        self._changes = defaultdict(list)
        for change in scope.advice:
            for reason in change.reasons:
                self._changes[reason].append(change)

    def kept(self, sample: Sample) -> None:
        measure(sample, self.findings.sums)
        self.counts.update(counted_values(sample))
        self.findings.offer(TABLES[sample.kind], (0, random_key(sample.id)), _showing(sample))
        for score in self._scores:
            if score.kind is sample.kind:
                self._count_score(sample, score)

    def unit(self, unit: Unit) -> None:
        if unit.has(JUDGED_PAGES):
            self._note_shop_names(unit)
        for table in filter(unit.has, (OTHER_PAGES, JUDGED_PAGES)):
            for batch in unit.batches(self._root, table, _PAGE_COLUMNS):
                for page in batch.filter(batch["drop_reason"].is_valid()).to_pylist():
                    self._page(page)
        self._audit(unit)
        for sample in unit.rows(self._root, UNGROUNDED):
            row = if_grounded(sample)[0]
            assert isinstance(row, Dropped)
            if not any(self._block.names(p.url, p.sha256, p.original) for p in sample.photos):
                self._reject(row, replace(_showing(sample)(), detail=row.detail))

    def _count_score(self, sample: Sample, score: Score) -> None:
        value = score.of(sample)
        key = f"{SCORED}{score.key}/{bin_of(value)}"
        self.findings.sums[key] += 1
        if value is not None and math.isfinite(value):
            name = f"{'whole' if value == int(value) else 'bin'}/{key}"
            rank = 0, random_key(score.key, sample.id)
            self.findings.offer(name, rank, partial(_scored, sample, score, value))

    def _note_shop_names(self, unit: Unit) -> None:
        for batch in unit.batches(self._root, JUDGED_PAGES, ["url", "evidence"]):
            stated = batch["evidence"].field("site_names").to_pylist()
            for url, names in zip(batch["url"].to_pylist(), stated, strict=True):
                if names:
                    self.shop_names.add((site_of(url), names[0]))

    def _audit(self, unit: Unit) -> None:
        """Adds a unit's audit rows. Examples of pages and of ungrounded samples come from other
        tables, which have more detail."""
        if all(key.startswith("dropped/page/") for key in unit.counts if "dropped/" in key):
            return
        for row in unit.rows(self._root, AUDIT):
            self._count_loss(row)
            if row.reason == Drop.GROUP_DROPPED and row.detail == Drop.UNSAFE:
                self.withheld.add(url_key(row.url))
            if row.kind is not Kind.PAGE and row.reason not in (*UNSAMPLED, Drop.UNGROUNDED):
                self._reject(row, _audited(row))

    def _count_loss(self, row: Dropped) -> None:
        keeping = [c.name for c in self._changes.get(row.reason, ()) if c.keeps_photo(row)]
        if row.kind is Kind.PAIR:
            # A photo gives one pair, however many pages show it.
            self.counts.update((f"{GAINS}{name}/pairs", row.url) for name in keeping)
        elif row.kind is Kind.GROUP:
            self.losses.of(row.page_url or row.url).group = replace(row, detail="")
        elif row.kind is Kind.PRODUCT and row.reason == Drop.TOO_FEW_IMAGES:
            self.losses.of(row.page_url or row.url).lacks_views = True
        elif row.kind is Kind.VIEW and keeping:
            self.losses.of(row.page_url or "").regains_a_view.update(keeping)
        elif row.kind is Kind.IMAGE:
            loss = self.losses.of(row.page_url or "")
            if row.reason == Drop.GROUP_DROPPED:
                loss.usable += 1
            else:
                loss.failed[row.reason] += 1
                loss.regained.update(keeping)

    def _page(self, page: dict[str, Any]) -> None:
        reason, detail, title = page["drop_reason"], page["drop_detail"], page["title"] or ""
        scores, sums = dict(page["scores"]), self.findings.sums
        threshold = page_threshold(reason, scores, self._page_limits)
        value = scores.get(threshold.score) if threshold else None
        if threshold:
            sums[PAGES_UNDER + threshold.setting] += 1
        changes = () if threshold is MIN_CATEGORY else self._changes.get(reason, ())
        sums.update(f"{GAINS}{c.name}/groups" for c in changes if c.keeps_page(scores))
        example = Example(
            page["url"],
            source=title,
            removed=[Removal(**removal) for removal in page["removed"]],
            detail="" if detail == title else detail,
            language=page["language"],
        )
        self._reject(Dropped(Kind.PAGE, page["url"], reason, value=value), example)

    def _reject(self, row: Dropped, example: Example) -> None:
        if self._block and any(map(self._block.names, [row.url, *urls_in(example)])):
            return
        if row.kind is Kind.RECORD or row.reason in _ERRORS or row.reason not in RULES_REASONS:
            example = replace(example, detail=shown_error(example.detail))
        hashes = (photo.sha256 for photo in example.photos)
        drawn = random_key(row.url, row.page_url or "", example.source, example.detail, *hashes)
        name, threshold = f"{row.kind}/{row.reason}", self._thresholds.get(row.reason)
        self.findings.offer(f"rejects/{name}", (0, drawn), lambda: example)
        # A text that matches no photo at all (value 0) is not a near miss.
        if threshold and threshold.wants_more is not None and row.value:
            distance = -row.value if threshold.wants_more else row.value
            self.findings.offer(f"near/{name}", (distance, drawn), lambda: example)


def _audited(row: Dropped) -> Example:
    if row.url.startswith(PREFIX):
        return Example("", detail="" if PREFIX in row.detail else row.detail)
    if row.reason == Drop.UNSAFE and row.kind in PHOTO_KINDS.values():
        return Example("", row.page_url, detail=row.detail)
    if row.reason == Drop.FILE_DAMAGED or not (row.page_url or URL.match(row.url)):
        name = base_name(row.url)  # The URL is an input file's path.
        return Example(name, detail=row.detail.replace(row.url, name))
    return Example(row.url, row.page_url, detail=row.detail)


def _url_of(sample: Sample) -> str:
    return sample.photos[0].url if sample.kind is Kind.PAIR else sample.page_url


def _scored(sample: Sample, score: Score, value: float) -> Example:
    """The sample with only the photos that explain its score: the one that decides it, or for a
    mean a few from the lowest to the highest."""
    photos = sample.photos
    if score.combine:
        photos = [photo for photo in photos if score.of_photo(photo) is not None]
        photos.sort(key=lambda photo: score.of_photo(photo) or 0, reverse=score.combine == "max")
    last, steps = len(photos) - 1, _PHOTOS_BY_A_SCORE - 1
    places = (
        {0} if score.combine in ("min", "max") else {n * last // steps for n in range(steps + 1)}
    )
    few = replace(sample, photos=[photos[place] for place in sorted(places)])
    return replace(_showing(few)(), photo_count=len(sample.photos), score=value)


def _showing(sample: Sample) -> Callable[[], Example]:
    def make() -> Example:
        each = _LABELS_SHOWN if len(sample.photos) == 1 else 1
        labels = Counter(label for photo in sample.photos for label in photo.labels[:each])
        return Example(
            _url_of(sample),
            sample.page_url,
            sample.source,
            sample.text or "(no caption)",
            sample.removed,
            split=sample.split,
            grounding=sample.grounding,
            photo_count=len(sample.photos),
            photos=[
                replace(photo, labels=photo.labels[:2], label_scores=[])
                for photo in sample.photos[:PHOTOS_SHOWN]
            ],
            labels=[label for label, _ in labels.most_common(_LABELS_SHOWN)],
            step_columns=sample.step_columns,
            language=sample.language,
            offer=sample.offer and replace(sample.offer, description=None),
            currency=sample.currency,
        )

    return make
