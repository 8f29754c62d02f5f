"""Merge, filter, convert or restore built datasets into a new one that is ready to release."""

from argparse import ArgumentParser, Namespace

from imgsum.cli.dataset_options import add_dataset_arguments, dataset_flags
from imgsum.cli.job_options import add_run_arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="DIR", help="a finished build or export")
    add_run_arguments(parser, "NEW")
    parser.add_argument(
        "--keep-groups", metavar="SQL", help='a condition on the columns: "list_avg(fits) > 0.5"'
    )
    parser.add_argument("--keep-pairs", metavar="SQL", help='the same for pairs: "width >= 256"')
    parser.add_argument("--keep-products", metavar="SQL", help='and for products: "len(fits) > 1"')
    parser.add_argument(
        "--max-side", type=int, metavar="N", help="scale photos down to N pixels on their long side"
    )
    add_dataset_arguments(parser, fetches="restore the photos of a release that has none")
    parser.add_argument("--license", metavar="ID|URL", help="such as cc-by-4.0")
    parser.add_argument("--creator", metavar="NAME", help="who releases it")
    parser.add_argument("--url", metavar="URL", help="the dataset's home page")


def run(args: Namespace) -> int:
    from imgsum.api import as_settings, export
    from imgsum.report.funnel import funnel
    from imgsum.storage.settings_file import merged, nested

    flags = {f"release.{name}": getattr(args, name) for name in ("license", "creator", "url")}
    from_file = as_settings(args.config).model_dump(exclude_unset=True)
    manifest = export(
        args.inputs,
        args.out,
        merged(from_file, nested(flags | dataset_flags(args))),
        keep_groups=args.keep_groups,
        keep_pairs=args.keep_pairs,
        keep_products=args.keep_products,
        max_side=args.max_side,
        workers=args.workers,
        beam_options=args.beam_options,
        retry_failed=args.retry_failed,
        overwrite=args.overwrite,
    )
    print(funnel(manifest))
    return 0
