"""A gallery often holds a size chart or a label, which only its pixels give away."""

from collections.abc import Iterable
from dataclasses import replace

from imgsum.filters.samples import enough_photos
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.samples import Outcome, Photo, Sample
from imgsum.schemas.vision import CHARTS
from imgsum.transforms.common.step import Step


class DropCharts(Step):
    """Takes size charts, tables and logos out of products and pairs."""

    def process(self, sample: Sample) -> Iterable[Outcome]:
        # A listing's card shows a product, even if that is a printed chart.
        if sample.kind is Kind.GROUP:
            yield sample
            return
        for photo in filter(_is_chart, sample.photos):
            yield sample.drop_photo(photo.url, Drop.NOT_A_PHOTO, f"it shows {photo.labels[0]}")
        photos = [photo for photo in sample.photos if not _is_chart(photo)]
        yield from enough_photos(replace(sample, photos=photos), self.settings.groups)


def _is_chart(photo: Photo) -> bool:
    return bool(photo.labels) and photo.labels[0] in CHARTS
