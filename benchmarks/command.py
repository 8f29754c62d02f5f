"""Runs the imgsum command, and notes its time, its stages' times and its peak memory."""

import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]


@dataclass
class Measured:
    seconds: float = 0
    stages: dict[str, float] = field(default_factory=dict)
    peaks: Counter[str] = field(default_factory=Counter)
    """Bytes by stage, of all its processes together, shared pages counted once."""
    stage: str = "Starting"

    @property
    def peak_bytes(self) -> int:
        return max(self.peaks.values())


def measure(
    arguments: list[object],
    config: str = "",
    until: str | None = None,
    code: Path = ROOT,
    out: Path | None = None,
    with_memory: bool = False,
) -> Measured:
    """`until` stops the command after the stage of that name. `code` holds the imgsum to run.
    Sampling memory takes part of a core, so it is done only where it is wanted."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "settings.toml").write_text(config)
        where = ["--out", out or f"{folder}/out", "--config", f"{folder}/settings.toml"]
        command = [sys.executable, "-m", "imgsum", *map(str, arguments), *where]
        measured = Measured()
        began = since = time.monotonic()
        with psutil.Popen(
            command, cwd=code, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as job:
            if with_memory:
                threading.Thread(target=_watch_memory, args=(job, measured), daemon=True).start()
            for line in job.stderr:
                name = _stage_name(line)
                if name == measured.stage:
                    continue
                measured.stages[measured.stage] = time.monotonic() - since
                since = time.monotonic()
                if measured.stage == until:
                    job.kill()
                    time.sleep(1)  # for its workers to follow, before their folder goes
                    return measured
                measured.stage = name
        if job.returncode:
            raise RuntimeError(line)
        measured.stages[measured.stage] = time.monotonic() - since
        measured.seconds = time.monotonic() - began
        return measured


def children_cpu_seconds() -> float:
    """The CPU time of all child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _stage_name(line: str) -> str:
    """A progress line less its numbers: "Annotating photos"."""
    words = line.partition(":")[0].split()
    return "Scanning" if "Scanning" in words else " ".join(w for w in words if not w[0].isdigit())


def _watch_memory(job: psutil.Popen, measured: Measured) -> None:
    while job.poll() is None:
        with suppress(psutil.Error):
            family = [job, *job.children(recursive=True)]
            now = sum(process.memory_full_info().pss for process in family)
            measured.peaks[measured.stage] = max(measured.peaks[measured.stage], now)
        time.sleep(0.5)
