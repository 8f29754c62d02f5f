"""The arguments that `build` and `export` share."""

from argparse import ArgumentParser, Namespace
from typing import Any


def add_dataset_arguments(parser: ArgumentParser, fetches: str) -> None:
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=["parquet", "tfrecord", "webdataset", "chat"],
        help="of the shards (default: parquet)",
    )
    parser.add_argument("--prompt", metavar="TEXT", help="what the user asks of a group, in chat")
    parser.add_argument("--pair-prompt", metavar="TEXT", help="and of a single photo")
    parser.add_argument(
        "--no-pixels",
        dest="pixels",
        action="store_false",
        default=None,
        help="write URLs, hashes, text and embeddings, but no photos",
    )
    parser.add_argument(
        "--blur-faces",
        action="store_true",
        default=None,
        help="blur faces before a photo is stored or embedded",
    )
    parser.add_argument("--fetch", action="store_true", default=None, help=fetches)
    parser.add_argument(
        "--fetch-allow",
        action="append",
        metavar="CIDR",
        help="let --fetch contact this non-public network; may be repeated",
    )
    parser.add_argument(
        "--block",
        metavar="FILE",
        help="domains, URLs and image SHA-256s to keep out, one a line; the dataset remembers them",
    )
    parser.add_argument("--unblock", metavar="FILE", help="entries of --block to forget")


def dataset_flags(args: Namespace) -> dict[str, Any]:
    return {
        "output.format": args.format,
        "output.prompt": args.prompt,
        "output.pair_prompt": args.pair_prompt,
        "output.pixels": args.pixels,
        "images.blur_faces": args.blur_faces,
        "fetch.enabled": args.fetch,
        "fetch.allow": args.fetch_allow,
        "block": args.block,
        "unblock": args.unblock,
    }
