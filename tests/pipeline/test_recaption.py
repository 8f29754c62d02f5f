"""The recaptioning example, with the real SmolVLM."""

import imgsum
from examples.recaption import Recaption
from tests.support import scripted
from tests.support.crawls import Crawl, listing, notice, rows
from tests.support.pictures import picture, saved, with_face


def test_a_pair_gets_the_models_caption(tmp_path):
    urls = [f"https://ash.example/{n}.jpg" for n in range(6)]
    portrait = with_face(picture(size=(128, 128)), (0, 0, 128))
    with Crawl(tmp_path / "crawl.warc") as crawl:
        crawl.page("https://ash.example/c", listing("mask", urls, alts=["Mask", *[""] * 5]))
        crawl.response(urls[0], saved(portrait, exif=notice("mask#0")))
    steps = [Recaption(max_tokens=10)]
    imgsum.build(
        tmp_path / "crawl.warc", tmp_path / "out", scripted.settings(), steps=steps, workers=1
    )
    (pair,) = rows(tmp_path / "out", "alt_text")
    assert (pair["shop_caption"], pair["grounded_word"]) == ("mask", "mask")
    assert len(pair["caption"].split()) > 2 and pair["caption_confidence"] is None
