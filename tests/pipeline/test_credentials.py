"""No file, error or log holds a password or signature. Each of them has SECRET in it."""

import base64
import gzip
import json
import logging
import random
import shutil
import subprocess
import sys
import traceback

import pyarrow.parquet as pq
import pytest

import imgsum
from imgsum.cli.main import main
from imgsum.schemas.credentials import recorded_url, recorded_values, without_credentials
from tests.support import scripted
from tests.support.crawls import Crawl, listing, rows
from tests.support.servers import CRAWL, Server, file, raw, redirect, reply
from tests.support.url_index import Mirror, capture, write_crawl

QUERIES = [
    "X-Amz-Credential=SECRET{0}/eu/s3/aws4_request&X-Amz-Date={0}&X-Amz-Signature=SECRET{0}",
    "GoogleAccessId=SECRET%40a.example&Expires={0}&Signature=a/SECRET{0}%3D",
    "sv=2024&se={0}&sp=r&sig=SECRET{0}%2B",
    "token=SECRET{0}",
]


def holding_secrets(folder):
    def decoded(path):
        data = path.read_bytes()
        if path.suffix == ".parquet":
            return data + repr(pq.read_table(path).to_pylist()).encode()
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data

    paths = [path for path in folder.rglob("*") if path.is_file()]
    assert paths
    return [path for path in paths if b"SECRET" in decoded(path) + bytes(path)]


def guarded(serve):
    """Refuses a request that has neither a password nor a signature, and ignores the query."""

    def route(handler):
        login = base64.b64decode(handler.headers.get("Authorization", "")[len("Basic ") :])
        is_allowed = "SECRET" in handler.path or b"SECRET" in login
        handler.path = handler.path.partition("?")[0]
        (serve if is_allowed else reply(status=401))(handler)

    return route


def with_password(url, password="SECRET"):
    return url.replace("://", f"://me:{password}@")


def test_signed_inputs_are_read_and_recorded_nowhere(tmp_path, caplog, capfd):
    caplog.set_level(logging.DEBUG, "urllib3")
    served = {}
    for n in range(6):
        with Crawl(tmp_path / "crawl.warc.gz") as crawl:
            crawl.shop(f"https://shop{n}.example/boots", "boots")
        served[f"/{n}.warc.gz"] = file(crawl.path.read_bytes()[: -20 if n == 1 else None])
    served["/moved.warc.gz"] = redirect("/5.warc.gz?k=SECRET")
    with Server(fallback=guarded(lambda handler: served[handler.path](handler))) as server:

        def build(signing):
            urls = [server.url(f"/{n}.warc.gz?{q.format(signing)}") for n, q in enumerate(QUERIES)]
            served["/paths"] = file("\n".join([*urls[2:], "4.warc.gz"]).encode())
            others = (server.url(path) for path in ("/paths", "/moved.warc.gz"))
            inputs = [*urls[:2], *(with_password(url, f"SECRET{signing}") for url in others)]
            mirror = {"commoncrawl_url": with_password(server.url(f"/cc?sig=SECRET{signing}"))}
            return imgsum.build(
                inputs, tmp_path / "out", scripted.settings(input=mirror), workers=2
            )

        manifest = build(1)
        assert manifest.counts["group"].kept == 6
        assert manifest.damaged_inputs == [server.url("/1.warc.gz")]
        assert build(2) == manifest
    said = "".join(capfd.readouterr()) + caplog.text
    assert "Nothing to do" in said and "GET /0.warc.gz" in said and "SECRET" not in said
    assert not holding_secrets(tmp_path / "out")

    # As format 2 wrote them.
    shutil.rmtree(tmp_path / "out/work")
    stored = json.loads((tmp_path / "out/manifest.json").read_text())
    stored["inputs"] = [with_password(f"http://h/a.warc?{q.format(1)}") for q in QUERIES]
    stored["inputs"] += ["a.warc?token=SECRET", "aws4_request&X-Amz-Signature=SECRET"]
    stored["settings"]["release"]["url"] = with_password("https://h/d?id=7&token=SECRET")
    (tmp_path / "out/manifest.json").write_text(json.dumps(stored))
    exported = imgsum.export(tmp_path / "out", tmp_path / "release", workers=1)
    assert exported.settings["release"]["url"] == "https://h/d?id=7"
    assert not holding_secrets(tmp_path / "release")


