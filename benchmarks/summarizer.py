"""The paper's Tables 2 to 4, on groups drawn from a folder of labelled photos.

    python benchmarks/summarizer.py PHOTOS --work DIR [--embeddings FILE.npz] [--seeds N]

PHOTOS holds index.csv (file, goods, broader, colour, name). Each seed splits the photos anew into
training and test. Every run's result is kept in DIR, so the benchmark resumes. Prints Markdown.
"""

import argparse
import json
import random
import shutil
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

import numpy as np
import torch
from summarizer_data import LEVELS, Photo, draw, halves, read_index, usable_summaries, write_build

from imgsum.schemas.settings.vision import SafetySettings, VisionSettings
from imgsum.schemas.vision import EmbeddingModel, Vector
from imgsum.summarizer.evaluation import evaluate
from imgsum.summarizer.training import train

TRAIN_GROUPS, TEST_GROUPS = 2400, 600
SETTINGS: dict[str, dict[str, Any]] = {
    "network": {"width": 64, "feedforward": 128, "dropout": 0.0},
    "text": {"min_count": 3, "max_tokens": 12},
    # The paper's training has no augmentation.
    "training": {
        "steps": 600,
        "pretrain_steps": 300,
        "learning_rate": 3e-3,
        "photo_dropout": 0.0,
        "validate_every": 1000,
        "fit_rows": 600,
    },
}


class Inputs(NamedTuple):
    individual: bool
    averaging: str
    deviation: bool

    def cells(self) -> list[str]:
        return ["Y" * self.individual, self.averaging.replace("none", ""), "Y" * self.deviation]


AVERAGES = ("fixed", "dense", "self-attention")
COMBINATIONS = [
    Inputs(individual, averaging, deviation)
    for deviation in (False, True)
    for individual, averagings in ((True, ("none", *AVERAGES)), (False, AVERAGES))
    for averaging in averagings
]
Result = dict[str, dict[str, float]]
Results = Mapping[tuple[Inputs, bool], Sequence[Result]]
"""By inputs and whether pretrained, one result a seed."""


def embeddings(folder: Path, photos: Sequence[Photo], cache: Path) -> dict[str, Vector]:
    if not cache.exists():
        from imgsum.models.local_vision import LocalVision

        print(f"embedding {len(photos):,} photos", file=sys.stderr)
        names = [photo.file for photo in photos]
        vision = LocalVision(VisionSettings(), SafetySettings())
        facts = vision.annotate([(folder / name).read_bytes() for name in names])
        np.savez(cache, name=names, embedding=np.stack([f.embedding for f in facts]))
    stored = np.load(cache)
    return dict(zip(stored["name"], stored["embedding"], strict=True))


def make_build(
    folder: Path, photos: Sequence[Photo], vectors: Mapping[str, Vector], seed: int
) -> None:
    chance = random.Random(seed)
    training, test = halves(photos, chance)
    usable = usable_summaries(training, test)
    tables = {
        ("groups", split): [
            {
                "id": f"{group.level}-{number}",
                "summary": group.summary,
                "embeddings": [vectors[photo.file] for photo in group.photos],
            }
            for number, group in enumerate(draw(part, usable, count, chance))
        ]
        for split, part, count in (("train", training, TRAIN_GROUPS), ("test", test, TEST_GROUPS))
    }
    tables["alt_text", "train"] = [
        {"id": photo.file, "caption": photo.caption, "embedding": vectors[photo.file]}
        for photo in training
    ]
    write_build(folder, tables, EmbeddingModel("benchmark", "cached", VisionSettings().input_size))


def run(build: Path, model: Path, inputs: Inputs, pretrain: bool, seed: int) -> Result:
    started = time.process_time()
    settings = SETTINGS | {
        "features": inputs._asdict(),
        "training": SETTINGS["training"] | {"pretrain": pretrain, "seed": seed},
    }
    summarizer = train(build, model, settings=settings, progress=False)
    evaluation = evaluate(summarizer, build, progress=False)
    result = {name: asdict(scores) for name, scores in evaluation.scores.items()}
    for name, scores in result.items():
        for level in LEVELS:
            rows = [row for row in evaluation.predictions if row["id"].startswith(level)]
            scores[level] = fmean(row[name] == row["reference"] for row in rows)
    if not pretrain:
        shuffled = evaluate(summarizer, build, shuffle=True, progress=False)
        result["shuffled"] = asdict(shuffled.scores["model"])
    shutil.rmtree(model)
    return result | {"cost": {"seconds": time.process_time() - started}}


def spread(values: Iterable[float], form: str = ".2f") -> str:
    numbers = list(values)
    return f"{fmean(numbers):{form}} ± {stdev(numbers):{form.lstrip('+')}}"


def column(results: Iterable[Result], of: str = "model", score: str = "cider") -> list[float]:
    return [result[of][score] for result in results]


