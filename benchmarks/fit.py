"""How far a true text's `fit` leads that of the same text with foreign goods put in.

    python -m benchmarks.fit ../shared

The scale's three constants were chosen on these cases.
"""

import csv
import random
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.grounding import Shops
from imgsum import Settings
from imgsum.filters.grounding import Claim, ground_all
from imgsum.models.local_vision import LocalVision

LEAD = 0.15
THRESHOLD = 0.5
PHOTOS_A_KIND = 3
# The last three are not among the built-in kinds.
FOREIGN = """dishwasher, chainsaw, violin, kayak, printer, wheelbarrow, pizza, telescope,
    forklift, anvil, igloo, parking meter"""
FORMS = ["plastic {foreign} with {text}", "{text} with {foreign}", "{foreign} {text}"]


def product_names(shared: Path, vision: LocalVision) -> Iterator[Claim]:
    """As their sellers wrote them, less the brand where a dash sets it off."""
    folder = shared / "data/photos"
    with (folder / "index.csv").open() as index:
        for _, rows in groupby(csv.DictReader(index), lambda row: row["goods"]):
            for row in list(rows)[-PHOTOS_A_KIND:]:
                text = row["name"].rpartition(" - ")[2].partition(",")[0] or row["goods"]
                yield Claim(text, vision.annotate([(folder / row["file"]).read_bytes()]), True)


def figures(claims: list[Claim], vision: LocalVision) -> Iterator[tuple[str, str]]:
    """Of the claims that grounding keeps, since only those get a fit in a dataset."""

    def grounded(claims: list[Claim]) -> list:
        return ground_all(claims, vision.embed_texts, Settings().grounding, vision.rivals)

    kept = [(claim, g) for claim, g in zip(claims, grounded(claims), strict=True) if g.holds]
    true = np.array([np.mean(grounding.fits) for _, grounding in kept])
    yield f"{len(kept)} true", f"median {np.median(true):.2f}, {np.mean(true > THRESHOLD):.0%} pass"
    chance, goods = random.Random(0), [name.strip() for name in FOREIGN.split(",")]
    for form in FORMS:
        changed = [
            replace(claim, text=form.format(text=claim.text, foreign=chance.choice(goods)))
            for claim, _ in kept
        ]
        false = np.array([np.mean(grounding.fits) for grounding in grounded(changed)])
        lead, passing = true - false, np.mean(false > THRESHOLD)
        reaching = f"{np.mean(lead >= LEAD):.0%} reach {LEAD}"
        yield form, f"mean lead {lead.mean():.2f}, {reaching}, {passing:.0%} pass"


def run(shared: Path) -> list[tuple[str, str]]:
    settings = Settings()
    vision = LocalVision(settings.vision, settings.safety)
    shops = Shops(shared, vision)
    texts = {
        "Products' names": list(product_names(shared, vision)),
        "Shops' captions": [example.claim for example in shops.pairs()],
        "Shops' summaries": [example.claim for example in shops.groups()],
    }
    return [
        (f"{name}: {case}", figure)
        for name, claims in texts.items()
        for case, figure in figures(claims, vision)
    ]


if __name__ == "__main__":
    for label, figure in run(Path(sys.argv[1])):
        print(f"{label:<55} {figure}")
