"""What a build has downloaded, and where the crawl holds the images that its samples want."""

from collections.abc import Sequence
from typing import Any

import apache_beam as beam

from imgsum.engine.joins import Join, keyed
from imgsum.engine.progress import note
from imgsum.engine.tables import Generate
from imgsum.engine.transform import Rows, Spread, Transform
from imgsum.fetch.log import latest, page_key, trusted_certificates
from imgsum.fetch.repair import repair
from imgsum.fetch.store import (
    FETCHED,
    LOG,
    WARC,
    expired_logs,
    fetched_files,
    logs_beside,
    verdicts_in,
)
from imgsum.filters.urls import url_key
from imgsum.schemas.crawl import Part
from imgsum.schemas.fetch import FetchOutcome
from imgsum.schemas.ids import digest
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings.input import InputSettings
from imgsum.sources.inputs import find_parts
from imgsum.storage import files
from imgsum.storage.tables import read_table
from imgsum.storage.work_tables import ALIASES, SITE_REFUSALS
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.locate import ApplySiteRefusals, LocateImages, wanted_keys
from imgsum.transforms.common.step import SideStep, Step

_MARKER = "work/fetched.key"
_WHOLE_FILES = InputSettings(part_bytes=2**40)


def fetch_state(build: Build) -> object:
    """What decides a build's downloads, besides its inputs and settings."""
    if not build.settings.fetch.enabled:
        return stored_downloads(build), False
    return (
        stored_downloads(build),
        FetchStep.version,
        trusted_certificates(),
        expired_logs(build.root, build.began),
    )


def stored_downloads(build: Build) -> dict[str, int]:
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
    """Reads this folder's fetch log, and the verdicts of sites' rules that are logged in any
    fetched/ folder among the inputs."""
    found = [fetch_log(flow)] if fetched_files(flow.root) else []
    if logs := list(_input_logs(flow.build)):
        paths = flow.plan.pipeline | "InputLogs" >> Generate(lambda: logs)
        found.append(
            paths | "SpreadInputLogs" >> Spread() | "Verdicts" >> beam.FlatMap(verdicts_in)
        )
    return found


def located(flow: Flow, captures: list[Any]) -> Any:
    """Finds the best of `captures` for each URL that the flow's samples want."""
    every = captures | "AllCaptures" >> beam.Flatten()
    if flow.build.counts[SITE_REFUSALS.name]:
        every = (every, flow.read(SITE_REFUSALS)) | ApplySiteRefusals()
    if not flow.build.counts[ALIASES.name]:
        return (flow.rows, every, every) | LocateImages(hops=0)
    return (flow.rows, every, flow.read(ALIASES)) | LocateImages(flow.settings.images.max_redirects)


def wanted_and_page_keys(sample: Sample) -> list[str]:
    return [*wanted_keys(sample), page_key(sample.page_url)]


class LatestOutcomes(Transform):
    """The latest row of the fetch log for each URL, keyed by that URL."""

    def expand(self, log: Rows[FetchOutcome]) -> Any:
        return (keyed(log, "Log", lambda row: url_key(row.url)),) | Join(latest)


def repair_downloads(build: Build) -> None:
    if damaged := repair(build.root):
        others = f" and {len(damaged) - 1:,} more" if damaged[1:] else ""
        is_on = build.settings.fetch.enabled
        remedy = "is fetched again" if is_on else "can be had again with --fetch"
        note(f"Damaged or missing: {damaged[0]}{others}. What was lost {remedy}.")


class FetchStep(SideStep):
    """A step that runs with --fetch, or with --retry-failed in a folder that has downloads."""

    version = 3

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        retries = build.retry_failed and fetched_files(build.root)
        has_photos = build.export and not build.export.restores
        return (
            [cls(build.settings)]
            if (build.settings.fetch.enabled or retries) and not has_photos
            else []
        )

    def is_needed(self, build: Build) -> bool:
        path = files.join(build.root, _MARKER)
        return not files.exists(path) or files.read(path) != self._state(build)

    def mark_done(self, build: Build) -> None:
        """Records that fetched/ is complete for these samples, so the next run skips fetching."""
        files.write(files.join(build.root, _MARKER), self._state(build))

    def _state(self, build: Build) -> bytes:
        settings, block = self.settings, build.removing.key
        wanted = build.done[-1].key, settings.groups, settings.images, settings.fetch, block
        return digest(self.version, wanted, build.retries, fetch_state(build)).encode()
