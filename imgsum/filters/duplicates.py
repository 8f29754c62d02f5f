"""Finds the photos that repeat within a group, or that training shares with a held-out split, and
chooses among the samples that have the same photos."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

from imgsum.filters.copies import bucket_keys, copies_among
from imgsum.filters.samples import enough_photos
from imgsum.filters.shortening import short_fit, short_summary, shortened
from imgsum.filters.text.splitting import keys_of
from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.fingerprint import without_sketches
from imgsum.schemas.samples import Outcome, Photo, Sample, Split
from imgsum.schemas.settings.dataset import GroupSettings

_TRUE_FIT = 0.5

# These are shuffled, and a plain tuple pickles several times as fast as a named one.
Use = tuple[str, bytes, str, str, str]
"""One use of a photo: (its hash, its fingerprint, the sample's site, the sample's id, a description
of the sample if it is held out and otherwise "")."""
Verdict = tuple[str, str, str]
"""(A photo's hash, the smallest hash among its copies, a held-out sample that has one or "")."""


def uses_by_bucket(sample: Sample) -> Iterator[tuple[str, Use]]:
    """Each use of the sample's photos, keyed by bucket. A photo's hash is a bucket too, since the
    same file may appear elsewhere without a fingerprint."""
    is_held_out = sample.split is not Split.TRAIN
    row = f"{sample.split} {sample.kind} {sample.page_url}" if is_held_out else ""
    site = site_of(sample.page_url)
    for photo in sample.photos:
        yield photo.original, (photo.original, b"", "", sample.id, row)
        fingerprint = without_sketches(photo.fingerprint)
        for key in bucket_keys(fingerprint):
            yield key, (photo.original, fingerprint, site, sample.id, row)


def verdicts(bucket: Iterable[Use]) -> dict[str, Verdict]:
    """The verdict on each photo in the bucket that has a copy or is held out, by its hash."""
    photos: dict[str, tuple[str, bytes]] = {}
    held_out: dict[str, str] = {}
    for original, fingerprint, site, _, row in bucket:
        photos[original] = min((site, fingerprint), photos.get(original, (site, fingerprint)))
        if row:
            held_out[original] = min(row, held_out.get(original, row))
    found = {original: (original, original, row) for original, row in held_out.items()}
    if len(photos) > 1:
        originals = sorted(photos)
        sites, fingerprints = zip(*map(photos.__getitem__, originals), strict=True)
        for members in copies_among(fingerprints, sites):
            copies = [originals[member] for member in members]
            row = min((held_out[copy] for copy in copies if copy in held_out), default="")
            found |= {copy: (copy, copies[0], row) for copy in copies}
    return found


def without_copies(
    sample: Sample, verdicts: Iterable[Verdict], limits: GroupSettings
) -> Iterator[Outcome]:
    """Drops a training sample's held-out photos, and keeps only the largest of copies in a group.

    A feed's categories share many products, so its validation rows lose the test's photos too.

    An exported group keeps its similar photos: its build already told them apart, with the whole
    crawl to compare against.
    """
    copy_of: dict[str, str] = {}
    held_out: dict[str, str] = {}
    for original, least, row in verdicts:
        if least < copy_of.get(original, original):
            copy_of[original] = least
        is_tested = row.startswith(Split.TEST) and sample.split is Split.VALIDATION
        if (row and sample.split is Split.TRAIN) or (is_tested and sample.split_key):
            held_out[original] = min(row, held_out.get(original, row))
    kept: dict[str, Photo] = {}
    for photo in sample.photos:
        if row := held_out.get(photo.original, ""):
            yield sample.drop_photo(photo.url, Drop.HELD_OUT_PHOTO, f"in {row}")
            continue
        least = photo.original
        while least in copy_of:
            least = copy_of[least]
        photo = photo if least == photo.identity else replace(photo, copy_of=least)
        if sample.dataset:
            least = photo.sha256
        elif first := kept.get(least):
            photo, smaller = sorted((first, photo), key=lambda p: -p.width * p.height)
            yield sample.drop_photo(smaller.url, Drop.IMAGE_REPEATED, f"as {photo.url}")
        kept[least] = photo
    yield from enough_photos(replace(sample, photos=list(kept.values())), limits)


def best_of(same: Iterable[Sample]) -> Sample:
    """Of samples with the same photos, the one that stays. Copies of a photo differ a little in
    fit, so the text is chosen first, and then the most pixels among the samples with that text."""
    if next(iter(same)).kind is Kind.GROUP:
        return _best_group(same)
    caption = min(same, key=lambda sample: (_poverty(sample), sample.precedence)).text
    return min((sample for sample in same if sample.text == caption), key=lambda s: s.precedence)


def _poverty(sample: Sample) -> tuple[bool, float, bool, bool, int, float]:
    """Puts the longest caption that fits its photo first. An alt text describes this very photo,
    so it comes before a product's name unless it is one word."""
    fit, words = sample.photos[0].fit, len(keys_of(sample.text or ""))
    shortfall = 0 if fit is None else max(0, _TRUE_FIT - fit)
    is_name = json.loads(sample.step_columns or "{}").get("caption_source") == "name"
    return words == 0, shortfall, words == 1, is_name, -words, -(fit or 0)


def _best_group(same: Iterable[Sample]) -> Sample:
    """If a shop shows the same photos under another summary, the words that they give no evidence
    for did not choose them, and are deleted."""

    def misfit(group: Sample) -> tuple[object, ...]:
        return -short_fit(group), -len(keys_of(short_summary(group))), group.precedence

    summary = short_summary(min(same, key=misfit))
    alike = (group for group in same if short_summary(group) == summary)
    best = min(alike, key=lambda group: (group.text != summary, group.precedence))
    rivals = (g for g in same if g.language == best.language and not g.is_published_with(best))
    return shortened(best) if any(group.text != best.text for group in rivals) else best
