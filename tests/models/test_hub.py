"""Model files, with a cache of the test's own and a hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from imgsum.models.hub import model_files

COMMIT = "a" * 40
BERT = {
    "config.json": '{"vocab_size": 1}',
    "model.safetensors": "weights",
    "vocab.txt": "[UNK]",
    "tokenizer_config.json": "{}",
}
SIGLIP = {
    "config.json": '{"text_config": {}}',
    "model.safetensors": "weights",
    "tokenizer.json": "{}",
    "tokenizer_config.json": "{}",
}
SHARDED = {
    "config.json": '{"model_type": "vit"}',
    "preprocessor_config.json": "{}",
    "model.safetensors.index.json": json.dumps(
        {"weight_map": {"a": "1.safetensors", "b": "2.safetensors", "c": "2.safetensors"}}
    ),
    "1.safetensors": "weights",
    "2.safetensors": "weights",
}


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def serve(files, absent):
    """A mirror that serves files and cannot list them. A file given as a number is that status."""

    class Mirror(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.partition("?")[0].rpartition("/")[2]
            found = files.get(name, 404) if self.path.startswith("/a/b/resolve/") else 404
            status, body = (200, found) if isinstance(found, str) else (found, "")
            about = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha1(name.encode()).hexdigest()}
            self.send_response(status)
            for header in (absent if status == 404 else about).items():
                self.send_header(*header)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode() if self.command == "GET" else b"")

        do_HEAD = do_GET  # noqa: N815

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def resolve(cache, cached, served, absent=None, offline="0"):
    """In a process of its own, since the hub's library reads its settings when imported."""
    folder = cache / "models--a--b/snapshots" / COMMIT
    if cached:
        write(cache / "models--a--b/refs", {"main": COMMIT})
        write(folder, cached)
    code = "from imgsum.models.hub import model_files; print(model_files('a/b').revision)"
    with serve(served, absent or {}) as server:
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_OFFLINE": offline}
        env = os.environ | hub | {"HF_HUB_CACHE": str(cache), "no_proxy": "*", "NO_PROXY": "*"}
        done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
        server.shutdown()
    return done, {path.name for path in folder.glob("*")}


@pytest.mark.parametrize(
    ("files", "absent"),
    [
        (SIGLIP, {}),
        (BERT, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": COMMIT}),
        (SHARDED, {}),
    ],
)
def test_a_model_downloads_from_a_mirror_that_cannot_list_and_then_works_offline(
    tmp_path, files, absent
):
    done, names = resolve(tmp_path, {}, files | {"pytorch_model.bin": "unused"}, absent)
    assert (done.stdout.strip(), names) == (COMMIT, set(files)), done.stderr
    assert resolve(tmp_path, {}, {}, offline="1")[0].stdout.strip() == COMMIT


def test_an_optional_file_that_fails_is_not_taken_for_absent(tmp_path):
    done, _ = resolve(tmp_path, {}, BERT | {"added_tokens.json": 400})
    assert "cannot download the model 'a/b'" in done.stderr.splitlines()[-1]
    assert "added_tokens.json" in resolve(tmp_path, {}, BERT | {"added_tokens.json": "{}"})[1]


@pytest.mark.parametrize(
    ("files", "lost"),
    [(BERT, "vocab.txt"), (BERT, "tokenizer_config.json"), (SIGLIP, "tokenizer.json")],
)
def test_a_cache_without_its_tokenizer_is_completed(tmp_path, files, lost):
    done, names = resolve(tmp_path, {n: t for n, t in files.items() if n != lost}, files)
    assert (done.stdout.strip(), names) == (COMMIT, set(files)), done.stderr


def test_it_is_refused_where_the_hub_has_none(tmp_path):
    done, _ = resolve(tmp_path, {name: BERT[name] for name in list(BERT)[:2]}, {})
    assert "ImgsumError" in done.stderr.splitlines()[-1]


def test_a_whole_cache_needs_no_hub(tmp_path):
    assert resolve(tmp_path, BERT, {})[0].stdout.strip() == COMMIT


@pytest.mark.parametrize("changed", ["config.json", "vocab.txt"])
def test_a_folders_fingerprint_covers_more_than_its_revision_does(tmp_path, changed):
    first, copy, other = (
        model_files(str(write(tmp_path / name, files)))
        for name, files in (("a", BERT), ("b", BERT), ("c", BERT | {changed: "{}"}))
    )
    assert first.fingerprint == copy.fingerprint != other.fingerprint
    assert first.revision == other.revision
