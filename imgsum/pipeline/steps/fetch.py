"""Downloads what the crawl lacks: one job plans, so that the cost can be told, and one fetches."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import apache_beam as beam

from imgsum.engine.jobs import Checkpoint, Plan, run_job
from imgsum.engine.joins import Join, keyed
from imgsum.engine.local_runner import raise_if_stopped
from imgsum.engine.progress import Gauge, note
from imgsum.engine.tables import Generate
from imgsum.engine.transform import MapUnits, Spread
from imgsum.fetch.forecast import forecast
from imgsum.fetch.log import trusted_certificates
from imgsum.fetch.repair import remember_sizes, repair
from imgsum.fetch.store import (
    FETCHED,
    LOG,
    WARC,
    expired_logs,
    fetch_into,
    fetched_files,
    logged_photos,
    logs_beside,
    verdicts_in,
)
from imgsum.pipeline.step import Build, Flow, step
from imgsum.schemas.crawl import Part
from imgsum.schemas.drops import Drop
from imgsum.schemas.fetch import FetchOutcome, FetchRequest
from imgsum.schemas.ids import bucket, digest
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.input import InputSettings
from imgsum.sources.inputs import find_parts
from imgsum.storage import files
from imgsum.storage.tables import read_table
from imgsum.storage.units import Unit, UnitWriter
from imgsum.storage.work_tables import (
    ALIASES,
    CAPTURES,
    HOST_LOADS,
    REQUESTS,
    SAMPLES,
    SITE_REFUSALS,
)
from imgsum.transforms.fetch import PlanFetch
from imgsum.transforms.locate import ApplySiteRefusals, LocateImages

_REQUESTS_A_CLUSTER_WORKER = 100_000
_WHOLE_FILES = InputSettings(part_bytes=2**40)


def fetch_state(build: Build) -> object:
    """What decides a build's downloads, besides its inputs and settings."""
    if not build.settings.fetch.enabled:
        return _stored(build), False
    return _stored(build), trusted_certificates(), expired_logs(build.root, build.began)


def _stored(build: Build) -> dict[str, int]:
    return fetched_files(build.root) | _input_logs(build)


def _input_logs(build: Build) -> dict[str, int]:
    return logs_beside(part.path for part in build.parts)


def fetched_parts(build: Build) -> list[Part]:
    """What was once fetched into this folder is always used, with or without --fetch."""
    if not any(name.endswith(WARC) for name in fetched_files(build.root)):
        return []
    return find_parts([files.join(build.root, FETCHED)], _WHOLE_FILES)


def fetch_log(flow: Flow) -> Any:
    folder = files.join(flow.root, FETCHED)
    return (
        flow.plan.pipeline
        | "Logs" >> Generate(lambda: files.listing(folder, suffix=LOG))
        | "SpreadLogs" >> Spread()
        | "ReadLogs" >> beam.FlatMap(lambda path: read_table(path, FetchOutcome))
    )


def logged(flow: Flow) -> list[Any]:
    """This folder's log, and what sites' rules said in any fetched/ folder among the inputs."""
    found = [fetch_log(flow)] if fetched_files(flow.root) else []
    if logs := list(_input_logs(flow.build)):
        paths = flow.plan.pipeline | "InputLogs" >> Generate(lambda: logs)
        found.append(
            paths | "SpreadInputLogs" >> Spread() | "Verdicts" >> beam.FlatMap(verdicts_in)
        )
    return found


def located(flow: Flow, captures: list[Any]) -> Any:
    """The best capture of each URL that the flow's samples want, among these."""
    every = captures | "AllCaptures" >> beam.Flatten()
    if flow.build.counts[SITE_REFUSALS.name]:
        every = (every, flow.read(SITE_REFUSALS)) | ApplySiteRefusals()
    if not flow.build.counts[ALIASES.name]:
        return (flow.rows, every, every) | LocateImages(hops=0)
    return (flow.rows, every, flow.read(ALIASES)) | LocateImages(flow.settings.images.max_redirects)


def _download(build: Build) -> object:
    settings, root = build.settings, build.root
    if damaged := repair(root):
        others = f" and {len(damaged) - 1:,} more" if damaged[1:] else ""
        remedy = "is fetched again" if settings.fetch.enabled else "can be had again with --fetch"
        note(f"Damaged or missing: {damaged[0]}{others}. What was lost {remedy}.")
    if not (settings.fetch.enabled or (build.retry_failed and fetched_files(root))):
        return _stored(build)

    def record() -> Checkpoint:
        block = build.block and files.name_of(build.block)
        wanted = build.done[-1].key, settings.groups, settings.images, settings.fetch, block
        return Checkpoint(root, "fetch", digest(wanted, build.retries, fetch_state(build))[:12])

    if not (fetched := record()).is_done:
        planned = Checkpoint.fresh(root, "plan-fetch")
        run_job(build.runner, planned, "Planning downloads", partial(_plan, build))
        loads = (load for unit in planned.units() for load in unit.rows(root, HOST_LOADS))
        workers = sum(unit.has(REQUESTS) for unit in planned.units())
        for line in forecast(loads, settings.fetch, workers):
            note(line)
        if workers:
            gauge = Gauge("URLs", planned.counts["to_fetch"], lambda: logged_photos(root))
            download = Checkpoint.fresh(root, "download")
            run_job(build.runner, download, "Fetching", partial(_fetch, build, planned), gauge)
            remember_sizes(root)
        (fetched := record()).finish([])
    build.kept_work.append(fetched)
    return _stored(build)


@step(
    version=3,
    reasons=[reason for reason in Drop if reason.startswith("fetch_")],
    prepare=_download,
)
def fetch(flow: Flow) -> None:
    """With --fetch, downloads the wanted images that the crawl lacks."""


def _plan(build: Build, plan: Plan) -> None:
    flow, root, folder = Flow(build, plan, SAMPLES), build.root, plan.checkpoint.folder
    is_direct = not build.counts[ALIASES.name] and not build.counts[SITE_REFUSALS.name]
    crawled = flow.read(CAPTURES)
    inputs = flow.rows, crawled if is_direct else located(flow, [crawled]), fetch_log(flow)
    requests, loads = inputs | PlanFetch(build.settings, build.retry_failed, build.block)
    # Locally each core gets one share, so that no host waits for a core that a huge host holds.
    wanted = build.counts["photos/group"] + build.counts["photos/pair"]
    on_cluster = max(build.runner.parallelism, math.ceil(wanted / _REQUESTS_A_CLUSTER_WORKER))
    shares = build.runner.cores if build.runner.is_local else on_cluster

    def write(share: str, rows: Iterable[FetchRequest]) -> Iterator[Unit]:
        with UnitWriter(root, f"{folder}/{share}") as writer:
            for row in rows:
                writer.add(REQUESTS, row)
        yield writer.unit

    by_share = keyed(requests, "ByShare", lambda request: f"{bucket(request.key, shares):05}")
    plan.keep((by_share,) | "Shares" >> Join(write))
    plan.write(HOST_LOADS, loads)


def _fetch(build: Build, planned: Checkpoint, plan: Plan) -> None:
    shares = plan.units_of("requests", planned) | beam.Filter(lambda unit: unit.has(REQUESTS))
    plan.keep(shares | MapUnits(partial(_fetch_share, root=build.root, settings=build.settings)))


def _fetch_share(share: Unit, root: str, settings: Settings) -> Unit:
    fetch_into(root, share.prefix, share.rows(root, REQUESTS), settings, raise_if_stopped)
    return Unit("", {})
