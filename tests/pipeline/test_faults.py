"""A job that is killed, or runs out of room, and is then run again."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

import imgsum
from tests.support import scripted
from tests.support.crawls import Crawl, contents, listing, photo
from tests.support.servers import Server, reply, stall

ROOT = Path(__file__).parents[2]
FETCH = {"enabled": True, "allow": ["127.0.0.0/8"], "rate": 1000.0, "commit_every": 4}


def attempts(fault, inputs, out, settings):
    command = [
        sys.executable,
        "-m",
        "tests.pipeline.faults",
        fault,
        inputs,
        out,
        json.dumps(settings),
    ]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_kill_in_every_stage_changes_nothing_and_wastes_only_the_units_in_flight(
    small, tmp_path, asked
):
    photos = {f"/{n}.jpg": reply(photo("rugs", n)) for n in range(40)}
    settings = scripted.settings(fetch=FETCH)
    with Server(photos) as host:
        with Crawl(tmp_path / "crawl/c.warc") as crawl:
            crawl.page(host.url("/rugs"), listing("rugs", list(map(host.url, photos))))
            crawl.shop("https://alder.example/boots", "boots")
        imgsum.build(crawl.path, tmp_path / "unbroken", settings, workers=1)
        questions = Counter(asked())
        host.requests.clear()
        runs = attempts("kill", crawl.path, tmp_path / "broken", settings)

    killed = [run for run in runs if run["code"] == -9]
    assert len(killed) == len(runs) - 1
    assert not any(run["finished"] for run in killed)
    assert {run["said"] for run in killed} >= {
        *(f"work/stages/{job}" for job in ("pages", "plan-fetch", "photos", "annotate", "publish")),
        *(
            "fetched",
            "work/cache/vision",
            "work/cache/grounding",
            "work/stages/publish/dataset/groups",
        ),
    }
    assert contents(tmp_path / "broken") == contents(tmp_path / "unbroken")
    assert not list((tmp_path / "broken").rglob(".partial*"))
    again = Counter(asked()) - questions
    assert 0 < again.total() <= questions.total()
    assert max(Counter(host.paths).values()) == 2


def test_a_full_disk_gets_one_line_and_the_same_command_resumes(small, tmp_path):
    *failed, last = attempts("full", small / "crawl", tmp_path, scripted.settings())
    assert len(failed) >= 3
    for run in failed:
        assert (run["code"], run["finished"]) == (1, False)
        assert "File too large" in run["said"]
        assert "\n" not in run["said"]
    assert last["code"] == 0
    assert contents(tmp_path) == contents(small / "out")


@contextmanager
def stalled_job(folder, workers):
    """The command, in the middle of a download that never ends."""
    with Server(fallback=stall) as one, Server(host="127.0.0.2", fallback=stall) as other:
        for name, host in (("a", one), ("b", other)):
            with Crawl(folder / f"{name}.warc") as crawl:
                crawl.page(host.url("/c"), listing("rugs", [f"/{n}.jpg" for n in range(6)]))
        (folder / "settings.toml").write_text(scripted.LANGUAGE_TOML + scripted.VISION_TOML)
        command = [sys.executable, "-m", "imgsum", "build", folder / "*.warc", "--fetch"]
        command += ["--fetch-allow", "127.0.0.0/8", "--workers", str(workers)]
        command += ["--out", folder / "out", "--config", folder / "settings.toml"]
        with psutil.Popen(
            command,
            cwd=ROOT,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # A test run in the background would pass on that it ignores Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as job:
            while not (one.requests or other.requests) and job.poll() is None:
                time.sleep(0.1)
            yield job


def test_no_worker_outlives_a_killed_job(tmp_path):
    with stalled_job(tmp_path, workers=2) as job:
        workers = job.children(recursive=True)
        job.kill()
        job.wait()
        _, left = psutil.wait_procs(workers, timeout=20)
    assert workers
    assert not [worker for worker in left if worker.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.parametrize(
    ("workers", "number"), [(1, signal.SIGINT), (2, signal.SIGINT), (2, signal.SIGTERM)]
)
def test_ctrl_c_in_the_middle_of_a_stage_gets_one_line(tmp_path, workers, number):
    with stalled_job(tmp_path, workers) as job:
        os.killpg(job.pid, number)
        said = job.communicate(timeout=60)[1]
    assert job.returncode == 130
    assert "Traceback" not in said
    assert said.endswith("imgsum: stopped; finished work is kept for the next run\n")
