"""The built-in tagger, on model-written texts that it was not trained on."""

from pathlib import Path

import pytest
import safetensors.torch
import torch

from imgsum.filters.text.cleaning import Dirty, cleaned
from imgsum.filters.text.splitting import keys_of
from imgsum.models.backends import tagger_backend
from imgsum.models.tagger import stored
from imgsum.models.tagger.stored import StoredTagger
from imgsum.models.tagger.tagger import Tagger
from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import Evidence, ShopText, TextKind

CAPTIONS = {
    "Nike Pegasus 40 Black Running Shoes - Free Shipping": "black running shoes",
    "A grey VINDRA sofa with wooden legs in a bright living room.": (
        "a grey sofa with wooden legs in a bright living room"
    ),
    "Samsung Galaxy S24 Ultra": None,
    "Veste en cuir noir Schott LC940 - Livraison gratuite": "veste en cuir noir",
    "Taladro inalámbrico Bosch GSR 120-LI": "taladro inalámbrico",
    "Кроссовки Adidas Samba белые купить в Москве": "кроссовки белые",
    "Jual Sepatu Kulit Pria Bata Murah": "sepatu kulit pria",
    "Máy giặt Toshiba AW-L805AV chính hãng": "máy giặt",
    "【送料無料】パナソニック 冷蔵庫": "冷蔵庫",
    "שמלה אדומה Zara": "שמלה אדומה",
}


@pytest.fixture(scope="module")
def tagger():
    return tagger_backend(Settings()).open()


def results(tagger, texts):
    pairs = zip(texts, tagger.tag(texts), strict=True)
    return [cleaned(Dirty(text), tagging, Settings()).text for text, tagging in pairs]


def alts(texts):
    return [ShopText(text, TextKind.ALT, Evidence("pikesupply.example")) for text in texts]


def test_captions_lose_names_and_sales_talk_in_many_languages(tagger):
    assert dict(zip(CAPTIONS, results(tagger, alts(CAPTIONS)), strict=True)) == CAPTIONS


def titles():
    """Each title, with its accepted summaries."""
    lines = Path(__file__).with_name("titles.txt").read_text("utf-8").splitlines()
    rows = [line.split(" => ") for line in lines if line and not line.startswith("#")]
    return [(ShopText(t, TextKind.TITLE, Evidence(host)), s.split(" ;; ")) for host, t, s in rows]


def test_most_titles_give_their_summary(tagger):
    """A regression floor. The table is strict about words that could stay or go."""
    texts, accepted = zip(*titles(), strict=True)
    found = zip(results(tagger, texts), accepted, strict=True)
    right = [keys_of(summary or "") in map(keys_of, some) for summary, some in found]
    assert sum(right) >= 0.86 * len(right)


def test_int8_is_about_as_sure_as_fp32(tagger):
    texts = [text for text, _ in titles()[:100]]
    exact = Tagger(Settings(language={"precision": "fp32"}).language).tag(texts)
    errors = [
        abs(a.confidence - b.confidence) for a, b in zip(tagger.tag(texts), exact, strict=True)
    ]
    assert sum(errors) / len(errors) < 0.01


def test_the_shops_name_is_told_from_goods_by_what_the_page_states(tagger):
    shop = Evidence("woolblankets.example", ["Wool Blankets"])
    texts = [ShopText("Sale | Wool Blankets", TextKind.TITLE, shop)]
    texts.append(ShopText("Wool Blankets | Sale", TextKind.TITLE, Evidence("pike.example")))
    assert results(tagger, texts) == [None, "wool blankets"]


def test_a_text_gets_the_same_marks_alone_and_in_a_batch(tagger):
    texts = alts([*CAPTIONS, "", "®", "mug " * 300, "\u200b木\u0301"])
    together, fresh = tagger.tag(texts), Tagger(Settings().language)
    assert together == [fresh.tag([text])[0] for text in texts] == tagger.tag(texts)
    assert [len(found.marks) for found in together] == [len(keys_of(t.text)) for t in texts]


def test_a_file_that_is_no_tagger_is_refused_in_one_line(tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="cannot read the tagger"):
        tagger_backend(Settings(language={"tagger": str(tmp_path / "none")}))
    path = tmp_path / "tagger"
    for content in (b"", b"labels", safetensors.torch.save({"weight": torch.ones(2)})):
        path.write_bytes(content)
        with pytest.raises(UsageError, match="not from imgsum train-tagger"):
            tagger_backend(Settings(language={"tagger": str(path)}))
    with monkeypatch.context() as later_release:
        later_release.setattr(stored, "TAGGER_FORMAT", 99)
        StoredTagger("encoder", 1, {}).write(str(path))
    with pytest.raises(UsageError, match="format 99: upgrade imgsum"):
        tagger_backend(Settings(language={"tagger": str(path)}))
