from collections import defaultdict
from types import SimpleNamespace

import pytest

from examples.place import write_crawl, write_map, write_photo
from imgsum.places import service
from imgsum.places.settings import PlaceSettings


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """The services' waits pass at once, and `clock.now` adds them up."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(service, "monotonic", lambda: clock.now)
    monkeypatch.setattr(service, "sleep", lambda wait: setattr(clock, "now", clock.now + wait))
    monkeypatch.setattr(service, "_turns", defaultdict(service._Turn))
    return clock


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """Shared, so that the gazetteer is indexed once."""
    return str(tmp_path_factory.mktemp("places-cache"))


@pytest.fixture(scope="session")
def settings(cache):
    fetch = {"rate": 1000.0, "backoff": 0.0}
    return PlaceSettings.model_validate({"cache_dir": cache, "fetch": fetch})


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    write_photo(folder / "photo.jpg")
    write_map(folder / "town.osm.pbf")
    write_crawl(folder / "crawl.warc.gz")
    return folder
