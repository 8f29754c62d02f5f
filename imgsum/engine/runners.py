"""Where a job's pipelines run: on this machine's cores, or wherever the Beam options say."""

import math
import os
from argparse import ArgumentError
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import apache_beam as beam
import grpc
from apache_beam.options.pipeline_options import (
    DebugOptions,
    FlinkRunnerOptions,
    GoogleCloudOptions,
    PipelineOptions,
    PortableOptions,
    SetupOptions,
    StandardOptions,
    TypeOptions,
    WorkerOptions,
    _BeamArgumentParser,
)
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from imgsum.engine.cluster_jobs import run_on_cluster
from imgsum.engine.local_runner import LocalRunner
from imgsum.engine.portable import PortablePipeline
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.ids import digest
from imgsum.storage import files

_LOCAL_RUNNERS = {"", "direct", "switchingdirect", "fnapi"}
_JOB_SERVER_SECONDS = 10
_NO_TIMEOUT = 365 * 24 * 3600


@dataclass(frozen=True)
class Runner:
    flags: tuple[str, ...]
    name: str
    """Beam's name for it, in lower case and without "Runner"."""
    local: LocalRunner | None = None
    """imgsum's own runner, unless the flags name a runner or give a `--direct_` option."""

    @property
    def is_local(self) -> bool:
        return self.name in _LOCAL_RUNNERS

    @property
    def cores(self) -> int:
        """The number of cores that the local runner uses, or 1 with any other runner."""
        return self.local.cores if self.local else 1

    @property
    def parallelism(self) -> int:
        """How many tasks run at once, as far as the flags tell."""
        given = PipelineOptions(list(self.flags)).view_as(FlinkRunnerOptions).parallelism
        return max(self.cores, int(given))

    def pipeline(self, job: str, root: str) -> beam.Pipeline:
        options = (_LocalOptions if self.is_local else PipelineOptions)(list(self.flags))
        # Beam reads annotations as type hints and gets some wrong. The local runner never checks
        # them, so a pipeline that works locally could otherwise fail late on a cluster.
        options.view_as(TypeOptions).pipeline_type_check = False
        if self.local:
            self.local.root = root
        if self.is_local:
            # DirectRunner chooses between FnApiRunner and Prism, which it would download.
            return beam.Pipeline(self.local or FnApiRunner(), options)
        cloud = options.view_as(GoogleCloudOptions)
        # The same for each run of one job in one folder, so that Dataflow never runs two at once.
        cloud.job_name = f"{cloud.job_name or 'imgsum'}-{job}{digest(root)[:4]}"
        portable = options.view_as(PortableOptions)
        # Some job servers apply this timeout to the whole job, and not only to connecting.
        portable.job_server_timeout = _NO_TIMEOUT
        # With 0, Flink ends a worker, and its models, between one task and the next.
        portable.environment_cache_millis = portable.environment_cache_millis or 1000
        # Saving the main session and listing the packages slow every job, and workers need neither.
        setup = options.view_as(SetupOptions)
        setup.save_main_session = bool(setup.save_main_session)
        options.view_as(DebugOptions).add_experiment("disable_logging_submission_environment")
        try:
            return (beam.Pipeline if self.name == "dataflow" else PortablePipeline)(options=options)
        except ValueError as error:
            raise UsageError(" ".join(str(error).split())) from None

    def run(self, pipeline: beam.Pipeline) -> None:
        if self.is_local:
            pipeline.run().wait_until_finish()
        else:
            run_on_cluster(pipeline)

    def close(self) -> None:
        if self.local:
            self.local.close()

    def check_storage(self, inputs: Sequence[str], out: str) -> None:
        for path in {path.partition("://")[0]: path for path in inputs}.values():
            files.check_input(path)
        files.check_output(out)

    def check_reaches(self, paths: Sequence[str]) -> None:
        local = next((path for path in paths if files.is_local(path)), None)
        if self.name == "dataflow" and local:
            raise UsageError(f"Dataflow's workers cannot reach the local path {local}: use gs://")


