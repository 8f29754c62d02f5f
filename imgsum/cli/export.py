"""Merge, filter, convert or restore built datasets into a new one that is ready to release."""

from argparse import Action, ArgumentParser, Namespace
from typing import Any

from imgsum.cli.dataset_options import add_dataset_arguments, dataset_flags
from imgsum.cli.job_options import add_run_arguments
from imgsum.schemas.errors import UsageError
from imgsum.schemas.task_names import Task


class _AllOf(Action):
    """Joins a repeated flag's conditions, since the report gives one flag for each score."""

    def __call__(self, parser: Any, args: Namespace, condition: Any, flag: Any = None) -> None:
        earlier = getattr(args, self.dest)
        setattr(args, self.dest, condition if earlier is None else f"({earlier}) AND ({condition})")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="DIR", help="a finished build or export")
    add_run_arguments(parser, "NEW")
    parser.add_argument(
        "--keep-groups",
        action=_AllOf,
        metavar="SQL",
        help='a condition on the columns: "list_avg(fits) > 0.5"; may be repeated',
    )
    parser.add_argument(
        "--keep-pairs", action=_AllOf, metavar="SQL", help='the same for pairs: "width >= 256"'
    )
    parser.add_argument(
        "--keep-products", action=_AllOf, metavar="SQL", help='and for products: "len(fits) > 1"'
    )
    parser.add_argument(
        "--max-side", type=int, metavar="N", help="scale photos down to N pixels on their long side"
    )
    add_dataset_arguments(parser, fetches="restore the photos of a release that has none")
    parser.add_argument(
        "--tasks",
        action="append",
        metavar="NAME,...|all",
        help=f"write one chat table, tasks/, for fine-tuning: {', '.join(Task)}",
    )
    parser.add_argument(
        "--max-photos", type=int, metavar="N", help="in a row of tasks/ (default: 8)"
    )
    parser.add_argument("--license", metavar="ID|URL", help="such as cc-by-4.0")
    parser.add_argument("--creator", metavar="NAME", help="who releases it")
    parser.add_argument("--url", metavar="URL", help="the dataset's home page")


def run(args: Namespace) -> int:
    from imgsum.api import as_settings, export
    from imgsum.report.funnel import funnel
    from imgsum.storage.settings_file import merged, nested

    flags = {f"release.{name}": getattr(args, name) for name in ("license", "creator", "url")}
    from_file = as_settings(args.config).model_dump(exclude_unset=True)
    flags |= dataset_flags(args) | _task_flags(args)
    if args.max_photos and not (args.tasks or from_file.get("output", {}).get("tasks")):
        raise UsageError("--max-photos limits the rows of tasks/, so it needs --tasks")
    manifest = export(
        args.inputs,
        args.out,
        merged(from_file, nested(flags)),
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


def _task_flags(args: Namespace) -> dict[str, Any]:
    flags = {"output.max_photos": args.max_photos}
    if args.tasks:
        flags |= {"output.tasks": ",".join(args.tasks), "output.format": args.format or "chat"}
    return flags