@pytest.mark.parametrize("index", [False, True])
def test_a_private_mirror_is_read_and_recorded_nowhere(index, tmp_path):
    page = capture("https://a.example/collections/boots", listing("boots", "abcde").encode())
    with Mirror(write_crawl(tmp_path, [page], warcs=1)) as mirror:
        mirror.fallback = guarded(mirror.serve)
        url = f"{mirror.base}/?sig=SECRET" if index else with_password(mirror.base)
        settings = scripted.settings(input={"commoncrawl_url": url, "index": index, "rate": 200.0})
        imgsum.scan(f"commoncrawl:{CRAWL}", tmp_path / "out", settings, workers=1)
    assert len(rows(tmp_path / "out", "pages")) == 1
    assert not holding_secrets(tmp_path / "out")


def test_no_error_holds_one(tmp_path, capfd, monkeypatch):
    (tmp_path / "fast.toml").write_text("[input]\nretries = 0")
    (tmp_path / "google.toml").write_text("[google]\nvision_endpoint = 'me:SECRET@127.0.0.1'")
    served = {
        "/cut.warc": raw(b"no HTTP"),
        "/text": file(b"a.warc\nhttp://me:SECRET@127.0.0.1/b.txt?k=SECRET"),
        "/ftp.warc": redirect("ftp://me:SECRET@127.0.0.1/a?k=SECRET"),
    }
    fallback = guarded(lambda handler: served.get(handler.path, reply(status=404))(handler))
    with Crawl(tmp_path / "crawl.warc") as crawl, Server(fallback=fallback) as server:
        crawl.page("https://a.example/", "<p>Hello")

        def signed(path):
            return with_password(server.url(f"{path}?k=SECRET"))

        for arguments in [
            *([signed(path)] for path in [*served, "/gone.warc"]),
            [with_password(server.url("/a.warc"), "SECRET/+SECRET")],
            [crawl.path, "--block", signed("/block.txt")],
            [crawl.path, "--config", signed("/settings.toml")],
            [crawl.path, "--config", tmp_path / "google.toml"],
            ["--s3_secret_access_key", "SECRET", tmp_path / "none.warc"],
        ]:
            flags = ["--out", tmp_path / "out", "--config", tmp_path / "fast.toml"]
            assert main(["build", *map(str, [*flags, *arguments])]) in (1, 2)
            said = "".join(capfd.readouterr())
            assert said.count("\n") == 1 and "SECRET" not in said
    monkeypatch.setenv("http_proxy", with_password(server.base))
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(imgsum.ImgsumError, match=r"a\.warc") as raised:
        imgsum.scan(signed("/a.warc"), tmp_path / "out", {"input": {"retries": 0}})
    assert "SECRET" not in "".join(traceback.format_exception(raised.value))


def test_the_command_hides_them_in_a_bugs_traceback_and_in_any_log(tmp_path):
    (tmp_path / "bug.py").write_text(
        "import logging, sys\nfrom imgsum.cli import main, verify\n"
        "def run(args):\n"
        "    logging.getLogger('library').warning('flags: %s', ['--s3_session_token=SECRET'])\n"
        "    raise KeyError(args.folder)\n"
        "verify.run = run\nmain.main()"
    )
    command = [sys.executable, tmp_path / "bug.py", "verify", "http://me:SECRET@h/d?sig=SECRET"]
    said = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    assert "flags: " in said and "KeyError: 'http://h/d" in said and "SECRET" not in said


def test_a_files_recorded_name_tells_it_from_others_and_outlasts_its_signature():
    for query in QUERIES:
        assert recorded_url(f"https://h/a.warc.gz?{query.format(1)}") == "https://h/a.warc.gz"
        assert len({recorded_url(f"https://h/a.warc?v=1&{query.format(n)}") for n in (1, 2)}) == 1
    named = ["a.warc?shard={}", "a.warc?key={}", "get?token={}", "get?file={}.warc&sig=x"]
    assert len({recorded_url(f"https://h/{name.format(n)}") for name in named for n in (1, 2)}) == 8
    for plain in (
        "http://h:80/me@2.warc",
        "http://[::1]:80/a@b",
        "s3://b/a?.warc",
        "/a?b=1/c.warc",
    ):
        assert recorded_values(plain) == plain


def test_any_password_and_query_is_hidden():
    rng = random.Random(0)
    for _ in range(500):
        odd = "".join(rng.choices("ab1%!$&=+:;,@~", k=rng.randrange(6)))
        user = rng.choice(["", f"SECRET{odd}@", f"me:{odd}SECRET@", "me:SECRET/SECRET@"])
        query = rng.choice(["", "?SECRET", f"?a=1&b={odd}SECRET", f"?k=/{odd}/SECRET"])
        url = f"https://{user}host:8/a.warc{query}"
        shown = recorded_url(url)
        assert "SECRET" not in shown + without_credentials(f"cannot read {url!r}: HTTP 404"), url
        assert recorded_url(shown) == shown
