"""The stages that download what the crawl lacks."""

from datetime import timedelta

import apache_beam as beam

from imgsum.archives.inputs import find_parts
from imgsum.fetch.lanes import host_limits
from imgsum.fetch.units import FETCHED, logged_urls
from imgsum.pipeline.images import Crawl, located
from imgsum.pipeline.job import Job
from imgsum.pipeline.pages import scan
from imgsum.pipeline.progress import Gauge, note
from imgsum.pipeline.stage import Plan, Stage
from imgsum.schemas.settings.fetch import FetchSettings
from imgsum.storage import files
from imgsum.storage.units import FETCH_LOG, REQUESTS, SAMPLES, Unit
from imgsum.transforms.base import Rows
from imgsum.transforms.fetch import FetchImages, PlanFetch
from imgsum.transforms.tables import ReadFolder

_REQUESTS_A_CLUSTER_WORKER = 100_000
# For the expected time only.
_TYPICAL_DOWNLOAD_SECONDS = 0.3
_BUSIEST = "busiest/"


def fetched_files(root: str) -> list[str]:
    """The names of the WARC files and logs of earlier fetches."""
    return [files.name_of(path) for path in files.listing(files.join(root, FETCHED))]


def with_fetched(job: Job, scanned: Stage) -> Crawl:
    """What was once fetched into this folder is always used, with or without --fetch."""
    folder, names = files.join(job.root, FETCHED), fetched_files(job.root)
    logs = [name for name in names if name.endswith(FETCH_LOG.suffix)]
    if len(logs) == len(names):
        return Crawl([scanned], logs)
    parts = find_parts([folder], job.settings.input.model_copy(update={"max_files": None}))
    return Crawl([scanned, scan(job, parts, "scan-fetched")], logs)


def fetch(job: Job, scanned: Stage, proposed: Stage) -> None:
    settings = job.settings
    wanted = proposed, settings.groups, settings.images.max_redirects, settings.fetch

    def stage_now() -> Stage:
        return job.stage("fetch", *wanted, job.block, job.retries, fetched_files(job.root))

    if stage_now().is_done:
        return
    planned = job.run(
        job.fresh_stage("plan-fetch"),
        "Planning downloads",
        lambda plan: _plan(job, plan, Crawl([scanned], []), proposed),
    )
    if total := planned.counts[REQUESTS.name]:
        note(_forecast(planned, settings.fetch))

        def lay_out(plan: Plan) -> None:
            crews = plan.holding(planned, REQUESTS)
            plan.keep(crews | FetchImages(job.root, settings, pool=job.runner.processes))

        gauge = Gauge("URLs", total, lambda: logged_urls(job.root))
        job.run(job.fresh_stage("download"), "Fetching", lay_out, gauge)
    stage_now().finish([])


def _plan(job: Job, plan: Plan, crawl: Crawl, proposed: Stage) -> None:
    samples = plan.read(SAMPLES, proposed)
    log = plan.pipeline | ReadFolder(files.join(job.root, FETCHED), FETCH_LOG)
    inputs = samples, located(job, plan, samples, crawl), log
    requests = inputs | PlanFetch(job.settings, job.retry_failed, job.block)
    # Locally each core gets one share, so that no host waits for a core that a huge host holds.
    per_file = 2**62 if job.runner.is_local else _REQUESTS_A_CLUSTER_WORKER
    plan.deal(REQUESTS, requests, rows_per_file=per_file, min_files=job.runner.cores)
    _count_hosts(plan, requests, job.settings.fetch)


def _count_hosts(plan: Plan, requests: Rows, settings: FetchSettings) -> None:
    def seconds(host: str, urls: int) -> tuple[int, str]:
        limits = host_limits(host, settings)
        pace = max(limits.interval, _TYPICAL_DOWNLOAD_SECONDS)
        return round(urls * pace / limits.lanes), host

    hosts = (
        requests
        | "Hosts" >> beam.FlatMap(lambda request: [] if request.lane is None else [request.host])
        | beam.combiners.Count.PerElement()
    )
    plan.count("Urls", hosts, lambda host: {"hosts": 1, "urls": host[1]})
    plan.keep(
        hosts
        | "Seconds" >> beam.MapTuple(seconds)
        | beam.combiners.Top.Largest(1)
        | "Busiest" >> beam.Map(lambda top: Unit("", {_BUSIEST + host: s for s, host in top}))
    )


def _forecast(planned: Stage, settings: FetchSettings) -> str:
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