def choose_runner(flags: Sequence[str], workers: int | None) -> Runner:
    if workers is not None and workers < 1:
        raise UsageError(f"workers = {workers}: should be at least 1")
    unknown = _unknown_flags(flags)
    options = PipelineOptions(list(flags))
    typed = options.view_as(StandardOptions).runner or ""
    name = typed.rpartition(".")[2].lower().removesuffix("runner")
    known = {runner.rpartition(".")[2].lower() for runner in StandardOptions.ALL_KNOWN_RUNNERS}
    if name not in _LOCAL_RUNNERS and "." not in typed and f"{name}runner" not in known:
        raise UsageError(f"unknown runner {typed!r}")
    if name == "dask":
        raise UsageError("DaskRunner loses rows without an error, so imgsum does not run on it")
    local = None
    if name in _LOCAL_RUNNERS:
        # A cluster's job server may take options that Beam's SDK does not know.
        if unknown:
            raise UsageError(f"unknown option {unknown[0].partition('=')[0]}")
        if not name and not any(flag.startswith("--direct_") for flag in flags):
            local = LocalRunner(workers or _cores())
    elif name == "dataflow":
        _check_dataflow(options)
    else:
        _check_job_server(name, options.view_as(PortableOptions))
    return Runner(tuple(flags), name, local)


def _cores() -> int:
    """The number of cores that this process may use, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):  # no container, or one without a limit
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores or 1, math.ceil(quota / period))
    return cores or 1


class _LocalOptions(PipelineOptions):  # type: ignore[misc]
    """Caches `view_as`, which Beam calls several times a transform and which builds an argument
    parser each time. That is safe, since a view shares its values with the options."""

    def view_as(self, cls: type) -> Any:
        views = self.__dict__.setdefault("_views", {})
        if cls not in views:
            views[cls] = super().view_as(cls)
        return views[cls]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_views"}


def _check_dataflow(options: PipelineOptions) -> None:
    cloud, setup = options.view_as(GoogleCloudOptions), options.view_as(SetupOptions)
    needed = {
        "--project": cloud.project,
        "--region": cloud.region,
        # Without it, Beam makes a bucket of its own.
        "--temp_location=gs://...": (cloud.temp_location or "").startswith("gs://"),
        "--sdk_container_image (an image that holds imgsum)": (
            options.view_as(WorkerOptions).sdk_container_image
            or setup.extra_packages
            or setup.requirements_file
            or setup.setup_file
        ),
    }
    if missing := [flag for flag, given in needed.items() if not given]:
        raise UsageError(f"DataflowRunner needs {', '.join(missing)}")
    if not cloud.no_auth:
        files.check_google_credentials("Dataflow")


def _check_job_server(name: str, options: PortableOptions) -> None:
    endpoint = options.job_endpoint
    if name == "portable" and not endpoint:
        raise UsageError("PortableRunner needs --job_endpoint=HOST:PORT")
    if not endpoint or endpoint == "embed":
        return
    seconds = min(options.job_server_timeout, _JOB_SERVER_SECONDS)
    with grpc.insecure_channel(endpoint) as channel:
        ready = grpc.channel_ready_future(channel)
        try:
            ready.result(timeout=seconds)
        except grpc.FutureTimeoutError:
            ready.cancel()
            raise ImgsumError(f"no job server answers at {endpoint}") from None


def _unknown_flags(flags: Sequence[str]) -> list[str]:
    """Also refuses a bad value in one line, where Beam would print its whole usage and exit."""
    parser = _BeamArgumentParser(
        allow_abbrev=False, conflict_handler="resolve", exit_on_error=False
    )
    for group in PipelineOptions.__subclasses__():
        group._add_argparse_args(parser)
    try:
        return list(parser.parse_known_args(flags)[1])
    except ArgumentError as error:
        raise UsageError(str(error)) from None
