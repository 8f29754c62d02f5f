"""Peak memory and CPU time of sorting a made-up CSV feed, and of making pages of some parts.

python benchmarks/feeds.py ROWS
"""

import csv
import resource
import sys
import tempfile
import time
from pathlib import Path

from imgsum.schemas.settings import Settings
from imgsum.sources.feeds.feed import find_feeds, opened
from imgsum.sources.feeds.parts import checked_rows, stored_parts
from imgsum.tasks.feed import scan_feed_part


def write_feed(path: Path, rows: int) -> None:
    """Half of the products are in one category, and the others in many small ones."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["title", "link", "image_link", "product_type", "brand", "price"])
        for n in range(rows):
            category = "Shoes > Boots" if n % 2 else f"Line {n % (rows // 20)} > Boots"
            link = f"https://shop.example/{n}"
            name = f"Alder Brown Leather Boots {n}"
            writer.writerow([name, link, f"{link}.jpg", category, "Alder", "19.99 USD"])


def report(stage: str, count: int) -> None:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{stage}: {count:,}, {time.process_time():.0f} CPU s, peak {peak:.0f} MB", flush=True)


def main(rows: int) -> None:
    settings = Settings()
    with tempfile.TemporaryDirectory() as root:
        write_feed(path := Path(root, "products.csv"), rows)
        (feed,) = find_feeds([f"feed:{path}"])
        with opened(feed, settings.input) as (file, mark):
            parts = stored_parts(feed, mark, checked_rows(feed, file, settings), root, settings)
        report("parts stored", len(parts))
        units = (scan_feed_part(part, root, settings) for part in parts[:10])
        report("pages of ten parts", sum(unit.counts["found/page"] for unit in units))


if __name__ == "__main__":
    main(int(sys.argv[1]))
