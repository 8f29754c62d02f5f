"""Every quality figure of a build of the real shops, for all sites and for a third of them.

imgsum build ../shared/data/shops --convert-images --out DIR
python -m benchmarks.shop_quality ../shared DIR
"""

import io
import json
import sys
from contextlib import redirect_stderr
from pathlib import Path

from benchmarks.page_quality import is_held_out, load_lines, load_scorer

ANSWERS = {"shops": "expected", "pairs": "captions", "pages": "labels", "cards": "labels"}


def figures(shared: Path, built: Path, only_held_out: bool = False) -> dict[str, float]:
    scorer, found = load_scorer(shared), {}
    for kind, name in ANSWERS.items():
        labels = load_lines(shared / f"data/shops/{name}.jsonl")
        if only_held_out:
            labels = [
                row for row in labels if is_held_out(row.get("url") or f"http://{row['site']}")
            ]
        with redirect_stderr(io.StringIO()):  # where the scorer lists each miss
            found |= getattr(scorer, f"score_{kind}")(built, labels)
    return found


if __name__ == "__main__":
    for sites, only_held_out in (("all sites", False), ("a third", True)):
        print(sites, json.dumps(figures(*map(Path, sys.argv[1:3]), only_held_out)))
