import shutil

import pytest

import imgsum
from imgsum.cli.main import main
from tests.full_recipe.test_full_recipe import write_shops
from tests.report import shops
from tests.support import scripted
from tests.support.crawls import Crawl


@pytest.fixture(scope="session")
def crawl(tmp_path_factory):
    return shops.write_crawl(tmp_path_factory.mktemp("crawl") / "shops.warc.gz")


@pytest.fixture(scope="session")
def rebuild(crawl):
    def build(folder, workers=1, **sections):
        settings = scripted.settings(split=shops.SPLIT, **sections)
        imgsum.build(crawl, folder, settings, workers=workers)
        return folder

    return build


@pytest.fixture(scope="session")
def parquet(rebuild, tmp_path_factory):
    return rebuild(tmp_path_factory.mktemp("parquet") / "dataset")


@pytest.fixture(scope="session")
def variant(rebuild, parquet, tmp_path_factory):
    """The same build with other settings, as it is published: without its work folder."""

    def make(**sections):
        folder = shutil.copytree(parquet, tmp_path_factory.mktemp("variant") / "dataset")
        shutil.rmtree(rebuild(folder, **sections) / "work")
        return folder

    return make


@pytest.fixture(scope="session")
def webdataset(variant):
    return variant(output={"format": "webdataset"})


@pytest.fixture(scope="session")
def tfrecord(variant):
    return variant(workers=2, output={"format": "tfrecord"})


@pytest.fixture(scope="session")
def no_pixels(variant):
    return variant(output={"pixels": False})


@pytest.fixture(scope="session")
def blocked(variant, tmp_path_factory):
    path = tmp_path_factory.mktemp("block") / "block.txt"
    path.write_text("\n".join(shops.BLOCK_LIST))
    return variant(block=str(path))


class RankPages(imgsum.PageStep):
    columns = {"rank": (int, "The length of its URL")}

    def process(self, page):
        return {"rank": len(page.url)}


@pytest.fixture(scope="session")
def full(tmp_path_factory):
    """A build by the full recipe, with a score that a step has added."""
    folder = tmp_path_factory.mktemp("full")
    write_shops(crawl := folder / "shops.warc")
    settings = scripted.settings(recipe="full")
    imgsum.build(crawl, folder / "dataset", settings, steps=[RankPages()], workers=1)
    return folder / "dataset"


@pytest.fixture(scope="session")
def nothing_kept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nothing")
    with Crawl(folder / "pages.warc") as crawl:
        crawl.shop(shops.BOOTS, photos=[None] * 6)
    imgsum.build(crawl.path, folder / "dataset", scripted.settings(), workers=1)
    return folder / "dataset"


@pytest.fixture(params=["parquet", "webdataset", "tfrecord", "no_pixels"])
def any_build(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def published(parquet, tmp_path):
    """A copy that a test may damage."""
    return shutil.copytree(parquet, tmp_path / "dataset", ignore=shutil.ignore_patterns("work"))


@pytest.fixture
def command(capsys):
    def run(*arguments):
        capsys.readouterr()
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run


@pytest.fixture
def datasets(monkeypatch, tmp_path):
    """Hugging Face datasets, offline and with a cache of its own."""
    import datasets
    import huggingface_hub

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    return datasets
