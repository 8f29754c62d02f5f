"""`scan --captions`."""

import imgsum
from imgsum.cli.main import main
from tests.support import scripted
from tests.support.crawls import Crawl, by_url, rows

SHOP, OLD = "https://pike.example/boots", "https://pike.example/old"
ALTS = ["Red boots by Pike", "IMG_0042.jpg", "Unanswerable boots", *["Blue suede boots"] * 3]


def test_every_text_gets_the_caption_that_a_build_gives(tmp_path):
    with Crawl(tmp_path / "crawl.warc") as crawl:
        crawl.shop(SHOP, alts=ALTS)
        crawl.shop(OLD)
        crawl.date = "2026-02-01T00:00:00Z"
        crawl.page(OLD, "<title>Gone</title>")
    (config := tmp_path / "settings.toml").write_text(scripted.LANGUAGE_TOML)
    out, options = tmp_path / "out", ["--config", str(config), "--workers=1"]
    assert main(["scan", str(crawl.path), "--out", str(out), "--captions", *options]) == 0
    page = by_url(out, "pages")[SHOP]
    assert page["alt_captions"] == ["red boots", None, None, *["blue suede boots"] * 3]
    (old,) = (page for page in rows(out, "pages") if page["drop_reason"] == "superseded")
    assert old["product_captions"] == old["alt_captions"] == [None] * 6

    imgsum.build(crawl.path, out, scripted.settings(), workers=1)
    assert by_url(out, "groups")[SHOP]["captions"] == page["product_captions"]
    assert {pair["caption"] for pair in rows(out, "alt_text")} == {"red boots", "blue suede boots"}
    assert by_url(out, "pages")[SHOP]["alt_captions"] is None
