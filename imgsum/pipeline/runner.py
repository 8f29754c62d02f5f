"""Where a job's pipelines run: on this machine's cores, or wherever the Beam options say."""

from argparse import ArgumentError
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import apache_beam as beam
import grpc
import loky
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import (
    DebugOptions,
    DirectOptions,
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

from imgsum.archives.remote import is_http
from imgsum.pipeline.flattens import PortablePipeline
from imgsum.pipeline.options import LocalOptions
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.storage import files
from imgsum.transforms.pools import Pool
from imgsum.transforms.shuffle import SpillingPipeline

_LOCAL_RUNNERS = {"", "direct", "switchingdirect", "fnapi"}
_JOB_SERVER_SECONDS = 10


@dataclass(frozen=True)
class Runner:
    flags: tuple[str, ...]
    name: str
    """Beam's name for it, in lower case and without "Runner"."""
    cores: int
    """How many this process spreads work over: 1 when Beam's own workers do that."""
    in_process: bool = False
    """Whether the pipelines run in this process, as they do by default."""

    @property
    def is_local(self) -> bool:
        return self.name in _LOCAL_RUNNERS

    @property
    def processes(self) -> Pool:
        return Pool(self.cores, processes=True, beam_flags=self.flags, owner=id(self))

    @property
    def threads(self) -> Pool:
        return Pool(self.cores)

    def pipeline(self, stage: str, spill_folder: str) -> beam.Pipeline:
        options = (LocalOptions if self.is_local else PipelineOptions)(list(self.flags))
        # Beam takes annotations for its own hints and misreads some. Checked on clusters alone,
        # they would fail there, at a late stage, what works locally.
        options.view_as(TypeOptions).pipeline_type_check = False
        # Beam's default local runner would try to download Prism.
        if self.in_process:
            pipeline = SpillingPipeline(FnApiRunner(), options)
            pipeline.spill_folder = spill_folder
            return pipeline
        if self.is_local:
            return beam.Pipeline(FnApiRunner(), options)
        cloud = options.view_as(GoogleCloudOptions)
        cloud.job_name = f"{cloud.job_name or 'imgsum'}-{stage}"
        # Workers import all that they run, and these would be paid for at every stage.
        setup = options.view_as(SetupOptions)
        setup.save_main_session = bool(setup.save_main_session)
        options.view_as(DebugOptions).add_experiment("disable_logging_submission_environment")
        try:
            return (beam.Pipeline if self.name == "dataflow" else PortablePipeline)(options=options)
        except ValueError as error:
            raise UsageError(" ".join(str(error).split())) from None

    def run(self, pipeline: beam.Pipeline) -> None:
        try:
            result = pipeline.run()
        finally:
            # Their memory is then free for the next stage's model.
            self.processes.stop_processes()
        try:
            result.wait_until_finish()
        except KeyboardInterrupt:
            # Or the cluster would go on writing, and spending, beside the next run.
            with suppress(Exception):
                result.cancel()
            raise

    def check_storage(self, inputs: Sequence[str], out: str) -> None:
        for path in {path.partition("://")[0]: path for path in inputs}.values():
            if not is_http(path) and not path.startswith("file://"):
                files.check_input(path)
        files.check_output(out)

    def check_reaches(self, paths: Sequence[str]) -> None:
        local = next((path for path in paths if files.is_local(path)), None)
        if self.name == "dataflow" and local:
            raise UsageError(f"Dataflow's workers cannot reach the local path {local}: use gs://")


def choose_runner(flags: Sequence[str], workers: int | None) -> Runner:
    """Also gives this process's file systems their options, such as --s3_endpoint_url."""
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
    in_process = False
    if name in _LOCAL_RUNNERS:
        # Only here: a job server takes options that Beam's SDK does not know.
        if unknown:
            raise UsageError(f"unknown option {unknown[0].partition('=')[0]}")
        in_process = options.view_as(DirectOptions).direct_running_mode == "in_memory"
    elif name == "dataflow":
        _check_dataflow(options)
    else:
        _check_job_server(name, options.view_as(PortableOptions))
    FileSystems.set_options(options)
    cores = (workers or loky.cpu_count()) if in_process else 1
    return Runner(tuple(flags), name, cores, in_process)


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
    """A bad value is refused here, where Beam would print its whole usage and exit."""
    parser = _BeamArgumentParser(
        allow_abbrev=False, conflict_handler="resolve", exit_on_error=False
    )
    for group in PipelineOptions.__subclasses__():
        group._add_argparse_args(parser)
    try:
        return list(parser.parse_known_args(flags)[1])
    except ArgumentError as error:
        raise UsageError(str(error)) from None
