"""One build with the real models, locally and then on a Flink cluster on the same cores.

python -m benchmarks.flink CRAWL...
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow.dataset as ds

from deploy.flink.cluster import Cluster


def _seconds(inputs: list[str], out: Path, flags: list[str]) -> float:
    began = time.monotonic()
    command = [sys.executable, "-m", "imgsum", "build", *inputs, "--out", str(out), *flags]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - began


def _rows(out: Path, table: str) -> set[tuple[str, str]]:
    """Without embeddings, whose last digits depend on what else was in the batch."""
    text = "summary" if table == "groups" else "caption"
    rows = ds.dataset(out / table).to_table(["id", text]).to_pylist()
    return {(row["id"], row[text]) for row in rows}


def _shuffled_bytes(cluster: Cluster) -> int:
    jobs = (cluster.get(f"jobs/{job['jid']}") for job in cluster.get("jobs/overview")["jobs"])
    steps = (step for job in jobs for step in job["vertices"])
    return sum(step["metrics"]["read-bytes"] for step in steps if "GroupReduce" in step["name"])


def run(inputs: list[str]) -> list[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        here, there = Path(folder, "local"), Path(folder, "flink")
        local = _seconds(inputs, here, ["--workers=2"])
        with Cluster(Path(folder, "cluster")) as cluster:
            flink = _seconds(inputs, there, cluster.flags)
            shuffled = _shuffled_bytes(cluster)
        figures = [
            ("Local, 2 workers", f"{local:.0f} s"),
            ("Flink, 2 task managers", f"{flink:.0f} s, {flink / local:.1f} times as long"),
        ]
        photos = ds.dataset(there / "alt_text").count_rows()
        figures.append(("Shuffled, for each pair kept", f"{shuffled / photos / 1000:.0f} KB"))
        for table in ("groups", "alt_text"):
            ours, theirs = _rows(here, table), _rows(there, table)
            counts = f"{len(ours):,}, {len(theirs):,}, {len(ours & theirs):,}"
            figures.append((f"Rows of {table}/: local, Flink, in both", counts))
        return figures


if __name__ == "__main__":
    for label, figure in run(sys.argv[1:] or sys.exit(__doc__)):
        print(f"{label:<62} {figure}")
