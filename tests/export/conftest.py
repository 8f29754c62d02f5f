"""Two months of a few shops, whose photos a loopback server also has."""

from types import SimpleNamespace

import pytest

import imgsum
from tests.support import scripted
from tests.support.crawls import Crawl, listing, photo
from tests.support.servers import Server, reply

NOAI = '<meta name="robots" content="noai">'


def shop(crawl, host, goods, seeds, size=(320, 240), **options):
    """Each kind of goods has a page on the server's address, so that nothing leaves loopback."""
    photos = {f"/{goods}/{seed}.jpg": photo(goods, seed, size) for seed in seeds}
    host.routes.update({path: reply(data) for path, data in photos.items()})
    crawl.page(host.url(f"/{goods}"), listing(goods, list(map(host.url, photos)), **options))
    for path, data in photos.items():
        crawl.response(host.url(path), data)


@pytest.fixture(scope="session")
def months(tmp_path_factory):
    folder = tmp_path_factory.mktemp("months")
    with Server(host="127.0.0.2") as one, Server(host="127.0.0.3") as other:
        with Crawl(folder / "may.warc", date="2026-05-01T00:00:00Z") as may:
            shop(may, one, "boots", range(5))
            shop(may, one, "hats", range(6))
            shop(may, one, "rugs", range(6), title="Rugs | mail sales@rugs.example")
            shop(may, other, "lamps", range(7))
        with Crawl(folder / "june.warc", date="2026-06-01T00:00:00Z") as june:
            shop(june, one, "boots", range(2, 8))
            shop(june, one, "hats", range(6), head=NOAI)
            shop(june, other, "mugs", range(6))
        settings = scripted.settings(fetch={"contact": "me@lab.example"})
        for name in ("may", "june"):
            imgsum.build(folder / f"{name}.warc", folder / name, settings, workers=1)
        yield SimpleNamespace(
            folder=folder, may=folder / "may", june=folder / "june", one=one, other=other
        )
