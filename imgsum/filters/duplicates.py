"""When photos, or groups, are the same thing twice."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from imgsum.filters.copies import bucket_keys, copies_among
from imgsum.filters.samples import enough_photos
from imgsum.filters.urls import site_of
from imgsum.schemas.drops import Drop
from imgsum.schemas.fingerprint import without_sketches
from imgsum.schemas.samples import Outcome, Photo, Sample, Split
from imgsum.schemas.settings.dataset import GroupSettings

# These are shuffled, and a plain tuple pickles several times as fast as a named one.
Use = tuple[str, bytes, str, str, str]
"""A photo's hash and fingerprint; the site and id of a sample with it; that row, if held out."""
Verdict = tuple[str, str, str]
"""A photo's hash, the least hash among its copies, and a held-out row with one of them or ""."""


def uses_by_bucket(sample: Sample) -> Iterator[tuple[str, Use]]:
    """A photo's own hash is a bucket too, since not every use of it need have a fingerprint."""
    is_held_out = sample.split is not Split.TRAIN
    row = f"{sample.split} {sample.kind} {sample.page_url}" if is_held_out else ""
    site = site_of(sample.page_url)
    for photo in sample.photos:
        yield photo.original, (photo.original, b"", "", sample.id, row)
        fingerprint = without_sketches(photo.fingerprint)
        for key in bucket_keys(fingerprint):
            yield key, (photo.original, fingerprint, site, sample.id, row)


def verdicts(bucket: Iterable[Use]) -> dict[str, Verdict]:
    """By hash, for each of a bucket's photos that has a copy or is held out."""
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
    """Of copies within a group the largest stays, in the place of the first. A published group
    has none left: its photos were told apart among all the look-alikes of its own crawl."""
    copy_of: dict[str, str] = {}
    held_out: dict[str, str] = {}
    for original, least, row in verdicts:
        if least < copy_of.get(original, original):
            copy_of[original] = least
        if row and sample.split is Split.TRAIN:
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
