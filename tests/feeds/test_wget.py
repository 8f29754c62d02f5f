"""The wget command in the docs captures a shop that imgsum can build."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

import imgsum
from tests.support import scripted
from tests.support.crawls import listing, photo
from tests.support.servers import Server, reply

DOCS = Path(__file__).parents[2] / "docs/feeds.md"


def page(markup):
    return reply(markup.encode(), headers={"Content-Type": "text/html"})


@pytest.mark.skipif(not shutil.which("wget"), reason="wget is not installed")
def test_the_documented_command_captures_one_shop(tmp_path):
    photos = {f"/{n}.jpg": reply(photo("boots", n)) for n in range(6)}
    with Server(photos, host="127.0.0.2") as cdn, Server(host="127.0.0.3") as other:
        unwanted = "/cart", "/private", "/boots?sort_by=price", "/?add-to-cart=1"
        links = (f'<a href="{url}">x</a>' for url in ("/boots", *unwanted, other.url("/")))
        routes = {
            "/robots.txt": reply(b"User-agent: *\nDisallow: /private\n"),
            "/": page("".join(links)),
            "/boots": page(listing("boots", [cdn.url(path) for path in photos])),
        }
        with Server(routes) as shop:
            (command,) = re.findall(r"```sh\n(wget .*?)\n```", DOCS.read_text(), re.DOTALL)
            command = command.replace("https://shop.example/", shop.url("/"))
            command = command.replace("shop.example,cdn.example", "127.0.0.1,127.0.0.2")
            done = subprocess.run(
                f"{command} --wait=0 --no-proxy", shell=True, cwd=tmp_path, capture_output=True
            )
    assert done.returncode == 8, done.stderr  # The products' own pages are broken links.
    assert not other.requests and set(unwanted).isdisjoint(shop.paths)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["shop.warc.gz"]
    counts = imgsum.build(
        tmp_path / "shop.warc.gz", tmp_path / "out", scripted.settings(), workers=1
    ).counts
    assert (counts["group"].kept, counts["image"].kept, counts["record"].dropped) == (1, 6, {})
