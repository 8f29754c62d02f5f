"""How well folders are named with no model, and how far the confidences can be trusted.

    python benchmarks/naming.py PHOTOS --work DIR [--embeddings FILE.npz]

PHOTOS holds index.csv (file, goods, broader, colour, name). Prints Markdown.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from summarizer import embeddings
from summarizer_data import Photo, halves, read_index, write_build

import imgsum
from imgsum.models.siglip.taxonomy import taxonomy
from imgsum.schemas.vision import Vector
from imgsum.summarizer import zero_shot
from imgsum.summarizer.photo_folders import default_embedding
from imgsum.summarizer.summary import Summary

Group = tuple[str, list[Photo]]


def by(field: str, photos: Sequence[Photo]) -> dict[str, list[Photo]]:
    found = defaultdict(list)
    for photo in photos:
        found[getattr(photo, field)].append(photo)
    return {key: some for key, some in found.items() if key}


def some_of(photos: Sequence[Photo], chance: random.Random, most: int = 8) -> list[Photo]:
    return chance.sample(photos, min(len(photos), chance.randint(most // 2, most)))


def names(text: str, goods: str) -> bool:
    """Whether the text ends in these goods, or in a variety of them."""
    varieties = taxonomy().varieties.get(goods, set())
    return any(f" {text}".endswith(f" {word}") for word in (goods, *varieties))


def naming_sets(photos: Sequence[Photo], seed: int) -> dict[str, list[Group]]:
    chance, kinds = random.Random(seed), by("goods", photos)

    def mixed(count: int) -> list[Group]:
        groups = []
        for broader, members in [*by("broader", photos).items()] * 20:
            pools = list(by("goods", members).values())
            chosen = chance.sample(pools, min(count, len(pools)))
            groups.append((broader, [p for pool in chosen for p in chance.sample(pool, 4)]))
        return groups

    return {
        "Whole folders": list(kinds.items()),
        "4 to 8 photos of a kind": [(k, some_of(p, chance)) for k, p in [*kinds.items()] * 8],
        "One photo": [(k, [chance.choice(p)]) for k, p in [*kinds.items()] * 4],
        "Two kinds, half each": mixed(2),
        "Up to four kinds": mixed(4),
    }


def calibration_error(summaries: Sequence[Summary], right: Sequence[bool]) -> float:
    """The gap between confidence and accuracy, averaged over ten bins by their sizes."""
    confidences = np.array([summary.confidence for summary in summaries])
    bins = np.minimum(confidences * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(right))


def row(label: str, summaries: Sequence[Summary], right: Sequence[bool]) -> None:
    confidence = np.mean([summary.confidence or 0 for summary in summaries])
    noted = np.mean([summary.note is not None for summary in summaries])
    error = calibration_error(summaries, right)
    print(
        f"| {label} | {len(right)} | {np.mean(right):.0%} | {confidence:.0%} | {error:.2f} "
        f"| {noted:.0%} |"
    )


def describe(
    model: imgsum.Summarizer, groups: Sequence[Group], vectors: Mapping[str, Vector]
) -> list[Summary]:
    return model.describe_embeddings([vectors[p.file] for p in some] for _, some in groups)


def without_a_model(photos: Sequence[Photo], vectors: Mapping[str, Vector], seed: int) -> None:
    model, confidences, outcomes = imgsum.Summarizer(), [], []
    for label, groups in naming_sets(photos, seed).items():
        summaries = describe(model, groups, vectors)
        right = [names(s.text, goods) for s, (goods, _) in zip(summaries, groups, strict=True)]
        row(label, summaries, right)
        confidences += [summary.confidence for summary in summaries]
        outcomes += right
    coloured = [
        (colour, some)
        for kind in by("goods", photos).values()
        for colour, some in by("colour", kind).items()
        if len(some) >= 4
    ]
    firsts = [summary.text.split()[0] for summary in describe(model, coloured, vectors)]
    same = sum(first == colour for first, (colour, _) in zip(firsts, coloured, strict=True))
    other = sum(first in zero_shot._COLOURS for first in firsts) - same
    print(f"\nOf {len(coloured)} sets of one listed colour, {same} get it and {other} another.")
    print("Platt's slope and intercept:", platt(np.array(confidences), np.array(outcomes)))


def platt(confidences: Vector, right: Vector) -> tuple[float, float]:
    """The constants of zero_shot.py that would fit these outcomes best, on a grid."""
    named = confidences > 0
    logits = np.log(confidences[named] / (1 - confidences[named]))
    shares = (logits - zero_shot._INTERCEPT) / zero_shot._SLOPE
    signs = np.where(right[named], -1, 1)
    grid = [(slope / 10, intercept / 10) for slope in range(1, 31) for intercept in range(-10, 41)]
    return min(grid, key=lambda c: np.logaddexp(0, signs * (c[0] * shares + c[1])).sum())


def with_a_model(
    photos: Sequence[Photo], vectors: Mapping[str, Vector], work: Path, seed: int
) -> Iterator[tuple[str, Summary, bool]]:
    """Trained on half the kinds, with no validation split, and shown other photos of all."""
    chance = random.Random(seed)
    training, test = (by("goods", half) for half in halves(photos, chance))
    known = chance.sample(sorted(training), len(training) // 2)
    rows = []
    for kind in known:  # no photo twice, as on different sites
        pool = chance.sample(training[kind], len(training[kind]))
        parts = max(len(pool) // 5, 1)
        for part in range(parts):
            some = [vectors[photo.file] for photo in pool[part::parts]]
            rows.append({"id": f"{kind}-{part}", "summary": kind, "embeddings": some})
    write_build(work / f"build-{seed}", {("groups", "train"): rows}, default_embedding())
    settings = {"network": {"width": 64, "feedforward": 128}, "training": {"steps": 300}}
    model = imgsum.train(
        work / f"build-{seed}", work / f"model-{seed}", settings=settings, progress=False
    )
    several = [(kind, some_of(some, chance)) for kind, some in [*test.items()] * 8]
    single = [(kind, some[:1]) for kind, some in several]
    for size, groups in {"4 to 8 photos": several, "One photo": single}.items():
        for summary, (kind, _) in zip(describe(model, groups, vectors), groups, strict=True):
            for kinds in ("all kinds", "trained kinds" if kind in known else "other kinds"):
                yield f"{size}, {kinds}", summary, summary.text == kind


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--embeddings", type=Path)
    parser.add_argument("--seed", type=int, default=10, help="the methods were chosen on 0 to 3")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    photos = read_index(args.photos / "index.csv")
    vectors = embeddings(args.photos, photos, args.embeddings or args.work / "embeddings.npz")
    heading = "| | Groups | Right | Mean confidence | Calibration error | With a note |"
    print(heading, "|---" * 6 + "|", sep="\n")
    without_a_model(photos, vectors, args.seed)
    print("", heading, "|---" * 6 + "|", sep="\n")
    seeds = range(args.seed, args.seed + 3)
    results = [one for seed in seeds for one in with_a_model(photos, vectors, args.work, seed)]
    for label in sorted({label for label, _, _ in results}):
        _, summaries, right = zip(*(one for one in results if one[0] == label), strict=True)
        row(label, summaries, right)


if __name__ == "__main__":
    main()
