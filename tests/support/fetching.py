"""Lanes and settings for fetching from loopback servers."""

from imgsum.fetch.lanes import fetch_lanes
from imgsum.schemas.fetch import Lane, PhotoTask
from imgsum.schemas.settings import Settings
from tests.support.archives import JPEG
from tests.support.servers import reply

PHOTO = reply(JPEG)


def quick(convert=False, **fetch):
    fetch = {"allow": ["127.0.0.0/8"], "rate": 1e6, "backoff": 0, **fetch}
    return Settings.model_validate({"fetch": fetch, "images": {"convert": convert}})


def lane(server, count, interval=0.0, name=""):
    photos = [PhotoTask([server.url(f"/{name}{index}")]) for index in range(count)]
    return Lane(server.host, photos, interval)


def downloads_of(lanes, settings):
    return (download for result in fetch_lanes(lanes, settings) for download in result.downloads)
