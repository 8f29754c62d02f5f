"""Train the tagger that cleans titles and captions, with labels of your own."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="*", metavar="INPUT", help="crawls that hold the labelled texts, if any"
    )
    parser.add_argument(
        "--out", metavar="FILE", required=True, help="the new tagger, for language.tagger"
    )
    parser.add_argument(
        "--labels", metavar="FILE", action="append", default=[], help="marked texts or JSON lines"
    )
    parser.add_argument(
        "--start",
        metavar="FILE|encoder",
        help="a tagger to go on from, or `encoder` to train anew (default: the built-in tagger)",
    )
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="decides all chance")


def run(args: argparse.Namespace) -> int:
    from imgsum.tagger_training.training import train_tagger

    train_tagger(args.out, args.inputs, args.labels, args.start, args.seed)
    print(args.out)
    return 0
