"""Score a summarizer on a build, beside two baselines."""

import argparse
import json
import sys
from dataclasses import asdict

_LABELS = {"model": "model", "commonest": "commonest summary", "nearest": "nearest training group"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a folder from `imgsum train`")
    parser.add_argument("data", metavar="DIR", help="a build in Parquet")
    parser.add_argument(
        "--split", choices=["train", "validation", "test"], default="test", help="default: test"
    )
    parser.add_argument(
        "--shuffle", action="store_true", help="put each group's photos in a random order"
    )
    parser.add_argument(
        "--json", action="store_true", help="print the scores and every group's summaries as JSON"
    )


def run(args: argparse.Namespace) -> int:
    from imgsum.model.evaluation import evaluate

    result = evaluate(args.model, args.data, split=args.split, shuffle=args.shuffle)
    count = len(result.predictions)
    if count == 1:
        print("CIDEr is always 0 on one group: it weighs words by rarity", file=sys.stderr)
    if len(result.scores) == 1:
        print(f"no baselines: the train split of {args.data} is empty", file=sys.stderr)
    if args.json:
        about = {"version": 1, "split": args.split, "groups": count, "shuffled": args.shuffle}
        print(json.dumps(about | asdict(result), indent=1))
        return 0
    heading = f"{args.split}, {count:,} group{'s' * (count > 1)}{', shuffled' * args.shuffle}"
    width = max(map(len, [heading, *_LABELS.values()]))
    print(f"{heading:{width}}   CIDEr  BLEU-4  ROUGE-L  exact")
    for name, s in result.scores.items():
        print(f"{_LABELS[name]:{width}}{s.cider:8.3f}{s.bleu4:8.3f}{s.rouge_l:9.3f}{s.exact:7.0%}")
    return 0
