from urllib.parse import urljoin

import pytest
from selectolax.lexbor import LexborHTMLParser
from warcio import ArchiveIterator

from imgsum.demo import shops, write_demo_crawl
from imgsum.filters.grounding import Claim, GroundingSettings, ground_all
from tests.models.drawn import default_vision


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "demo.warc.gz"
    write_demo_crawl(path)
    return path


@pytest.fixture(scope="module")
def photos(crawl):
    """By listing, in page order."""
    with crawl.open("rb") as file:
        records = ArchiveIterator(file, check_digests="raise")
        bodies = {r.rec_headers["WARC-Target-URI"]: r.content_stream().read() for r in records}
    return {
        listing: [
            bodies[urljoin(listing.url, image.attributes["src"])]
            for image in LexborHTMLParser(bodies[listing.url]).css("img")
        ]
        for listing in shops.LISTINGS
    }


def test_the_crawl_is_the_same_every_time(crawl, tmp_path):
    write_demo_crawl(tmp_path / "again.warc.gz")
    assert (tmp_path / "again.warc.gz").read_bytes() == crawl.read_bytes()


def test_every_product_has_a_photo_of_its_own(photos):
    distinct = {photo for some in photos.values() for photo in some}
    assert len(distinct) == sum(listing.products for listing in shops.LISTINGS) < 80


@pytest.mark.parametrize("listing", [*shops.KEPT, shops.OTHER_GOODS], ids=lambda it: it.heading)
def test_the_model_recognises_the_drawings(photos, listing):
    facts = default_vision().annotate(photos[listing][:3])
    (grounding,) = ground_all([Claim(listing.heading.lower(), facts)], None, GroundingSettings())
    assert grounding.photos == (3 if listing in shops.KEPT else 0)
