"""Starts a Flink cluster on this machine, and prints the options that send a build to it."""

import argparse
import signal
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from deploy.flink.cluster import Cluster


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m deploy.flink", description=__doc__)
    parser.add_argument("--task-managers", type=_positive, default=2, metavar="N")
    parser.add_argument(
        "--slots", type=_positive, default=1, metavar="N", help="Python workers for each of them"
    )
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="imgsum-flink-") as folder,
        Cluster(Path(folder), arguments.task_managers, arguments.slots) as cluster,
    ):
        print(f"Flink runs until Ctrl-C, with its logs in {folder}. In another terminal:\n")
        print("imgsum build CRAWL --out DIR", *cluster.flags, flush=True)
        threading.Event().wait()


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("should be at least 1")
    return int(text)


main()
