"""Whole builds beside those of release 0.2.0, and the joins and writers on two cores beside one."""

import io
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.command import ROOT, measure
from benchmarks.tenfold import write_shops
from imgsum.engine.jobs import CHECKPOINTS
from tests.support.crawls import Crawl
from tests.support.scripted import LANGUAGE_TOML, VISION_TOML

RELEASE = "c187471"
RUNS = 3
GENERATED_FILES = 16  # Enough that one worker takes over a minute.
SCRIPTED = LANGUAGE_TOML + VISION_TOML


def run(data: Path, work: Path) -> Iterator[tuple[str, str]]:
    release = _checked_out(work / RELEASE)
    with tempfile.TemporaryDirectory() as folder:
        page = one_page(data, Path(folder, "page.warc"))
        for code in (release, ROOT):  # which fills the file cache, and compiles the modules
            measure(["build", page], code=code)
        yield _beside_release("one page", page, release)
        yield _beside_release("the catalog", data / "catalog", release)
        for copy in range(GENERATED_FILES):
            write_shops(Path(folder, f"shops-{copy}.warc"), copy)
        command = ["build", f"{folder}/shops-*"]
        measure(command, SCRIPTED, out=(out := Path(folder, "out")))
        turns = [[_joins(command, out, workers) for workers in (1, 2)] for _ in range(RUNS)]
    yield "Two workers beside one: joins and writers", _ratio(turns)


def one_page(data: Path, path: Path) -> Path:
    """A crawl whose build is nearly all start-up."""
    with Crawl(path) as crawl:
        photos = sorted(data.glob("photos/boots/*.jpg"))[:6]
        crawl.shop("https://shop.example/boots", "boots", [p.read_bytes() for p in photos])
    return path


def _beside_release(name: str, crawl: Path, release: Path) -> tuple[str, str]:
    codes = release, ROOT
    turns = [[measure(["build", crawl], code=c).seconds for c in codes] for _ in range(RUNS)]
    return f"Build of {name} beside {RELEASE}", _ratio(turns)


def _joins(command: list[object], out: Path, workers: int) -> float:
    """Without its checkpoints, a build repeats all but the scan, the photos and the models."""
    shutil.rmtree(out / CHECKPOINTS)
    (out / "manifest.json").unlink()
    build = measure([*command, "--workers", workers], SCRIPTED, out=out)
    return build.seconds - build.stages["Starting"]


def _ratio(turns: list[list[float]]) -> str:
    slow, fast = map(statistics.median, zip(*turns, strict=True))
    each = ", ".join(f"{a / b:.2f}" for a, b in turns)
    return f"{slow / fast:.2f}× ({slow:.1f} s, {fast:.1f} s; by turn {each})"


def _checked_out(folder: Path) -> Path:
    """With the one dependency that it has and this release has not."""
    if not (folder / "spylls").exists():
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(folder, filter="data")
        install = ["pip", "install", "--quiet", "--no-deps", "--target", folder, "spylls"]
        subprocess.run([sys.executable, "-m", *install], check=True)
    return folder
