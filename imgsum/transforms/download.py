"""Downloads the planned images. The fetcher itself is in fetch/."""

from collections.abc import Iterator
from functools import partial

import apache_beam as beam

from imgsum.engine.jobs import Checkpoint
from imgsum.engine.local_runner import raise_if_stopped
from imgsum.engine.progress import Gauge
from imgsum.engine.transform import MapUnits
from imgsum.fetch.repair import remember_sizes
from imgsum.fetch.store import fetch_into, logged_photos
from imgsum.schemas.drops import TRANSIENT, Drop
from imgsum.schemas.settings import Settings
from imgsum.storage.units import Unit
from imgsum.storage.work_tables import REQUESTS
from imgsum.transforms.common.advice import Change, Threshold
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.fetched import FetchStep
from imgsum.transforms.common.flow import Flow


class Download(FetchStep):
    """With --fetch, downloads the wanted images into fetched/."""

    reasons = {
        Drop.FETCH_BAD_URL: "not a valid http or https URL",
        Drop.FETCH_ADDRESS_REFUSED: "the host has no public address",
        Drop.FETCH_ROBOTS: "robots.txt forbids the URL",
        Drop.FETCH_ROBOTS_UNREACHABLE: "the host's robots.txt or other rules could not be read",
        Drop.FETCH_HOST_CAP: "the limit on URLs for one host was reached",
        Drop.FETCH_DNS: "the host name did not resolve",
        Drop.FETCH_CONNECTION: "the connection failed or broke",
        Drop.FETCH_TLS: "the host's certificate was refused",
        Drop.FETCH_TIMEOUT: "the download took too long",
        Drop.FETCH_TOO_LARGE: "the download was larger than the size limit",
        Drop.FETCH_REDIRECTS: "the download was redirected too many times",
        Drop.FETCH_THROTTLED: "the host kept asking for fewer requests",
        Drop.FETCH_SERVER_ERROR: "the host answered with a server error",
        Drop.FETCH_REFUSED: "the host answered that the image is gone or forbidden",
    }
    thresholds = {
        Drop.FETCH_HOST_CAP: Threshold("fetch.cap"),
        Drop.FETCH_TIMEOUT: Threshold("fetch.deadline"),
        Drop.FETCH_TOO_LARGE: Threshold("fetch.max_bytes"),
    }

    def run(self, flow: Flow) -> None:
        planned = flow.plan.units_of("requests", flow.build.side_jobs[-1])
        fetch = MapUnits(partial(_fetch_share, root=flow.root, settings=self.settings))
        flow.plan.keep(planned | beam.Filter(lambda unit: unit.has(REQUESTS)) | fetch)

    def finish(self, build: Build, job: Checkpoint) -> None:
        remember_sizes(build.root)
        self.mark_done(build)

    def gauge(self, build: Build) -> Gauge:
        planned = build.side_jobs[-1].counts["to_fetch"]
        return Gauge("URLs", planned, lambda: logged_photos(build.root))

    @classmethod
    def advice(cls, settings: Settings) -> Iterator[Change]:
        if not settings.fetch.enabled:
            yield Change(
                "fetch",
                "Download the photos that the crawl lacks",
                "Requests them from the shops' hosts. Some will be gone or refused.",
                (Drop.NOT_IN_CRAWL,),
                flag="--fetch",
                keeps_photo=lambda row: True,
            )
        yield Change(
            "retry",
            "Try again what failed for a transient reason",
            "Check the network first. Only the failed requests are repeated.",
            (*sorted(TRANSIENT), Drop.IMAGE_UNCHECKED, Drop.TEXT_UNCHECKED),
            flag="--retry-failed",
            keeps_photo=lambda row: True,
            keeps_page=lambda scores: scores.get("cards", 0) >= settings.groups.min_images,
        )


def _fetch_share(share: Unit, root: str, settings: Settings) -> Unit:
    fetch_into(root, share.prefix, share.rows(root, REQUESTS), settings, raise_if_stopped)
    return Unit("", {})
