"""One crawl that reaches every stage, and what a default local run makes of it."""

import threading
from contextlib import contextmanager

import psutil

import imgsum
from imgsum.transforms.splits import SplitSettings, split_of
from tests.support import scripted
from tests.support.crawls import Crawl, by_url, contents, listing, photo
from tests.support.servers import reply

SPLIT = {"validation": 0.3, "test": 0.3}


class Reference:
    def __init__(self, folder, images, **sections):
        self.crawl, self.out, self.images = folder / "crawl", folder / "out", images
        _write_crawl(self.crawl, images)
        (folder / "block.txt").write_text("blocked.example\n")
        self.settings = scripted.settings(
            block=str(folder / "block.txt"),
            split=SPLIT,
            sites={"max_groups": 3},
            images={"max_redirects": 2},
            fetch={"enabled": True, "allow": ["127.0.0.0/8"], "rate": 1000.0},
            **sections,
        )
        with _listeners() as self.listeners:
            self.manifest = imgsum.build(self.crawl, self.out, self.settings, workers=2)
        self.contents = contents(self.out)

    def build(self, out, *beam_options, crawl=None, **options):
        inputs = crawl or self.crawl
        return imgsum.build(inputs, out, self.settings, beam_options=beam_options, **options)

    def assert_same_elsewhere(self, folder):
        """For a build of the same files under other paths, which only pages/ records."""
        assert contents(folder) | {"pages": None} == self.contents | {"pages": None}
        there, here = by_url(folder, "pages"), by_url(self.out, "pages")
        for page in (*there.values(), *here.values()):
            page.update(id=None, file=page["file"].rpartition("/")[2])
        assert there == here


def _site(split):
    sites = (f"https://shop{n}.example" for n in range(100))
    return next(site for site in sites if split_of(site, SplitSettings(**SPLIT)) == split)


def _write_crawl(folder, images):
    train, validation, test = map(_site, ("train", "validation", "test"))
    boots, hats = ([photo(goods, n) for n in range(6)] for goods in ("boots", "hats"))
    with Crawl(folder / "first.warc.gz") as crawl:
        crawl.shop(f"{train}/boots", "boots", boots)
        crawl.shop(f"{validation}/hats", "hats", hats)
        crawl.shop(f"{test}/bags", "bags", title="Bags für Café 👜")
        crawl.shop("https://blocked.example/socks", "socks")
        crawl.shop(f"{test}/belts", "belts", [photo("explicit"), *boots[:5]])
        crawl.shop(f"{test}/lamps", "lamps", [photo("tables", n) for n in range(5)])
        crawl.page("https://news.example/", "<title>News</title><p>It rained all day.")
        original = crawl.response(f"{train}/old.jpg", photo("gloves", "old"))
    with Crawl(folder / "second.warc") as crawl:
        crawl.shop(f"{train}/boots-again", "boots", boots)
        crawl.shop(f"{train}/hats", "hats", [hats[0], *(photo("hats", -n) for n in range(1, 6))])
        photos = {f"/{n}.jpg": reply(photo("gloves", n)) for n in range(4)}
        images.routes.update(photos)
        fetched = [images.url(path) for path in (*photos, "/gone.jpg")]
        moved, unchanged = f"{train}/moved.jpg", f"{train}/unchanged.jpg"
        crawl.page(images.url("/gloves"), listing("gloves", [moved, unchanged, *fetched]))
        crawl.redirect(moved, f"{train}/new.jpg")
        crawl.response(f"{train}/new.jpg", photo("gloves", "new"))
        crawl.revisit(unchanged, original, f"{train}/old.jpg")


@contextmanager
def _listeners():
    """Collects the addresses on which this process or its children begin to listen."""

    def now():
        found = set()
        for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
            try:
                found |= {c.laddr for c in process.net_connections() if c.status == "LISTEN"}
            except (psutil.Error, OSError):  # it has just ended
                continue
        return found

    def watch():
        while not ended.wait(1):
            seen.update(now() - before)

    before, seen, ended = now(), set(), threading.Event()
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield seen
    finally:
        ended.set()
        watcher.join()
