"""Whole builds beside the first release's, and the joins and writers on two cores beside one."""

import io
import statistics
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.command import ROOT, measure
from benchmarks.tenfold import write_shops
from tests.support.crawls import Crawl
from tests.support.scripted import LANGUAGE_TOML, VISION_TOML

FIRST_RELEASE = "c2d0051"
ONE_PAGE_RUNS = 3
GENERATED_FILES = 4
# The jobs that read no archive, and under the scripted back ends run no model.
JOINS = ("Annotating photos", "Writing")


def run(data: Path, work: Path) -> Iterator[tuple[str, str]]:
    release = _checked_out(work / FIRST_RELEASE)
    with tempfile.TemporaryDirectory() as folder:
        with Crawl(Path(folder, "page.warc")) as crawl:
            photos = sorted(data.glob("photos/boots/*.jpg"))[:6]
            crawl.shop("https://shop.example/boots", "boots", [p.read_bytes() for p in photos])
        for code in (release, ROOT):  # which fills the file cache, and compiles the modules
            measure(["build", crawl.path], code=code)
        yield _beside_release("one page", crawl.path, release, ONE_PAGE_RUNS)
        yield _beside_release("the catalog", data / "catalog", release, 1)
        for copy in range(GENERATED_FILES):
            write_shops(Path(folder, f"shops-{copy}.warc"), copy)
        command, scripted = ["build", f"{folder}/shops-*", "--workers"], LANGUAGE_TOML + VISION_TOML
        one, two = (measure([*command, workers], scripted) for workers in (1, 2))
    joins = [sum(build.stages[job] for job in JOINS) for build in (one, two)]
    yield "Two workers beside one: joins and writers", _ratio(*joins)
    yield "Two workers beside one: the whole scripted build", _ratio(one.seconds, two.seconds)


def _beside_release(name: str, crawl: Path, release: Path, runs: int) -> tuple[str, str]:
    turns = [
        [measure(["build", crawl], code=c).seconds for c in (release, ROOT)] for _ in range(runs)
    ]
    return f"Build of {name} beside {FIRST_RELEASE}", _ratio(
        *map(statistics.median, zip(*turns, strict=True))
    )


def _ratio(slow: float, fast: float) -> str:
    return f"{slow / fast:.2f}× ({slow:.1f} s, {fast:.1f} s)"


def _checked_out(folder: Path) -> Path:
    """With the one dependency that it has and this release has not."""
    if not (folder / "loky").exists():
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(folder, filter="data")
        install = ["pip", "install", "--quiet", "--no-deps", "--target", folder, "loky"]
        subprocess.run([sys.executable, "-m", *install], check=True)
    return folder
