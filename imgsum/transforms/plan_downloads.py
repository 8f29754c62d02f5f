"""Plans the downloads in a job of its own, so that users get a forecast before they start."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import apache_beam as beam
from apache_beam.transforms.window import GlobalWindows

from imgsum.engine.jobs import Checkpoint
from imgsum.engine.joins import Join, LookupEach, keyed
from imgsum.engine.progress import note
from imgsum.engine.transform import DoFn, Rows
from imgsum.fetch.forecast import forecast
from imgsum.fetch.needs import Need, needs_of
from imgsum.fetch.plan import LOOKUPS_AT_ONCE, HostPlan, plan_host, with_servers
from imgsum.filters.rule_failures import attempt
from imgsum.filters.urls import url_key
from imgsum.schemas.fetch import FetchOutcome, FetchRequest, HostLoad
from imgsum.schemas.ids import bucket
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings.fetch import FetchSettings
from imgsum.schemas.work import Capture, Failure
from imgsum.storage.block_file import stored_block_list
from imgsum.storage.units import Unit, UnitWriter
from imgsum.storage.work_tables import ALIASES, CAPTURES, HOST_LOADS, REQUESTS, SITE_REFUSALS
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.fetched import (
    FetchStep,
    LatestOutcomes,
    fetch_log,
    located,
    wanted_and_page_keys,
)
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.locate import capture_rank

_REQUESTS_A_CLUSTER_WORKER = 100_000


class PlanDownloads(FetchStep):
    """With --fetch, lists the wanted images that the crawl lacks, by host."""

    def run(self, flow: Flow) -> None:
        build, root, folder = flow.build, flow.root, flow.plan.checkpoint.folder
        requests, loads = self._planned(flow)
        # A local run makes one share of the requests for each core. With more shares than cores,
        # some would wait behind a share that holds a very large host.
        wanted = sum(n for key, n in build.counts.items() if key.startswith("photos/"))
        on_cluster = max(build.runner.parallelism, math.ceil(wanted / _REQUESTS_A_CLUSTER_WORKER))
        shares = build.runner.cores if build.runner.is_local else on_cluster

        def write(share: str, rows: Iterable[FetchRequest]) -> Iterator[Unit]:
            with UnitWriter(root, f"{folder}/{share}") as writer:
                for row in rows:
                    writer.add(REQUESTS, row)
            yield writer.unit

        by_share = keyed(requests, "ByShare", lambda request: f"{bucket(request.key, shares):05}")
        flow.plan.keep((by_share,) | "Shares" >> Join(write))
        flow.write(HOST_LOADS, loads)

    def finish(self, build: Build, job: Checkpoint) -> None:
        loads = (load for unit in job.units() for load in unit.rows(build.root, HOST_LOADS))
        shares = sum(unit.has(REQUESTS) for unit in job.units())
        for line in forecast(loads, self.settings.fetch, shares):
            note(line)
        if not shares:
            self.mark_done(build)

    def _planned(self, flow: Flow) -> tuple[Rows[FetchRequest], Rows[HostLoad]]:
        build, samples, captures = flow.build, flow.rows, flow.read(CAPTURES)
        settings, retry_failed, block = self.settings, build.retry_failed, build.block
        if build.counts[ALIASES.name] or build.counts[SITE_REFUSALS.name]:
            captures = located(flow, [captures])

        def needs(sample: Sample, known: Mapping[str, Any]) -> list[Need | FetchRequest]:
            blocked = stored_block_list(block)
            found = attempt(lambda: list(needs_of(sample, known, settings, retry_failed, blocked)))
            if not isinstance(found, Failure):
                return found
            # The error goes into the fetch log, and from there into the photos' audit rows.
            unknown = (urls[:1] for urls in sample.wanted if url_key(urls[0]) not in known)
            return [
                FetchRequest(urls, None, "", failure=found.reason, detail=found.detail)
                for urls in unknown
            ]

        logged = fetch_log(flow) | LatestOutcomes()
        known = (keyed(captures, "Captures"), logged) | "Known" >> beam.Flatten()
        needed = (
            (samples, known)
            | LookupEach(wanted_and_page_keys, _crawl_then_log)
            | "Needs" >> beam.FlatMapTuple(needs).with_output_types(Any)
        )
        planned = (
            (keyed(_only(Need, needed, "Needed"), "ByHost", lambda need: need.host),)
            | "Hosts" >> Join(lambda host, same: plan_host(host, same, settings.fetch))
            | "Servers" >> beam.ParDo(_FindServers(settings.fetch))
        )
        requests = _only(FetchRequest, needed, "Skipped"), _only(FetchRequest, planned, "Planned")
        return requests | "Requests" >> beam.Flatten(), _only(HostLoad, planned, "Loads")


def _only(kind: type, rows: Rows[Any], label: str) -> Any:
    return rows | label >> beam.Filter(lambda row: isinstance(row, kind))


def _crawl_then_log(row: Capture | FetchOutcome) -> tuple[Any, ...]:
    return (0, capture_rank(row)) if isinstance(row, Capture) else (1,)


class _FindServers(DoFn):
    """Resolves host names in batches, so that many DNS lookups run at once."""

    def __init__(self, settings: FetchSettings) -> None:
        self._settings = settings

    def start_bundle(self) -> None:
        self._plans: list[HostPlan] = []

    def process(self, row: Any) -> Iterator[Any]:
        if not isinstance(row, HostPlan):
            yield row
            return
        self._plans.append(row)
        if len(self._plans) == 8 * LOOKUPS_AT_ONCE:
            yield from self.finish_bundle()

    def finish_bundle(self) -> Iterator[Any]:
        plans, self._plans = self._plans, []
        yield from map(GlobalWindows.windowed_value, with_servers(plans, self._settings))
