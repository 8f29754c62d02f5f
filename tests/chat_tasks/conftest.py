"""A few shops with listings and product pages, built once and exported as tasks."""

from types import SimpleNamespace

import pytest

import imgsum
from tests.export.test_export import export
from tests.report.conftest import datasets  # noqa: F401
from tests.support import scripted
from tests.support.crawls import Crawl, photo

GOODS = {
    "alder.example": ["boots", "lamps", "mugs", "rugs"],
    "birch.example": ["hats", "vases"],
}
STYLES = "Red Leather", "Small Glass", "Striped Cotton", "Round Wooden"


@pytest.fixture(scope="session")
def shops(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    with Crawl(folder / "shops.warc") as crawl:
        for site, kinds in GOODS.items():
            for style, goods in zip(STYLES, kinds, strict=False):
                crawl.shop(f"https://{site}/{goods}", goods)
                views = [photo(goods, f"view{n}") for n in range(3)]
                crawl.product(f"https://{site}/products/{goods}", f"{style} {goods}", views)
    settings = scripted.settings(recipe="full", split={"test_sites": ["birch.example"]})
    imgsum.build(crawl.path, folder / "built", settings, workers=1)
    ready = export(folder / "built", "--tasks", "ALL", "--max-photos", 4, folder / "ready")
    return SimpleNamespace(built=folder / "built", ready=ready)
