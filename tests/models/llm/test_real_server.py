"""The protocol, against `transformers serve`. Its model is far too small to answer well."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pytest
import requests
from huggingface_hub import snapshot_download

import imgsum
from imgsum.models.llm.endpoint import Endpoint
from imgsum.schemas.errors import ImgsumError
from tests.support.crawls import Crawl, rows

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def llm(tmp_path_factory):
    model = snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", model]
    options = ["--host=127.0.0.1", f"--port={port}", "--device=cpu", "--dtype=float32"]
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
    log, base = tmp_path_factory.mktemp("serve") / "log", f"http://127.0.0.1:{port}"
    with log.open("w") as output:
        server = subprocess.Popen(command + options, env=environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 300
        while not is_up(base):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield {"url": f"{base}/v1", "model": model, "timeout": 300.0}
    finally:
        server.kill()
        server.wait()


def is_up(base):
    with suppress(requests.RequestException):
        return requests.get(f"{base}/health", timeout=5).ok
    return False


@pytest.fixture
def crawl(tmp_path):
    with Crawl(tmp_path / "shop.warc") as made:
        made.shop("https://pike.example/boots", "boots", title="Leather Boots")
    return made.path


def test_a_scan_gets_the_models_reply(llm, crawl, tmp_path, monkeypatch):
    replies, complete = [], Endpoint.complete

    def recorded(self, body):
        replies.append(complete(self, body))
        return replies[-1]

    monkeypatch.setattr(Endpoint, "complete", recorded)
    settings = {"language": {"backend": "llm"}, "llm": llm}
    manifest = imgsum.scan(crawl, tmp_path / "out", settings, workers=1)
    assert len(replies) == 2 and all(replies)
    assert manifest.llm_answers in ({"valid": 1}, {"invalid": 1})
    (page,) = rows(tmp_path / "out", "pages")
    assert set((page["summary"] or "").split()) <= {"leather", "boots"}


def test_an_unknown_model_is_one_line_before_the_scan(llm, crawl, tmp_path):
    settings = {"language": {"backend": "llm"}, "llm": llm | {"model": "no-such-model"}}
    with pytest.raises(ImgsumError, match=r"^cannot use the model 'no-such-model' .*HTTP 4.*\Z"):
        imgsum.scan(crawl, tmp_path / "out", settings)
    assert not (tmp_path / "out").exists()
