"""Starts a Python worker whenever Flink asks for one: python -m deploy.flink.workers PORT

Beam's own pool listens on every interface, and outside its container image it gives a worker
neither the pipeline's options nor a log.
"""

import multiprocessing
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from apache_beam.portability.api import beam_fn_api_pb2 as messages
from apache_beam.portability.api import beam_fn_api_pb2_grpc as services
from apache_beam.portability.api import beam_provision_api_pb2, beam_provision_api_pb2_grpc
from apache_beam.runners.worker import sdk_worker_main
from google.protobuf import json_format

# Each job gets new workers. Forked from a process that has imported Beam, they start at once.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(["deploy.flink.workers", "imgsum.transforms"])


class Pool(services.BeamFnExternalWorkerPoolServicer):
    def __init__(self) -> None:
        self._workers: dict[str, Any] = {}

    def StartWorker(self, request: Any, context: Any) -> Any:  # noqa: N802
        worker = _processes.Process(target=_work, args=[request.SerializeToString()])
        worker.start()
        self._workers[request.worker_id] = worker
        return messages.StartWorkerResponse()

    def StopWorker(self, request: Any, context: Any) -> Any:  # noqa: N802
        if worker := self._workers.pop(request.worker_id, None):
            worker.kill()
            worker.join()
        return messages.StopWorkerResponse()


def _work(serialized: bytes) -> None:
    request = messages.StartWorkerRequest.FromString(serialized)
    with grpc.insecure_channel(request.provision_endpoint.url) as channel:
        job = beam_provision_api_pb2_grpc.ProvisionServiceStub(channel).GetProvisionInfo(
            beam_provision_api_pb2.GetProvisionInfoRequest(),
            metadata=[("worker_id", request.worker_id)],
        )
    os.environ.update(
        WORKER_ID=request.worker_id,
        PIPELINE_OPTIONS=json_format.MessageToJson(job.info.pipeline_options),
        CONTROL_API_SERVICE_DESCRIPTOR=str(request.control_endpoint),
        RUNNER_CAPABILITIES=" ".join(job.info.runner_capabilities),
    )
    try:
        sdk_worker_main.main([])
    finally:
        os._exit(0)  # or the threads of a dead task manager's bundles would work on


def main(port: str) -> None:
    server = grpc.server(ThreadPoolExecutor())
    services.add_BeamFnExternalWorkerPoolServicer_to_server(Pool(), server)
    server.add_insecure_port(f"127.0.0.1:{port}")
    server.start()
    server.wait_for_termination()


if __name__ == "__main__":
    main(sys.argv[1])
