"""A loopback stand-in for Dataflow's REST API, which runs each job that it accepts."""

import json
import re
import traceback

from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.portability import python_urns
from apache_beam.portability.api import beam_runner_api_pb2 as api
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from imgsum.storage import files
from tests.support.servers import Server, reply

IMAGE = "registry.example/imgsum:test"
_MAX_REQUEST_BYTES = 10_000_000


class Dataflow(Server):
    def __init__(self):
        super().__init__(fallback=self._answer)
        self.RequestHandlerClass = type(
            "Handler", (self.RequestHandlerClass,), {"do_POST": self.RequestHandlerClass.do_GET}
        )
        self.jobs, self.error, self.refusal = [], None, None
        self.name_taken = 0
        """How many of the next jobs meet an active one of their name."""
        self.flags = [
            "--runner=DataflowRunner",
            f"--dataflow_endpoint=http://localhost:{self.port}",
            "--no_auth",
            "--project=test-project",
            "--region=us-central1",
            "--temp_location=gs://shops/temp",
            f"--sdk_container_image={IMAGE}",
        ]

    def _answer(self, handler):
        status, job = 200, {"id": "job", "currentState": "JOB_STATE_FAILED"}
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        if self.refusal:
            status, job = 403, {"error": {"code": 403, "message": self.refusal}}
        elif handler.command == "POST" and self.name_taken:
            self.name_taken -= 1
            job = {"id": "earlier", "clientRequestId": "of the earlier run"}
        elif handler.command == "POST":
            job["currentState"] = self._run(body)
        elif "/messages" in handler.path:
            message = {"messageText": self.error, "messageImportance": "JOB_MESSAGE_ERROR"}
            job = {"jobMessages": [message | {"time": "2026-01-01T00:00:00Z"}]}
        reply(json.dumps(job).encode(), status=status)(handler)

    def _run(self, body):
        """A good job is done at once, which spares the client's five-second polls."""
        try:
            FnApiRunner().run_via_runner_api(self._accepted(body), PipelineOptions([]))
        except Exception:  # noqa: BLE001 - reported as Dataflow reports a worker's error
            self.error = traceback.format_exc()
            return "JOB_STATE_RUNNING"
        return "JOB_STATE_DONE"

    def _accepted(self, body):
        job = json.loads(body)
        assert len(body) < _MAX_REQUEST_BYTES
        assert re.fullmatch(r"[a-z]([-a-z0-9]*[a-z0-9])?", job["name"])
        self.jobs.append(job)
        options = job["environment"]["sdkPipelineOptions"]["options"]
        pipeline = api.Pipeline.FromString(files.read(options["pipelineUrl"]))
        for environment in pipeline.components.environments.values():
            assert api.DockerPayload.FromString(environment.payload).container_image == IMAGE
            environment.Clear()
            environment.urn = python_urns.EMBEDDED_PYTHON
        return pipeline
