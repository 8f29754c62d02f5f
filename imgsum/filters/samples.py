"""The rules for a group, a pair or a product. Each gives the sample that remains, and an audit
row for whatever does not."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest

from imgsum.filters.urls import url_key
from imgsum.schemas.drops import RULES_REASONS, Drop, Kind
from imgsum.schemas.pages import Page
from imgsum.schemas.samples import Outcome, Photo, Sample, merged_columns
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.dataset import GroupSettings
from imgsum.schemas.work import Capture, Failure, PhotoAnnotation, Probe, StepAnnotation

_WHOLE_PAGE = (Drop.OPTED_OUT, Drop.SUPERSEDED, Drop.STEP_FAILED, Drop.RULE_FAILED)
_ABSENT = Failure(Drop.NOT_IN_CRAWL)
_UNCHECKED = PhotoAnnotation("", error="no annotation")
_UNCHANGED = StepAnnotation("")


def gives_samples(page: Page) -> bool:
    """Whether a shop page can give samples. One that is no listing or has no summary gives
    pairs."""
    reason = page.drop_reason
    return not (reason and (reason not in RULES_REASONS or reason in _WHOLE_PAGE))


def choose_photos(
    sample: Sample, probes: Mapping[str, Probe], settings: Settings
) -> Iterator[Outcome]:
    """Chooses one photo for each product, in page order, and drops failed and repeated ones."""
    photos: dict[str, Photo] = {}
    failed: list[Failure] = []
    for urls, name, price in zip_longest(sample.wanted, sample.names, sample.prices):
        url, found = largest_usable(urls, probes)
        if isinstance(found, Failure):
            failed.append(found)
            yield sample.drop_photo(url, found.reason, found.detail, found.value)
        elif found.sha256 in photos:
            yield sample.drop_photo(url, Drop.IMAGE_REPEATED, f"as {photos[found.sha256].url}")
        elif len(photos) >= settings.groups.max_images:
            yield sample.drop_photo(url, Drop.GROUP_FULL)
        else:
            photos[found.sha256] = replace(found, name=name, price=price)
    chosen = replace(sample, wanted=[], names=[], prices=[], photos=list(photos.values()))
    if settings.strict and failed and sample.kind is Kind.GROUP:
        yield from chosen.drop(Drop.FAILING_IMAGE, failed[0].reason.value, len(failed))
    else:
        yield from enough_photos(chosen, settings.groups)


def largest_usable(urls: list[str], probes: Mapping[str, Probe]) -> tuple[str, Photo | Failure]:
    held = [(url, probe) for url in urls if (probe := probes.get(url_key(url)))]
    usable = [photo_of(url, probe) for url, probe in held if probe.jpeg]
    if usable:
        largest = max(usable, key=lambda photo: photo.width * photo.height)
        return largest.url, largest
    failures = [(url, probe.failure) for url, probe in held if probe.failure]
    return max(failures, key=lambda pair: _is_convertible(pair[1]), default=(urls[0], _ABSENT))


def photo_of(url: str, probe: Probe) -> Photo:
    assert probe.jpeg
    return Photo(
        url,
        probe.sha256,
        probe.width,
        probe.height,
        probe.jpeg,
        original_sha256=probe.original_sha256,
        fingerprint=probe.fingerprint,
        unstripped_sha256=probe.unstripped_sha256,
        faces=probe.faces,
    )


def _is_convertible(failure: Failure) -> bool:
    return failure.reason == Drop.NOT_JPEG and bool(failure.value)


def enough_photos(sample: Sample, limits: GroupSettings) -> Iterator[Outcome]:
    count = len(sample.image_urls)
    least = limits.min_images if sample.kind is Kind.GROUP else 1
    if count >= least:
        yield sample
    elif sample.kind is not Kind.PAIR:  # A pair is dropped with its photo.
        yield from sample.drop(Drop.TOO_FEW_IMAGES, f"{count} of the {least} needed", count)


def as_probes(sample: Sample) -> Iterator[Probe]:
    for photo in sample.photos:
        probe = Probe(photo.url, original_sha256=photo.original, fingerprint=photo.fingerprint)
        yield from (replace(probe, sha256=sha256) for sha256 in {photo.sha256, photo.unstripped})


def without_photos(
    sample: Sample, unwanted: Mapping[str, str], reason: str, limits: GroupSettings
) -> Iterator[Outcome]:
    """Drops the photos whose hashes are in `unwanted`, which maps each to its audit detail."""
    for photo in sample.photos:
        if photo.sha256 in unwanted:
            yield sample.drop_photo(photo.url, reason, unwanted[photo.sha256])
    left = [photo for photo in sample.photos if photo.sha256 not in unwanted]
    wanted = [[photo.url] for photo in left] if sample.wanted else []
    yield from enough_photos(replace(sample, photos=left, wanted=wanted), limits)


def safe_photos(
    sample: Sample,
    annotations: Mapping[str, PhotoAnnotation],
    settings: Settings,
    only_edited: bool = False,
) -> Iterator[Outcome]:
    """Attach the Vision back end's annotations. A pornographic photo drops its whole row, and one
    that could not be checked is never used."""
    safe: list[Photo] = []
    worst: float | None = None
    for photo in sample.photos:
        annotation = annotations.get(photo.unstripped, _UNCHECKED)
        if only_edited and not photo.is_edited:
            safe.append(photo)
        elif annotation.error:
            yield sample.drop_photo(photo.url, Drop.IMAGE_UNCHECKED, annotation.error)
        elif annotation.unsafe >= settings.safety.threshold:
            worst = max(worst or 0, annotation.unsafe)
            yield sample.drop_photo(
                photo.url, Drop.UNSAFE, f"score {annotation.unsafe:.2f}", annotation.unsafe
            )
        else:
            safe.append(
                replace(
                    photo,
                    embedding=annotation.embedding or photo.embedding,
                    unsafe=round(annotation.unsafe, 4),
                    labels=annotation.labels,
                    label_scores=annotation.label_scores,
                    is_edited=False,
                )
            )
    checked = replace(sample, photos=safe)
    failed = len(sample.photos) - len(safe)
    if sample.kind is not Kind.PAIR and worst is not None:
        yield from checked.drop(Drop.UNSAFE, f"score {worst:.2f}", worst)
    elif sample.kind is Kind.GROUP and failed and settings.strict:
        yield from checked.drop(Drop.FAILING_IMAGE, Drop.IMAGE_UNCHECKED.value, failed)
    else:
        yield from enough_photos(checked, settings.groups)


def is_opted_out(row: Capture | Probe) -> bool:
    return row.failure is not None and row.failure.reason == Drop.OPTED_OUT


def photos_after(
    sample: Sample, annotations: Mapping[str, StepAnnotation], limits: GroupSettings
) -> Iterator[Outcome]:
    photos: dict[str, Photo] = {}
    for photo in sample.photos:
        found = annotations.get(photo.sha256, _UNCHANGED)
        if found.reason:
            yield sample.drop_photo(photo.url, found.reason, found.detail)
            continue
        if found.replacement:
            photo = _replaced(photo, found.replacement, found.keeps_look)
        if first := photos.get(photo.sha256):
            yield sample.drop_photo(photo.url, Drop.IMAGE_REPEATED, f"as {first.url}")
            continue
        columns = merged_columns(photo.step_columns, found.step_columns)
        photos[photo.sha256] = replace(photo, step_columns=columns)
    sample = replace(sample, photos=list(photos.values()))
    changes = (found for found in annotations.values() if found.reason or found.replacement)
    if not all(found.keeps_look for found in changes):
        sample = to_ground_again(sample)
    yield from enough_photos(sample, limits)


def _replaced(photo: Photo, new: Probe, keeps_look: bool) -> Photo:
    assert new.jpeg
    if not keeps_look:
        photo = replace(photo, is_edited=True, embedding=None, labels=[], text_share=None)
    return replace(
        photo,
        jpeg=new.jpeg,
        sha256=new.sha256,
        width=new.width,
        height=new.height,
        original_sha256=photo.original,
        unstripped_sha256=new.unstripped_sha256,
        faces=photo.faces if new.faces is None else new.faces,
    )


def to_ground_again(sample: Sample) -> Sample:
    """Clears what grounding found. An exported row knows its goods only by its grounded word."""
    word = sample.grounding and sample.grounding.word
    photos = [replace(photo, fit=None) for photo in sample.photos]
    goods = sample.goods or ([word] if word else [])
    return replace(sample, grounding=None, goods=goods, photos=photos)
