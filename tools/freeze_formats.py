"""Stores a small dataset, its work folder, a model and a tagger as this release writes them.

    python -m tools.freeze_formats tests/released/format-N.tar.gz

Run it when a format version rises, and never replace an older file: tests/released/ shows that
every later release still opens them.
"""

import sys
import tarfile
import tempfile
from pathlib import Path

import imgsum
from imgsum.tagger_training.label_files import written_examples
from imgsum.tagger_training.network import Network
from imgsum.tagger_training.training import learn_written
from tests.support.crawls import Crawl, listing, photo
from tests.support.servers import Server, reply

SETTINGS = """\
[language]
backend = "tests.support.scripted:Language"

[vision]
backend = "tests.support.scripted:Vision"

[fetch]
enabled = true
allow = ["127.0.0.0/8"]

[split]
validation = 0.0
test = 0.0
"""
TINY_MODEL = {
    "features": {"dimensions": 4},
    "network": {"width": 16, "heads": 2},
    "training": {"steps": 300, "pretrain_steps": 10},
}


def freeze(folder: Path) -> None:
    hats = {f"/{n}.jpg": reply(photo("hats", n)) for n in range(5)}
    (folder / "settings.toml").write_text(SETTINGS)
    with Server(hats) as host:
        with Crawl(folder / "crawl.warc.gz") as crawl:
            crawl.shop("https://alder.example/boots", "boots")
            urls = [*map(host.url, hats), host.url("/gone.jpg")]
            crawl.page(host.url("/hats"), listing("hats", urls))
            crawl.page("https://birch.example/essay", "<title>On walking</title><p>We walked.")
        imgsum.build(crawl.path, folder / "dataset", folder / "settings.toml", workers=1)
    imgsum.train(folder / "dataset", folder / "model", settings=TINY_MODEL)
    learn_written(tagger := Network(layers=1), written_examples()[::10], seed=0)
    tagger.stored().write(str(folder / "tagger"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as made, tarfile.open(sys.argv[1], "x:gz") as archive:
        freeze(Path(made))
        archive.add(made, ".")
