import subprocess
import sys

from tests.support.crawls import Crawl

SCAN = """
import sys
from imgsum.archives.inputs import find_parts
from imgsum.schemas.settings import Settings
from imgsum.fetch import units
from imgsum.workers import probe, process, scan
(part,) = find_parts([sys.argv[1]], Settings().input)
print(scan.scan_part(part, sys.argv[2], Settings()).counts["shops"], "apache_beam" in sys.modules)
"""


def test_a_pools_process_works_without_beam(tmp_path):
    with Crawl(tmp_path / "a.warc.gz") as crawl:
        crawl.shop("https://alder.example/boots")
    command = [sys.executable, "-c", SCAN, crawl.path, tmp_path / "out"]
    assert subprocess.check_output(command, text=True).split() == ["1", "False"]
