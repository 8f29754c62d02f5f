"""Score a summarizer on a build, beside its baselines."""

import argparse
import json
import sys
from dataclasses import asdict

_LABELS = {
    "model": "model",
    "commonest": "commonest summary",
    "nearest": "nearest training group",
    "zero_shot": "zero-shot naming",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a folder from `imgsum train`")
    parser.add_argument("data", metavar="DIR", help="a build in Parquet")
    parser.add_argument(
        "--split",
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
    from imgsum.summarizer.evaluation import evaluate

    result = evaluate(args.model, args.data, split=args.split, shuffle=args.shuffle)
    count = len(result.predictions)
    if count == 1:
        print("CIDEr is always 0 on one group: it weighs words by rarity", file=sys.stderr)
    if "nearest" not in result.scores:
        print(f"no baselines from training: {args.data} has no train split", file=sys.stderr)
    for note in result.notes:
        print(f"imgsum: warning: {note}", file=sys.stderr)
    if args.json:
        about = {"version": 1, "split": args.split, "groups": count, "shuffled": args.shuffle}
        print(json.dumps(about | asdict(result), indent=1))
        return 0
    heading = f"{args.split}, {count:,} group{'s' * (count > 1)}{', shuffled' * args.shuffle}"
    rows = [(_LABELS[name], scores) for name, scores in result.scores.items()]
    if args.split == "train" and (seen := len(result.trained_on or ())):
        rows[0] = (f"model, trained on {seen:,} of them", rows[0][1])
        if result.unseen_scores:
            rows.insert(1, (f"model, on the other {count - seen:,}", result.unseen_scores))
    width = max(map(len, [heading, *_LABELS.values(), *(label for label, _ in rows)]))
    print(f"{heading:{width}}   CIDEr  BLEU-4  ROUGE-L  exact")
    for label, s in rows:
        print(f"{label:{width}}{s.cider:8.3f}{s.bleu4:8.3f}{s.rouge_l:9.3f}{s.exact:7.0%}")
    return 0
