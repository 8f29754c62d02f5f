"""Runs imgsum beside its peers, and prints the figures of docs/figures.md.

python -m benchmarks.run DATA [BENCHMARK...]
"""

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path

WORK = Path(__file__).parent / ".work"
PEERS = {
    "soup": ["warcio", "beautifulsoup4", "lxml"],
    "datatrove": [
        "datatrove",
        "warcio",
        "trafilatura",
        "faust-cchardet",
        "python-magic",
        "lxml_html_clean",
    ],
    "img2dataset": ["img2dataset"],
}


def peer(name: str) -> Path:
    """The Python of a peer's own venv, which is made on first use."""
    venv = WORK / name
    python, installed = venv / "bin/python", venv / ".installed"
    if not installed.exists():
        print(f"Installing {name}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PEERS[name]], check=True)
        installed.touch()
    return python


def _module(name: str, function: str = "run") -> Callable[..., Iterable[tuple[str, str]]]:
    return getattr(import_module(f"benchmarks.{name}"), function)


BENCHMARKS: dict[str, Callable[[Path], Iterable[tuple[str, str]]]] = {
    "scan_general": lambda data: _module("scan", "general")(data / "pages"),
    "scan_shops": lambda data: _module("scan", "shops")(data / "pages"),
    "scan_peers": lambda data: _module("scan", "slow_peers")(
        data / "pages", peer("soup"), peer("datatrove")
    ),
    "tagging": lambda data: _module("tagging")(data / "pages"),
    "vision": lambda data: _module("vision")(data / "photos"),
    "fit": lambda data: _module("fit")(data.parent),
    "grounding": lambda data: _module("grounding")(data.parent),
    "grounding_languages": lambda data: _module("grounding_languages")(data.parent),
    "recipes": lambda data: _module("recipes")(data, WORK),
    "crawl_cost": lambda data: _module("crawl_cost")(data),
    "fetch": lambda data: _module("fetch")(peer("img2dataset")),
    "index": lambda data: _module("index")(data),
    "workers": lambda data: _module("workers")(data),
    "release": lambda data: _module("release")(data, WORK),
    "tenfold": lambda data: _module("tenfold")(data),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the evaluation data, with pages/ and photos/")
    parser.add_argument("only", nargs="*", help=f"some of: {', '.join(BENCHMARKS)}")
    args = parser.parse_args()
    if not (args.data / "pages").is_dir():
        parser.error(f"{args.data} does not hold the evaluation data")
    if unknown := set(args.only) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {unknown.pop()}")
    for name in args.only or BENCHMARKS:
        for label, figure in BENCHMARKS[name](args.data.resolve()):
            print(f"{label:<62} {figure}", flush=True)


if __name__ == "__main__":
    main()
