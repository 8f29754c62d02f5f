"""Build groups with summaries, captioned photos and products from a crawl or a feed."""

from argparse import ArgumentParser, Namespace

from imgsum.cli.dataset_options import add_dataset_arguments, dataset_flags
from imgsum.cli.job_options import add_crawl_arguments, settings_from


def add_arguments(parser: ArgumentParser) -> None:
    add_crawl_arguments(parser)
    add_dataset_arguments(parser, fetches="download the photos the crawl lacks")
    parser.add_argument(
        "--convert-images",
        action="store_true",
        default=None,
        help="also take PNG, WebP and AVIF photos, and store them as JPEG",
    )


def run(args: Namespace) -> int:
    settings = settings_from(args, dataset_flags(args) | {"images.convert": args.convert_images})

    from imgsum.api import build
    from imgsum.report.funnel import funnel

    manifest = build(
        args.inputs,
        args.out,
        settings,
        workers=args.workers,
        beam_options=args.beam_options,
        retry_failed=args.retry_failed,
        overwrite=args.overwrite,
    )
    print(funnel(manifest))
    return 0
