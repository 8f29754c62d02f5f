"""Find and summarize the product listings of a crawl. No image is read."""

from argparse import ArgumentParser, Namespace

from imgsum.cli.job_options import add_crawl_arguments, settings_from


def add_arguments(parser: ArgumentParser) -> None:
    add_crawl_arguments(parser)
    parser.add_argument(
        "--captions",
        action="store_true",
        default=None,
        help="also clean every product name and alt text, into pages/",
    )


def run(args: Namespace) -> int:
    settings = settings_from(args, {"output.captions": args.captions})

    from imgsum.api import scan
    from imgsum.report.funnel import funnel

    manifest = scan(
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
