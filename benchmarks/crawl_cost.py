"""What a shop page and a photo cost under each recipe, for the estimate of a whole crawl.

Shops lacks over half of its pages' photos, so its rows are scaled up to a crawl that has them all.
The CPU time of a photo is that of the whole build, less that of a build of one page.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.command import children_cpu_seconds, measure
from benchmarks.release import one_page
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.shards import TABLES
from imgsum.storage.manifest import read_manifest
from imgsum.tasks.probe import PROBE_FOLDER


def run(data: Path) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        page = one_page(data, Path(folder, "page.warc"))
        start = _cpu_seconds([page], Path(folder, "page"))
        for recipe in ("paper", "full"):
            out, archives = Path(folder, recipe), sorted(data.glob("shops/*.warc.*"))
            seconds = _cpu_seconds([*archives, "--recipe", recipe], out) - start
            yield f"CPU a photo, {recipe}", f"{1000 * seconds / _photos_read(out):.0f} ms"
            yield f"For 1,000 shop pages with all their photos, {recipe}", _yield_of(out)


def _cpu_seconds(arguments: list[object], out: Path) -> float:
    before = children_cpu_seconds()
    measure(["build", *arguments], out=out)
    return children_cpu_seconds() - before


def _photos_read(out: Path) -> int:
    return sum(pq.read_metadata(f).num_rows for f in out.glob(f"{PROBE_FOLDER}/*.probes.parquet"))


def _yield_of(out: Path) -> str:
    manifest, audit = read_manifest(str(out)), pq.read_table(out / "audit").to_pylist()
    missing = len({row["url"] for row in audit if row["reason"] == Drop.NOT_IN_CRAWL})
    read = _photos_read(out)
    found = {"photos": read + missing}
    for kind, table in TABLES.items():
        if (counts := manifest.counts.get(kind)) is None:
            continue
        if kind is Kind.PAIR:
            found[table] = counts.kept * (read + missing) / read
        else:
            with_photos = counts.found - counts.dropped.get(Drop.TOO_FEW_IMAGES, 0)
            found[table] = counts.kept * counts.found / with_photos
    pages = manifest.counts[Kind.PAGE].found
    rows = ", ".join(f"{name} {1000 * count / pages:,.0f}" for name, count in found.items())
    stored = sum(shard.bytes for shard in manifest.shards) / read
    return f"{rows}; {stored / 1000:.0f} KB of shards a photo"
