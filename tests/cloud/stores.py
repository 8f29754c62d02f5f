"""moto and the GCS emulator on loopback, each with one bucket."""

import logging
import os
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from http.server import HTTPServer
from pathlib import Path
from unittest import mock

from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions
from gcp_storage_emulator.handlers.buckets import create_bucket
from gcp_storage_emulator.server import RequestHandler
from gcp_storage_emulator.storage import Storage
from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug.serving import make_server

from imgsum.storage import files


@dataclass
class Bucket:
    url: str
    flags: list[str] = field(default_factory=list)
    reads: list[tuple[str, str | None]] = field(default_factory=list)
    """The path and Range header of each GET."""
    slow_downs: int = 0
    """How many of the next requests S3 refuses."""

    def use(self):
        FileSystems.set_options(PipelineOptions(self.flags))
        return self

    def upload(self, folder, name):
        for path in Path(folder).iterdir():
            files.write(f"{self.url}/{name}/{path.name}", path.read_bytes())
        return f"{self.url}/{name}"

    def download(self, name, folder):
        for path, _ in files.walk(f"{self.url}/{name}"):
            relative = path.removeprefix(f"{self.url}/{name}/")
            if not relative.startswith("work/"):
                files.copy(path, str(folder / relative))
        return folder


@contextmanager
def s3():
    bucket, app = Bucket("s3://shops"), create_backend_app("s3")

    def noting(request, respond):
        if request["REQUEST_METHOD"] == "GET":
            bucket.reads.append((request["PATH_INFO"], request.get("HTTP_RANGE")))
        if bucket.slow_downs:
            bucket.slow_downs -= 1
            respond("503 Slow Down", [("Content-Type", "application/xml")])
            error = b"<Error><Code>SlowDown</Code><Message>Reduce your rate</Message></Error>"
            return [] if request["REQUEST_METHOD"] == "HEAD" else [error]
        return app(request, respond)

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    app.test_client().put("/shops")
    with _serving(make_server("127.0.0.1", 0, noting, threaded=True)) as address:
        bucket.flags.append(f"--s3_endpoint_url={address}")
        yield bucket


@contextmanager
def gcs():
    bucket, storage = Bucket("gs://shops"), Storage(use_memory_fs=True)
    create_bucket("shops", storage)

    class Noting(RequestHandler):
        def do_GET(self):  # noqa: N802
            bucket.reads.append((self.path, self.headers.get("Range")))
            super().do_GET()

        def log_message(self, *arguments):
            pass

    class Quiet(HTTPServer):
        def handle_error(self, request, client):
            """gcsfs races two requests, and hangs up on the slower."""

    with (
        _serving(Quiet(("127.0.0.1", 0), partial(Noting, storage))) as address,
        mock.patch.dict(os.environ, STORAGE_EMULATOR_HOST=address),
    ):
        yield bucket


@contextmanager
def _serving(server):
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_address[1]}"
    finally:
        server.shutdown()
        server.server_close()
        FileSystems.set_options(None)
