"""Build image groups with summaries, and alt-text pairs, from a crawl."""

from argparse import ArgumentParser, Namespace

from imgsum.cli.job_options import add_job_arguments, settings_from


def add_arguments(parser: ArgumentParser) -> None:
    add_job_arguments(parser)
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=["parquet", "tfrecord", "webdataset"],
        help="of the shards (default: parquet)",
    )
    parser.add_argument(
        "--no-pixels",
        dest="pixels",
        action="store_false",
        default=None,
        help="write URLs, hashes, text and embeddings, but no photos",
    )
    parser.add_argument(
        "--convert-images",
        action="store_true",
        default=None,
        help="also take PNG, WebP and AVIF photos, and store them as JPEG",
    )
    parser.add_argument(
        "--fetch", action="store_true", default=None, help="download the photos the crawl lacks"
    )
    parser.add_argument(
        "--fetch-allow",
        action="append",
        metavar="CIDR",
        help="let --fetch contact this non-public network; may be repeated",
    )
    parser.add_argument(
        "--retry-failed",
        action="store_true",
        help="try again the downloads and checks that failed for a transient reason",
    )
    parser.add_argument(
        "--block", metavar="FILE", help="domains, URLs and image SHA-256s to keep out, one a line"
    )


def run(args: Namespace) -> int:
    from imgsum.api import build
    from imgsum.report.funnel import funnel

    flags = {
        "output.format": args.format,
        "output.pixels": args.pixels,
        "images.convert": args.convert_images,
        "fetch.enabled": args.fetch,
        "fetch.allow": args.fetch_allow,
        "block": args.block,
    }
    manifest = build(
        args.inputs,
        args.out,
        settings_from(args, flags),
        workers=args.workers,
        beam_options=args.beam_options,
        retry_failed=args.retry_failed,
    )
    print(funnel(manifest))
    return 0
