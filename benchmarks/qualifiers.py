"""How often the image model alone finds evidence for a summary's true and made-up qualifiers.

    python -m benchmarks.qualifiers ../shared

The lead that counts as evidence was chosen on cases like these.
"""

import csv
import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from imgsum import Settings
from imgsum.filters.grounding import Claim, ground_all
from imgsum.models.local_vision import LocalVision
from imgsum.schemas.vision import PhotoFacts

COLOURS = {"black", "white", "blue", "brown", "grey", "red", "silver", "pink", "green", "beige"}
PURPOSES = ["teachers", "anxiety", "good luck", "beginners", "mom", "christmas", "nurses"]
FEWEST_PHOTOS, MOST_PHOTOS = 3, 6


def cases(folder: Path) -> Iterator[tuple[str, str, str, list[str]]]:
    """Each case's name, summary, goods and files. A true group also gets a made-up purpose."""
    groups = defaultdict(list)
    with (folder / "index.csv").open() as index:
        for row in csv.DictReader(index):
            goods = row["goods"]
            if row["colour"] in COLOURS:
                groups["True colour", f"{row['colour']} {goods}", goods].append(row["file"])
            if whom := re.search(r"\b(men|women|boys|girls|kids)\b", row["name"]):
                groups["True audience", f"{goods} for {whom[0]}", goods].append(row["file"])
    chance = random.Random(0)
    for (case, summary, goods), files in groups.items():
        if len(files) >= FEWEST_PHOTOS:
            files = files[:MOST_PHOTOS]
            yield case, summary, goods, files
            yield "Made-up purpose", f"{goods} for {chance.choice(PURPOSES)}", goods, files


def run(shared: Path) -> Iterator[str]:
    settings, folder = Settings(), shared / "data/photos"
    vision = LocalVision(settings.vision, settings.safety)

    @cache
    def annotated(file: str) -> PhotoFacts:
        return vision.annotate([(folder / file).read_bytes()])[0]

    seen = defaultdict(list)
    for case, summary, goods, files in cases(folder):
        claim = Claim(summary, list(map(annotated, files)), goods=[goods])
        (result,) = ground_all([claim], vision.embed_texts, settings.grounding, vision.rivals)
        if result.holds:
            seen[case].append(result.suits_purpose or not result.unseen)
    yield from (f"{case}: seen in {sum(kept)} of {len(kept)}" for case, kept in seen.items())


if __name__ == "__main__":
    print(*run(Path(sys.argv[1])), sep="\n")
