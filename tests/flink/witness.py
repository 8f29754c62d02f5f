"""Notes which task manager commits each unit of expensive work, and holds a worker there."""

import json
import os
import re
import sys
import time
from collections import Counter
from functools import cache
from pathlib import Path

import psutil

FOLDER = "IMGSUM_TEST_WITNESS"
_STEP = re.compile(r"/(?:work/(?:cache/)?)?(scan|probe|language|vision|fetched)[-/]")


def watch():
    sys.addaudithook(_note)


def _note(event, arguments):
    if event != "os.rename" or "WORKER_ID" not in os.environ:
        return
    path, folder = str(arguments[1]), Path(os.environ[FOLDER])
    if not (step := _STEP.search(path)):
        return
    note = {"path": path, "step": step[1], "worker": os.getpid(), "manager": _task_manager()}
    with open(folder / "notes", "a") as notes:
        notes.write(json.dumps(note) + "\n")
    while (folder / f"hold-{step[1]}").exists():
        time.sleep(0.05)


@cache
def _task_manager():
    """The name of the process that listens where this worker takes its orders."""
    port = int(re.search(r":(\d+)", os.environ["CONTROL_API_SERVICE_DESCRIPTOR"])[1])
    owners = (
        c.pid for c in psutil.net_connections() if c.status == "LISTEN" and c.laddr[1] == port
    )
    return re.search(r"resource-id=(\S+)", " ".join(psutil.Process(next(owners)).cmdline()))[1]


class Witness:
    def __init__(self, folder):
        self.folder = folder
        (folder / "notes").touch()

    def notes(self, out, step):
        *lines, _ = (self.folder / "notes").read_text().split("\n")
        notes = map(json.loads, lines)
        return [n for n in notes if n["path"].startswith(f"{out}/") and n["step"] == step]

    def shares(self, out, step):
        """Files by task manager; for a model, the requests, which a unit's name counts."""
        shares = Counter()
        for note in self.notes(out, step):
            is_model = step in ("language", "vision")
            shares[note["manager"]] += (
                int(re.findall(r"-(\d+)\.", note["path"])[-1]) if is_model else 1
            )
        return shares

    def hold(self, step):
        (self.folder / f"hold-{step}").touch()

    def release(self):
        for hold in self.folder.glob("hold-*"):
            hold.unlink()
