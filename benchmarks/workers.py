"""Two workers beside one in each expensive job, by its wall time in the real command, start of its
workers and loading of its model included. Scripted back ends stand in for the models that are not
under test."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks import fetch
from benchmarks.command import measure
from tests.support.crawls import Crawl, listing
from tests.support.scripted import LANGUAGE_TOML, VISION_TOML

# Enough that two workers take over a minute.
SCAN_COPIES = 45
FETCH_URLS_A_HOST = 300
VISION_COPIES = 4
# With a distant host's latency, the benchmark's own server does not take one of the two cores.
FETCH_LATENCY = 0.25
NO_PAIRS = "[alt_text]\nenabled = false\n"


def run(data: Path) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder, "large.warc.gz")
        once = b"".join(path.read_bytes() for path in sorted(data.glob("pages/pages-*.warc.gz")))
        with large.open("wb") as file:
            file.writelines([once] * SCAN_COPIES)
        yield _compare("scan of one large file", ["scan", large], LANGUAGE_TOML, "Scanning")
        with _shops(Path(folder, "shops.warc")) as crawl:
            config = f"{LANGUAGE_TOML}{VISION_TOML}{NO_PAIRS}[fetch]\nrate = 1000\n"
            command = ["build", crawl, "--fetch", "--fetch-allow", "127.0.0.0/8"]
            yield _compare("fetch", command, config, "Fetching")
        command = ["build", _photo_shops(data / "photos", Path(folder, "photos.warc"))]
        yield _compare("vision", command, LANGUAGE_TOML + NO_PAIRS, "Annotating photos")


def _compare(name: str, arguments: list[object], config: str, stage: str) -> tuple[str, str]:
    one, two = (
        measure([*arguments, "--workers", workers], config, until=stage).stages[stage]
        for workers in (1, 2)
    )
    return f"Two workers beside one: {name}", f"{one / two:.2f}× ({one:.0f} s, {two:.0f} s)"


def _photo_shops(folder: Path, path: Path) -> Path:
    """A byte after its end makes each copy of a real photo a photo of its own."""
    photos = [file.read_bytes() for file in sorted(folder.rglob("*.jpg"))]
    with Crawl(path) as crawl:
        for copy, first in product(range(VISION_COPIES), range(0, len(photos), 20)):
            shown = [photo + bytes([copy]) for photo in photos[first : first + 20]]
            crawl.shop(f"https://shop-{copy}-{first}.example/boots", "boots", shown)
    return path


@contextmanager
def _shops(path: Path) -> Iterator[Path]:
    ours, theirs = fetch.PROCESSES.Pipe()
    server = fetch.PROCESSES.Process(target=partial(fetch.serve, theirs, FETCH_LATENCY))
    server.start()
    try:
        with Crawl(path) as crawl:
            for host, port in zip(fetch.HOSTS, ours.recv(), strict=True):
                for first in range(0, FETCH_URLS_A_HOST, 60):
                    photos = [f"/{n}.jpg" for n in range(first, first + 60)]
                    crawl.page(f"http://{host}:{port}/{first}", listing("boots", photos))
        yield path
    finally:
        server.kill()
