"""A shop that answers under www., www2. and its bare domain is one shop."""

import imgsum
from tests.support import scripted
from tests.support.crawls import Crawl, by_url, listing

NOAI = '<meta name="robots" content="noai">'


def test_a_page_is_one_page_on_each_of_its_hosts(tmp_path):
    with Crawl(tmp_path / "may.warc", date="2026-05-01T00:00:00Z") as may:
        for goods in "boots", "hats":
            may.shop(f"https://www2.ash.example/{goods}", goods)
        urls = may.shop("https://www.ash.example/rugs", "rugs")
    with Crawl(tmp_path / "june.warc", date="2026-06-01T00:00:00Z") as june:
        june.shop("https://www.ash.example/boots", "boots")
        june.page("https://ash.example/hats", listing("hats", urls, head=NOAI))
        links_to_www = listing("rugs", urls).replace('href="/', 'href="https://www.ash.example/')
        june.page("https://ww2.ash.example/rugs", links_to_www)
        june.shop("https://www2.elm.example/mugs", "mugs")
        refusal = b"User-agent: *\nContent-Signal: ai-train=no"
        june.response("https://www.elm.example/robots.txt", refusal, "text/plain")
    imgsum.build(tmp_path / "*.warc", tmp_path / "out", scripted.settings(), workers=1)
    assert set(by_url(tmp_path / "out", "groups")) == {
        "https://www.ash.example/boots",
        "https://ww2.ash.example/rugs",
    }
    pages = by_url(tmp_path / "out", "pages")
    assert pages["https://www2.ash.example/boots"]["drop_reason"] == "superseded"
    assert pages["https://www2.ash.example/hats"]["drop_reason"] == "opted_out"
    assert pages["https://www2.elm.example/mugs"]["drop_reason"] == "opted_out"
