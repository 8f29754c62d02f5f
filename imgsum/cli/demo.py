"""Make a small crawl of drawn products, build it, and show what came out."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

_GROUPS_SHOWN = 8
_PAIRS_SHOWN = 3


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        default="demo-output",
        metavar="DIR",
        help="the output folder (default: %(default)s)",
    )


def run(args: Namespace) -> int:
    from imgsum.api import build
    from imgsum.pipeline.folder import claimed, output_root
    from imgsum.report.funnel import funnel
    from imgsum.schemas.errors import UsageError
    from imgsum.storage import files
    from imgsum.storage.manifest import find_manifest

    root = output_root(args.out)
    crawl = files.join(root, "demo.warc.gz")
    if not files.exists(crawl):
        if find_manifest(root):
            raise UsageError(f"{root} holds a dataset, which the demo would replace")
        with claimed(root, retry_failed=False):
            files.write(crawl, _drawn_crawl())
    manifest = build(crawl, root)
    print(funnel(manifest))

    print("\nSome groups:")
    for group in _first_rows(root, "groups", ["title", "summary", "image_urls"], _GROUPS_SHOWN):
        print(f"  {group['summary']:28} {len(group['image_urls'])} photos, from {group['title']!r}")
    print("\nSome pairs:")
    for pair in _first_rows(root, "alt_text", ["alt", "caption"], _PAIRS_SHOWN):
        print(f"  {pair['caption']:28} from {pair['alt']!r}")
    print(
        f"\nTo see the photos, and what was dropped and why, open {files.join(root, 'report.html')}"
    )
    return 0


def _drawn_crawl() -> bytes:
    from imgsum.demo import write_demo_crawl

    with TemporaryDirectory() as folder:
        path = Path(folder, "demo.warc.gz")
        write_demo_crawl(path)
        return path.read_bytes()


def _first_rows(root: str, table: str, columns: list[str], count: int) -> list[dict[str, str]]:
    from imgsum.storage import files
    from imgsum.storage.tables import read_batches

    shards = files.listing(files.join(root, table))
    batches = (batch for shard in shards for batch in read_batches(shard, columns))
    return [row for batch in batches for row in batch.to_pylist()][:count]