def change(before: Sequence[float], after: Sequence[float]) -> str:
    """Seed by seed, which takes the luck of the split out of the spread."""
    return spread(np.subtract(after, before).tolist(), "+.2f")


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")


def print_tables(results: Results) -> None:
    def scores(runs: Sequence[Result], of: str) -> list[str]:
        forms = {"cider": ".2f", "bleu4": ".4f", "rouge_l": ".3f"} | dict.fromkeys(LEVELS, ".0%")
        return [spread(column(runs, of, score), form) for score, form in forms.items()]

    def compared(inputs: Inputs, after: Sequence[float]) -> list[str]:
        before = column(results[inputs, False])
        return [*inputs.cells(), spread(before), spread(after), change(before, after)]

    names = ["Individual", "Averaging", "σ"]
    any_runs = results[COMBINATIONS[0], False]
    print_table(
        "Inputs (Table 2)",
        [*names, "CIDEr", "BLEU-4", "ROUGE-L", *(f"Exact: {level}" for level in LEVELS)],
        [[*c.cells(), *scores(results[c, False], "model")] for c in COMBINATIONS]
        + [["", f"*{name}*", "", *scores(any_runs, name)] for name in ("commonest", "nearest")],
    )
    print_table(
        "Photo order (Table 3)",
        [*names, "CIDEr", "Shuffled", "Change"],
        [compared(c, column(results[c, False], "shuffled")) for c in COMBINATIONS if c.deviation],
    )
    print_table(
        "Pretraining (Table 4)",
        [*names, "CIDEr", "Pretrained", "Change"],
        [compared(c, column(results[c, True])) for c in COMBINATIONS],
    )
    print_table("The paper's claims", ["Comparison", "CIDEr gain", "Seeds"], claims(results))


def claims(results: Results) -> list[list[str]]:
    """Each is a gain that the paper reports: the first set of models over the second."""

    def cider(pretrain: bool = False, **wanted: object) -> list[float]:
        chosen = [c for c in COMBINATIONS if wanted.items() <= c._asdict().items()]
        return list(np.mean([column(results[c, pretrain]) for c in chosen], axis=0))

    def alone(pretrain: bool = False, **wanted: object) -> list[float]:
        return cider(pretrain, individual=False, **wanted)

    both = np.mean([cider(individual=True, averaging=name) for name in AVERAGES], axis=0)
    gains = {
        "An average alone over individual embeddings alone": (alone(), cider(averaging="none")),
        "Individual embeddings alone over them with an average": (cider(averaging="none"), both),
        "Dense over self-attention": (alone(averaging="dense"), alone(averaging="self-attention")),
        "Self-attention over fixed": (alone(averaging="self-attention"), alone(averaging="fixed")),
        "An average with σ over one without": (alone(deviation=True), alone(deviation=False)),
        "Individual embeddings without σ over them with it": (
            cider(individual=True, deviation=False),
            cider(individual=True, deviation=True),
        ),
        "Pretrained over not": (cider(pretrain=True), cider()),
        "Pretrained, with σ: fixed over dense": (
            alone(True, averaging="fixed", deviation=True),
            alone(True, averaging="dense", deviation=True),
        ),
    }
    return [
        [claim, change(worse, better), f"{np.greater(better, worse).sum()} of {len(better)}"]
        for claim, (better, worse) in gains.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("photos", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--embeddings", type=Path, help="made if missing (default: in --work)")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    if args.seeds < 2:
        parser.error("a spread needs at least 2 seeds")
    torch.set_num_threads(1)
    args.work.mkdir(parents=True, exist_ok=True)
    photos = read_index(args.photos / "index.csv")
    vectors = embeddings(args.photos, photos, args.embeddings or args.work / "embeddings.npz")

    results: dict[tuple[Inputs, bool], list[Result]] = {
        (inputs, pretrain): [] for inputs in COMBINATIONS for pretrain in (False, True)
    }
    for seed in range(args.seeds):
        build = args.work / f"build-{seed}"
        if not (build / "manifest.json").exists():
            make_build(build, photos, vectors, seed)
        for (inputs, pretrain), runs in results.items():
            name = "-".join(map(str, (seed, *inputs, pretrain)))
            kept = args.work / f"{name}.json"
            if not kept.exists():
                kept.write_text(json.dumps(run(build, args.work / name, inputs, pretrain, seed)))
            runs.append(json.loads(kept.read_text()))
            print(f"{name}: CIDEr {runs[-1]['model']['cider']:.2f}", file=sys.stderr)

    print_tables(results)
    seconds = [s for runs in results.values() for s in column(runs, "cost", "seconds")]
    print(f"\n{len(seconds)} runs, {sum(seconds) / 60:.0f} CPU minutes.")


if __name__ == "__main__":
    main()
