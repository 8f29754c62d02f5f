"""Score a summarizer on a build beside its baselines, or score any model's answers."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict

from imgsum.schemas.errors import UsageError
from imgsum.summarizer.metrics import Scores

_LABELS = {
    "model": "model",
    "commonest": "commonest summary",
    "nearest": "nearest training group",
    "zero_shot": "zero-shot naming",
}
_HEADINGS = "   CIDEr  BLEU-4  ROUGE-L  exact"
_USAGE = "(MODEL | --predictions FILE) DIR"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = f"%(prog)s [options] {_USAGE}"
    # A lone folder arrives as MODEL. With nargs="?", no flag could stand between the two.
    model = parser.add_argument("model", metavar="MODEL", help="a folder from `imgsum train`")
    data = parser.add_argument("data", metavar="DIR", help="a build or an export")
    model.required = data.required = False
    parser.add_argument(
        "--predictions",
        metavar="FILE",
        help='any model\'s answers, as JSON lines of {"id", "summary"}',
    )
    parser.add_argument(
        "--split",
        type=str.lower,
        choices=["train", "validation", "test"],
        default="test",
        help="default: test; only `train` scores groups that the model has trained on",
    )
    parser.add_argument(
        "--shuffle", action="store_true", help="put each group's photos in a random order"
    )
    parser.add_argument(
        "--json", action="store_true", help="print the scores and every group's summaries as JSON"
    )


def run(args: argparse.Namespace) -> int:
    if args.model is None or (args.data is None) == (args.predictions is None):
        raise UsageError(f"evaluate takes {_USAGE}")
    if args.predictions is None:
        _score_model(args)
    elif args.shuffle:
        raise UsageError("--shuffle needs a MODEL: it cannot change answers that are in a file")
    else:
        _score_predictions(args, folder=args.model)
    return 0


def _score_predictions(args: argparse.Namespace, folder: str) -> None:
    from imgsum.summarizer.predictions import evaluate_predictions

    result = evaluate_predictions(args.predictions, folder, split=args.split)
    count = len(result.predictions)
    _warn(count, result.notes)
    if args.json:
        about = {"version": 1, "split": args.split, "rows": count}
        print(json.dumps(about | asdict(result), indent=1))
        return
    heading = f"{args.split}, {count:,} row{'s' * (count > 1)}"
    width = max(map(len, [heading, *result.scores]))
    print(f"{heading:{width}}{_HEADINGS}  semantic")
    for label, scores in result.scores.items():
        semantic = "-" if scores.semantic is None else f"{scores.semantic:.3f}"
        print(f"{label:{width}}{_cells(scores)}{semantic:>10}")


def _score_model(args: argparse.Namespace) -> None:
    from imgsum.summarizer.evaluation import evaluate

    result = evaluate(args.model, args.data, split=args.split, shuffle=args.shuffle)
    count = len(result.predictions)
    _warn(count, result.notes)
    if "nearest" not in result.scores:
        print(f"no baselines from training: {args.data} has no train split", file=sys.stderr)
    if args.json:
        about = {"version": 1, "split": args.split, "groups": count, "shuffled": args.shuffle}
        print(json.dumps(about | asdict(result), indent=1))
        return
    heading = f"{args.split}, {count:,} group{'s' * (count > 1)}{', shuffled' * args.shuffle}"
    rows = [(_LABELS[name], scores) for name, scores in result.scores.items()]
    if args.split == "train" and (seen := len(result.trained_on or ())):
        rows[0] = (f"model, trained on {seen:,} of them", rows[0][1])
        if result.unseen_scores:
            rows.insert(1, (f"model, on the other {count - seen:,}", result.unseen_scores))
    width = max(map(len, [heading, *_LABELS.values(), *(label for label, _ in rows)]))
    print(f"{heading:{width}}{_HEADINGS}")
    for label, scores in rows:
        print(f"{label:{width}}{_cells(scores)}")


def _warn(count: int, notes: Sequence[str]) -> None:
    if count == 1:
        print("CIDEr is always 0 on one group: it weighs words by rarity", file=sys.stderr)
    for note in notes:
        print(f"imgsum: warning: {note}", file=sys.stderr)


def _cells(scores: Scores) -> str:
    return f"{scores.cider:8.3f}{scores.bleu4:8.3f}{scores.rouge_l:9.3f}{scores.exact:7.0%}"
