"""Cancels jobs through Flink's REST API, since Beam's job server only stops waiting for them."""

import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import grpc
import requests
from apache_beam.options.pipeline_options import (
    FlinkRunnerOptions,
    PipelineOptions,
    PortableOptions,
)
from apache_beam.portability.api import beam_job_api_pb2
from apache_beam.runners.runner import PipelineState

_CALL_SECONDS = 60
_CANCEL_SECONDS = 300
_ENDED = {"FINISHED", "FAILED", "CANCELED"}


@dataclass(frozen=True)
class FlinkJob:
    url: str
    """The base URL of Flink's REST API."""
    name: str
    result: Any

    def cancel(self) -> None:
        """Returns once the job has stopped, even one that had not yet reached Flink."""
        deadline = time.monotonic() + _CANCEL_SECONDS
        while time.monotonic() < deadline:
            may_yet_arrive = self._is_active_in_beam()
            jobs = self._call("GET", "jobs/overview")["jobs"]
            active = [j for j in jobs if j["name"] == self.name and j["state"] not in _ENDED]
            if not active and not may_yet_arrive:
                return
            for job in active:
                self._call("PATCH", f"jobs/{job['jid']}")
            time.sleep(0.5)
        raise TimeoutError(f"Flink has not stopped it in {_CANCEL_SECONDS} seconds")

    def _is_active_in_beam(self) -> bool:
        try:
            return not PipelineState.is_terminal(self.result.state)
        except grpc.RpcError:  # FlinkRunner stops its job server on Ctrl-C
            return False

    def _call(self, method: str, path: str) -> Any:
        reply = requests.request(method, f"{self.url}/{path}", timeout=_CALL_SECONDS)
        # 404 or 409: the job has just ended.
        if method == "GET" or reply.status_code not in (404, 409):
            reply.raise_for_status()
        return reply.json()


def flink_job(result: Any, name: str, options: PipelineOptions) -> FlinkJob | None:
    """None for another runner's job, and for a Flink inside the job server."""
    master = options.view_as(FlinkRunnerOptions).flink_master
    endpoint = options.view_as(PortableOptions).job_endpoint
    if master.startswith("[") and endpoint and endpoint != "embed":
        master = _master_of_job_server(result, name)
    if master in ("[auto]", "[local]", "[collection]"):
        return None
    return FlinkJob(rest_url(master, endpoint), name, result)


def rest_url(master: str, job_endpoint: str | None) -> str:
    """The URL of Flink's REST API. A bare host name gets Flink's port. A full URL keeps its path
    and port, since it may be a proxy's."""
    url = urlsplit(master if "://" in master else f"http://{master}")
    address = url.netloc if "://" in master or url.port else f"{url.netloc}:8081"
    job_server = (job_endpoint or "").rpartition(":")[0]
    # That means the job server's host.
    if job_server and url.hostname in ("localhost", "127.0.0.1"):
        address = address.replace(url.hostname, job_server)
    return f"{url.scheme}://{address}{url.path.rstrip('/')}"


def was_not_retried(result: Any, error: Exception) -> bool:
    """Whether Flink gave up on a job at its first failure, other than an error of imgsum's."""
    # Beam has no public way to a job's messages.
    texts = (message.message_response.message_text for message in getattr(result, "_messages", []))
    is_refusal = "imgsum.schemas.errors." in str(error)
    return not is_refusal and any("NoRestartBackoffTimeStrategy" in text for text in texts)


def _master_of_job_server(result: Any, name: str) -> str:
    """Flink's address, which the job server records among the job's options."""
    try:
        request = beam_job_api_pb2.GetJobsRequest()
        jobs = result._job_service.GetJobs(request, timeout=_CALL_SECONDS).job_info
    except grpc.RpcError:  # not every job server lists its jobs
        jobs = []
    options = next((dict(job.pipeline_options) for job in jobs if job.job_name == name), {})
    return str(options.get("beam:option:flink_master:v1") or "[auto]")
