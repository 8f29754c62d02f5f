"""Time and peak memory of the whole command on ten times the input.

The scan reads copies of the real pages, with the real models. The build reads generated shops, in
which every photo is distinct and gives a pair too; scripted back ends stand in for the models, so
that the joins and writers are what is measured.
"""

import shutil
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.command import Measured, measure
from tests.support.crawls import Crawl, photo
from tests.support.scripted import LANGUAGE_TOML, VISION_TOML

SHOPS_A_FILE = 125
# Two, since with one a build would start fewer processes, whatever its photos.
FILES_A_COPY = 2
PHOTOS_A_SHOP = 20


def run(data: Path) -> list[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        for copy in range(10):
            for archive in data.glob("pages/pages-*.warc.gz"):
                shutil.copy(archive, f"{folder}/scan-{copy}-{archive.name}")
            for file in range(copy * FILES_A_COPY, (copy + 1) * FILES_A_COPY):
                write_shops(Path(folder, f"build-{copy}-{file}.warc"), file)
        sampled = partial(measure, with_memory=True)
        scans = [sampled(["scan", f"{folder}/scan-{copies}-*"]) for copies in "0*"]
        cheap = LANGUAGE_TOML + VISION_TOML
        builds = [sampled(["build", f"{folder}/build-{copies}-*"], cheap) for copies in "0*"]
    photos = FILES_A_COPY * SHOPS_A_FILE * PHOTOS_A_SHOP
    further = (builds[1].peak_bytes - builds[0].peak_bytes) / (9 * photos)
    slowest = sorted(builds[1].stages.items(), key=lambda stage: -stage[1])[:8]
    return [
        *_ratios("scan", *scans),
        *_ratios(f"build of {photos:,} photos", *builds),
        ("Tenfold build: memory for each further photo", f"{further / 1000:.1f} KB"),
        *(
            (f"Tenfold build: {name}", f"{seconds:.1f} s, {builds[1].peaks[name] / 1e6:,.0f} MB")
            for name, seconds in slowest
        ),
    ]


def write_shops(path: Path, copy: int) -> None:
    with Crawl(path) as crawl:
        for shop in range(SHOPS_A_FILE):
            url = f"https://shop-{copy}-{shop}.example/collections/boots"
            crawl.shop(url, "boots", [photo("boots", f"{url}{n}") for n in range(PHOTOS_A_SHOP)])


def _ratios(name: str, once: Measured, tenfold: Measured) -> list[tuple[str, str]]:
    seconds = once.seconds, tenfold.seconds
    memory = once.peak_bytes / 1e6, tenfold.peak_bytes / 1e6
    return [
        (f"Tenfold {name}: {what}", f"{b / a:.2f}× ({a:,.0f} {unit}, {b:,.0f} {unit})")
        for what, (a, b), unit in (("time", seconds, "s"), ("peak memory", memory, "MB"))
    ]
