"""Puts downloaded photos back into a dataset that was published without them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from imgsum.engine.transform import Rows
from imgsum.filters.samples import enough_photos, largest_usable
from imgsum.schemas.drops import Drop
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings.dataset import GroupSettings
from imgsum.schemas.work import Capture, Failure, Probe
from imgsum.transforms.choose_photos import ChoosePhotos
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.outcomes import ApplyRule, Outcomes
from imgsum.transforms.common.probes import WithProbes
from imgsum.transforms.common.step import Step


class RestorePhotos(ChoosePhotos):
    """Gives each row its downloaded photos, where they still have the published hashes."""

    reasons = {
        Drop.PHOTO_CHANGED: "the download is not the photo that was published",
    }

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [cls(build.settings)] if build.export and build.export.restores else []

    def expand(self, inputs: tuple[Rows[Sample], Rows[Probe], Rows[Capture]]) -> Outcomes:
        limits = self.settings.groups
        return inputs | WithProbes() | ApplyRule(lambda j: restored(j[0], j[1], limits))


def restored(
    sample: Sample, probes: Mapping[str, Probe], limits: GroupSettings
) -> Iterator[Outcome]:
    """A photo keeps its published hash and size until `ResizePhotos` checks them."""
    photos = []
    for photo in sample.photos:
        found = largest_usable([photo.url], probes)[1] if sample.wanted else photo
        if isinstance(found, Failure):
            yield sample.drop_photo(photo.url, found.reason, found.detail)
        elif found.original != photo.original:
            yield sample.drop_photo(photo.url, Drop.PHOTO_CHANGED)
        else:
            photos.append(replace(photo, jpeg=found.jpeg, fingerprint=found.fingerprint))
    yield from enough_photos(replace(sample, wanted=[], photos=photos), limits)
