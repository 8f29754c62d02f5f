"""Plans the downloads of the wanted images that the crawl lacks."""

from collections.abc import Iterator, Mapping
from typing import Any

import apache_beam as beam
from apache_beam.transforms.window import GlobalWindows

from imgsum.engine.joins import Join, LookupEach, keyed
from imgsum.engine.transform import DoFn, Rows, Transform
from imgsum.fetch.log import latest, page_key
from imgsum.fetch.needs import Need, needs_of
from imgsum.fetch.plan import LOOKUPS_AT_ONCE, HostPlan, plan_host, with_servers
from imgsum.filters.rule_failures import attempt
from imgsum.filters.urls import url_key
from imgsum.schemas.fetch import FetchOutcome, FetchRequest, HostLoad
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.fetch import FetchSettings
from imgsum.schemas.work import Capture, Failure
from imgsum.storage.block_file import stored_block_list
from imgsum.transforms.locate import capture_rank, wanted_keys


def wanted_and_page_keys(sample: Sample) -> list[str]:
    return [*wanted_keys(sample), page_key(sample.page_url)]


class LatestOutcomes(Transform):
    """The rows of the fetch log that no later row has replaced, each under its key."""

    def expand(self, log: Rows[FetchOutcome]) -> Any:
        return (keyed(log, "Log", lambda row: url_key(row.url)),) | Join(latest)


class PlanFetch(Transform):
    """From samples, the crawl's captures and the log of earlier fetches: the `FetchRequest`s, and
    each host's `HostLoad`. `block` is the path of a block list."""

    def __init__(
        self, settings: Settings, retry_failed: bool = False, block: str | None = None
    ) -> None:
        super().__init__()
        self._settings, self._retry_failed, self._block = settings, retry_failed, block

    def expand(self, inputs: tuple[Rows[Sample], Rows[Capture], Rows[FetchOutcome]]) -> Any:
        samples, captures, log = inputs
        settings, retry_failed, block = self._settings, self._retry_failed, self._block

        def needs(sample: Sample, known: Mapping[str, Any]) -> list[Need | FetchRequest]:
            blocked = stored_block_list(block) if block else None
            found = attempt(lambda: list(needs_of(sample, known, settings, retry_failed, blocked)))
            if not isinstance(found, Failure):
                return found
            # The log carries the error to the photos' rows in the audit.
            unknown = (urls[:1] for urls in sample.wanted if url_key(urls[0]) not in known)
            return [
                FetchRequest(urls, None, "", failure=found.reason, detail=found.detail)
                for urls in unknown
            ]

        known = (keyed(captures, "Captures"), log | LatestOutcomes()) | "Known" >> beam.Flatten()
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
    """Looks up many hosts at once."""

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
