"""Downloads what the crawl lacks: one job plans, so that the cost can be told, and one fetches."""

import math
from collections.abc import Iterable, Iterator
from datetime import timedelta
from functools import partial
from typing import Any

import apache_beam as beam

from imgsum.archives.inputs import find_parts
from imgsum.engine.jobs import Checkpoint, Plan, run_job
from imgsum.engine.joins import Collect, Join, keyed
from imgsum.engine.progress import Gauge, note
from imgsum.engine.tables import Generate
from imgsum.engine.transform import MapUnits, Spread
from imgsum.fetch.lanes import host_limits
from imgsum.fetch.units import FETCHED, fetch_unit, logged_urls
from imgsum.pipeline.step import Build, Flow, step
from imgsum.schemas.crawl import Part
from imgsum.schemas.drops import Drop
from imgsum.schemas.ids import bucket, digest
from imgsum.schemas.settings.fetch import FetchSettings
from imgsum.schemas.settings.input import InputSettings
from imgsum.storage import files
from imgsum.storage.tables import read_table
from imgsum.storage.units import Unit, UnitWriter
from imgsum.storage.work_tables import ALIASES, CAPTURES, FETCH_LOG, REQUESTS, SAMPLES
from imgsum.transforms.fetch import PlanFetch, capture_of
from imgsum.transforms.locate import LocateImages

_REQUESTS_A_CLUSTER_WORKER = 100_000
# For the expected time only.
_TYPICAL_DOWNLOAD_SECONDS = 0.3
_BUSIEST = "busiest/"


def fetched_files(root: str) -> list[str]:
    """The names of the WARC files and logs of earlier fetches."""
    return [files.name_of(path) for path in files.listing(files.join(root, FETCHED))]


def fetched_parts(build: Build) -> list[Part]:
    """What was once fetched into this folder is always used, with or without --fetch."""
    if all(name.endswith(FETCH_LOG.suffix) for name in fetched_files(build.root)):
        return []
    reading = InputSettings(part_bytes=build.settings.input.part_bytes)
    return find_parts([files.join(build.root, FETCHED)], reading)


def fetch_failures(flow: Flow) -> list[Any]:
    """Captures that say why a fetched URL has no image."""
    return [_log(flow) | beam.Map(capture_of)] if fetched_files(flow.root) else []


def _log(flow: Flow) -> Any:
    folder = files.join(flow.root, FETCHED)
    return (
        flow.plan.pipeline
        | "Logs" >> Generate(lambda: files.listing(folder, suffix=FETCH_LOG.suffix))
        | "SpreadLogs" >> Spread()
        | "ReadLogs" >> beam.FlatMap(lambda path: read_table(path, FETCH_LOG.record))
    )


def located(flow: Flow, captures: list[Any], aliases: list[Any]) -> Any:
    """The best capture of each URL that the flow's samples want. The inputs' aliases are added."""
    if flow.build.counts[ALIASES.name]:
        aliases = [*aliases, flow.read(ALIASES)]
    every = captures | "AllCaptures" >> beam.Flatten()
    if not aliases:
        return (flow.rows, every, every) | LocateImages(hops=0)
    inputs = flow.rows, every, aliases | "AllAliases" >> beam.Flatten()
    return inputs | LocateImages(flow.settings.images.max_redirects)


def _download(build: Build) -> list[str]:
    settings, root = build.settings, build.root
    if not (settings.fetch.enabled or (build.retry_failed and fetched_files(root))):
        return fetched_files(root)

    def record() -> Checkpoint:
        block = build.block and files.name_of(build.block)
        wanted = build.done[-1].key, settings.groups, settings.images, settings.fetch, block
        return Checkpoint(root, "fetch", digest(wanted, build.retries, fetched_files(root))[:12])

    if not record().is_done:
        planned = Checkpoint.fresh(root, "plan-fetch")
        run_job(build.runner, planned, "Planning downloads", partial(_plan, build))
        if total := planned.counts[REQUESTS.name]:
            note(_forecast(planned, settings.fetch))

            def lay_out(plan: Plan) -> None:
                work = MapUnits(partial(fetch_unit, root=root, settings=settings.fetch))
                plan.keep(plan.units_of("requests", planned) | work)

            gauge = Gauge("URLs", total, lambda: logged_urls(root))
            run_job(build.runner, Checkpoint.fresh(root, "download"), "Fetching", lay_out, gauge)
        record().finish([])
    build.kept_work.append(record())
    return fetched_files(root)


@step(reasons=[reason for reason in Drop if reason.startswith("fetch_")], prepare=_download)
def fetch(flow: Flow) -> None:
    """With --fetch, downloads the wanted images that the crawl lacks."""


def _plan(build: Build, plan: Plan) -> None:
    flow, root, folder = Flow(build, plan, SAMPLES), build.root, plan.checkpoint.folder
    inputs = flow.rows, located(flow, [flow.read(CAPTURES)], []), _log(flow)
    requests = inputs | PlanFetch(build.settings, build.retry_failed, build.block)
    # Locally each core gets one share, so that no host waits for a core that a huge host holds.
    wanted = build.counts["photos/group"] + build.counts["photos/pair"]
    on_cluster = max(build.runner.parallelism, math.ceil(wanted / _REQUESTS_A_CLUSTER_WORKER))
    shares = build.runner.cores if build.runner.is_local else on_cluster

    def write(share: str, rows: Iterable[Any]) -> Iterator[Unit]:
        with UnitWriter(root, f"{folder}/{share}") as writer:
            for row in rows:
                writer.add(REQUESTS, row)
        yield writer.unit

    by_share = keyed(requests, "ByShare", lambda request: f"{bucket(request.key, shares):05}")
    plan.keep((by_share,) | "Shares" >> Join(write))
    _count_hosts(plan, requests, build.settings.fetch)


def _count_hosts(plan: Plan, requests: Any, settings: FetchSettings) -> None:
    def busiest(hosts: Iterable[tuple[str, int]]) -> list[Unit]:
        top = max(((seconds(host, urls), host) for host, urls in hosts), default=None)
        return [Unit("", {_BUSIEST + top[1]: top[0]})] if top else []

    def seconds(host: str, urls: int) -> int:
        limits = host_limits(host, settings)
        return round(urls * max(limits.interval, _TYPICAL_DOWNLOAD_SECONDS) / limits.lanes)

    named = requests | "Hosts" >> beam.FlatMap(lambda r: [] if r.lane is None else [(r.host, 1)])
    hosts = (named,) | "UrlsAHost" >> Join(lambda host, ones: [(host, sum(ones))])
    plan.count("Urls", hosts, lambda host: [("hosts", 1), ("urls", host[1])])
    plan.keep(hosts | "Busiest" >> Collect(busiest))


def _forecast(planned: Checkpoint, settings: FetchSettings) -> str:
    counts = planned.counts
    workers = sum(unit.has(REQUESTS) for unit in planned.units())
    seconds = counts["urls"] * _TYPICAL_DOWNLOAD_SECONDS / (workers * settings.threads)
    cause = ""
    for key, needs in counts.items():
        if key.startswith(_BUSIEST) and needs > seconds:
            seconds, cause = needs, f", set by the limit for {key.removeprefix(_BUSIEST)}"
    line = (
        f"To fetch: {counts['urls']:,} URLs from {counts['hosts']:,} hosts. "
        f"Expected time: about {timedelta(seconds=max(1, round(seconds)))}{cause}."
    )
    capped = counts[REQUESTS.name] - counts["urls"]
    return line + (f" {capped:,} more are past their host's fetch.cap." if capped else "")
