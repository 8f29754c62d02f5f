"""Reduces an export's pages/ to the pages and photos that its rows use."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from imgsum.engine.joins import Join, keyed
from imgsum.engine.transform import Rows
from imgsum.filters.redaction import with_photos
from imgsum.schemas.drops import Kind
from imgsum.schemas.pages import AltImage, Page
from imgsum.schemas.samples import Sample
from imgsum.storage.work_tables import LOADED_PAGES, OTHER_PAGES
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.step import Step


class KeepPagesOfRows(Step):
    """Keeps the pages that gave a row, with only those rows' photos.

    The pages list each photo's other URLs, which a later removal or opt-out may name.
    """

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [cls(build.settings)] if build.export else []

    def run(self, flow: Flow) -> None:
        flow.write(OTHER_PAGES, (flow.read(LOADED_PAGES), flow.rows) | self)

    def expand(self, inputs: tuple[Rows[Page], Rows[Sample]]) -> Rows[Page]:
        return (
            keyed(inputs[0], "Pages", lambda page: f"{page.id.partition('/')[0]} {page.url}"),
            keyed(inputs[1], "Rows", lambda sample: f"{sample.dataset} {sample.page_url}"),
        ) | Join(_used)


def _used(_: str, pages: Iterable[Page], samples: Iterable[Sample]) -> Iterator[Page]:
    def is_in(kind: Kind) -> Callable[[list[str]], bool]:
        used = {url for sample in samples if sample.kind is kind for url in sample.image_urls}
        return lambda urls: not used.isdisjoint(urls)

    in_group, in_pair, in_product = map(is_in, (Kind.GROUP, Kind.PAIR, Kind.PRODUCT))
    dates = {sample.date for sample in samples}
    for page in pages if dates else ():
        # A pair that is captioned by a name has its photo among the cards or the views.
        named = [urls for urls in (*page.products, *page.gallery) if in_pair(urls)]
        with_alt = {url for image in page.alt_images for url in image.urls}
        bare = [AltImage(urls, "") for urls in named if with_alt.isdisjoint(urls)]
        page = replace(page, alt_images=page.alt_images + bare)
        page = with_photos(page, in_group, in_pair, in_product)
        if not page.gallery:
            page = replace(page, name=None, brand=None, category=None, price=None)
        if page.photo_urls and (page.date in dates or None in dates):
            yield page if page.products else replace(page, title=None, summary=None, removed=[])
