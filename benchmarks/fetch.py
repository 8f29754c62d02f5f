"""Fetching from 200 loopback hosts with 50 ms latency: imgsum beside img2dataset.

    python benchmarks/fetch.py PEER_PYTHON

Both get one process a core and the same shuffled URLs, and write each image to disk with its hash.
The time runs from the first request that the server sees until the last file is closed, so
start-up is left out. imgsum also reads each host's robots.txt and tdmrep.json, and keeps to 2
requests in flight a host; its rate is lifted, since img2dataset has no per-host limit at all.
"""

import argparse
import asyncio
import io
import json
import multiprocessing
import os
import random
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from multiprocessing.connection import Connection
from pathlib import Path

import pyarrow
from PIL import Image

from imgsum.fetch.store import FETCHED, LOG, fetch_into
from imgsum.schemas.fetch import FetchOutcome, FetchRequest
from imgsum.schemas.settings import Settings
from imgsum.storage.tables import read_table

HOSTS = [f"127.1.0.{index}" for index in range(1, 201)]
URLS_A_HOST = 100
LATENCY = 0.05
PEER_THREADS = (64, 128, 256)
SETTINGS = Settings.model_validate({"fetch": {"allow": ["127.0.0.0/8"], "rate": 1000}})
CORES = len(os.sched_getaffinity(0))
PROCESSES = multiprocessing.get_context("spawn")

PEER = """
import sys, time, img2dataset
urls, out, cores, threads, count = sys.argv[1:3] + [int(word) for word in sys.argv[3:]]
img2dataset.download(
    urls, output_folder=out, output_format="webdataset", disable_all_reencoding=True,
    resize_mode="no", extract_exif=False, processes_count=cores, thread_count=threads,
    number_sample_per_shard=count // cores + 1,
)
"""


def run(peer_python: Path) -> list[tuple[str, str]]:
    ours, theirs = PROCESSES.Pipe()
    server = PROCESSES.Process(target=serve, args=(theirs,), daemon=True)
    server.start()
    try:
        ports = ours.recv()
        urls = {
            host: [f"http://{host}:{port}/{index}.jpg" for index in range(URLS_A_HOST)]
            for host, port in zip(HOSTS, ports, strict=True)
        }

        def rate(fetch, *arguments) -> float:
            with tempfile.TemporaryDirectory() as folder:
                fetched = fetch(urls, Path(folder), *arguments)
                ended = max(file.stat().st_mtime for file in Path(folder).glob("out/*"))
            ours.send("when was the first request?")
            return fetched / (ended - ours.recv())

        imgsum = rate(fetch_with_imgsum)
        peer, threads = max((rate(fetch_with_peer, peer_python, n), n) for n in PEER_THREADS)
    finally:
        server.kill()
    return [
        (f"Fetching on {CORES} cores: imgsum", f"{imgsum:,.0f} images/s"),
        (f"img2dataset at its best thread count ({threads})", f"{peer:,.0f} images/s"),
        ("Fetching, beside img2dataset", f"{imgsum / peer:.1f}x"),
    ]


def fetch_with_imgsum(urls: dict[str, list[str]], folder: Path) -> int:
    with ProcessPoolExecutor(CORES, PROCESSES) as pool:
        shares = [dict(list(urls.items())[index::CORES]) for index in range(CORES)]
        list(pool.map(work, shares, [folder] * CORES))
    (folder / FETCHED).rename(folder / "out")
    logs = folder.glob(f"out/*{LOG}")
    rows = (row for log in logs for row in read_table(str(log), FetchOutcome))
    return sum(row.failure is None and not row.is_page for row in rows)


def work(urls: dict[str, list[str]], folder: Path) -> None:
    pyarrow.array([0])  # its first call imports pandas, which is start-up
    requests = [
        FetchRequest([url], url.rpartition("/")[0], host, place % SETTINGS.fetch.lanes, host)
        for host, own in urls.items()
        for place, url in enumerate(own)
    ]
    fetch_into(str(folder), next(iter(urls)), requests, SETTINGS)


def fetch_with_peer(urls: dict[str, list[str]], folder: Path, python: Path, threads: int) -> int:
    rows = list(chain.from_iterable(urls.values()))
    random.Random(0).shuffle(rows)
    (folder / "urls.txt").write_text("\n".join(rows))
    arguments = [folder / "urls.txt", folder / "out", CORES, threads, len(rows)]
    offline = {"NO_ALBUMENTATIONS_UPDATE": "1", "WANDB_MODE": "disabled", "no_proxy": "*"}
    done = subprocess.run(
        [python, "-c", PEER, *map(str, arguments)],
        env={**os.environ, **offline},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"img2dataset failed:\n{done.stderr[-2000:]}")
    return sum(json.loads(file.read_text())["successes"] for file in folder.glob("out/*.json"))


def serve(control: Connection, latency: float = LATENCY) -> None:
    photo = io.BytesIO()
    Image.frombytes("RGB", (224, 224), random.Random(0).randbytes(224 * 224 * 3)).save(
        photo, "jpeg"
    )
    head = b"HTTP/1.1 200 OK\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
    found = head % photo.tell() + photo.getvalue()
    missing = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
    loop = asyncio.new_event_loop()
    first_request = []

    class Host(asyncio.Protocol):
        """A new connection costs nothing here, though on a network it costs round trips."""

        def connection_made(self, transport):
            self.transport = transport

        def data_received(self, request):
            if not first_request:
                first_request.append(time.time())
            loop.call_later(latency, self.transport.write, found if b".jpg" in request else missing)

    def report():
        control.recv()
        control.send(first_request.pop())

    servers = [loop.run_until_complete(loop.create_server(Host, host, 0)) for host in HOSTS]
    control.send([server.sockets[0].getsockname()[1] for server in servers])
    loop.add_reader(control, report)
    loop.run_forever()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("peer_python", type=Path, help="the python of a venv with img2dataset")
    for label, figure in run(parser.parse_args().peer_python):
        print(f"{label}\t{figure}")
