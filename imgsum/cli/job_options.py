"""The arguments that `scan`, `build` and `export` share."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from imgsum.engine.garbage import importing
from imgsum.schemas.errors import UsageError

if TYPE_CHECKING:
    from imgsum.schemas.settings import Settings


def add_run_arguments(parser: ArgumentParser, out_metavar: str) -> None:
    parser.epilog = "Any other option goes to Apache Beam, such as --runner=DataflowRunner."
    parser.set_defaults(beam_options=[])
    parser.add_argument("--out", required=True, metavar=out_metavar, help="the output folder")
    parser.add_argument(
        "--overwrite", action="store_true", help="replace a dataset that was made from other inputs"
    )
    parser.add_argument(
        "--retry-failed",
        action="store_true",
        help="try again the downloads and checks that failed for a transient reason",
    )
    parser.add_argument("--config", metavar="FILE.toml", help="settings; flags override them")
    parser.add_argument("--workers", type=int, metavar="N", help="cores to use (default: all)")


def add_crawl_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a WARC, ARC or WACZ file, a folder, a glob, a URL, a list of paths, "
        "commoncrawl:CC-MAIN-2025-38, or feed:products.csv",
    )
    add_run_arguments(parser, "DIR")
    parser.add_argument(
        "--recipe",
        type=str.lower,
        choices=["paper", "full"],
        help="full also takes PNG, WebP and AVIF photos, summaries from headings, captions from "
        "product names, and product pages (default: paper)",
    )
    parser.add_argument(
        "--languages",
        action="append",
        metavar="en,fr|all",
        help="the languages of the pages to take, as ISO 639-1 codes (default: en)",
    )
    parser.add_argument(
        "--max-files", type=int, metavar="N", help="read a seeded sample of N files"
    )
    parser.add_argument(
        "--index",
        action="store_true",
        default=None,
        help="read only a Common Crawl's likely listings, found by its URL index,"
        " and with --recipe full its likely product pages",
    )
    parser.add_argument(
        "--max-pages", type=int, metavar="N", help="with --index, read a seeded sample of N pages"
    )


def settings_from(args: Namespace, flags: dict[str, Any]) -> "Settings":
    with importing():
        from imgsum.api import as_settings
        from imgsum.storage.settings_file import overridden

    if args.languages and (loose := next(filter(str.isalpha, args.beam_options[:1]), None)):
        given = args.languages[-1].rstrip(",")
        raise UsageError(f"join the languages with commas, as in --languages {given},{loose}")
    shared = {f"input.{name}": getattr(args, name) for name in ("max_files", "index", "max_pages")}
    shared |= {"recipe": args.recipe, "languages": args.languages}
    return overridden(as_settings(args.config), shared | flags)
