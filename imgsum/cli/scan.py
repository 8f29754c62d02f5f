"""Find and summarize the product listings of a crawl. No image is read."""

from argparse import ArgumentParser, Namespace

from imgsum.cli.job_options import add_job_arguments, settings_from


def add_arguments(parser: ArgumentParser) -> None:
    add_job_arguments(parser)


def run(args: Namespace) -> int:
    settings = settings_from(args, {})

    from imgsum.api import scan
    from imgsum.report.funnel import funnel

    manifest = scan(
        args.inputs, args.out, settings, workers=args.workers, beam_options=args.beam_options
    )
    print(funnel(manifest))
    return 0
