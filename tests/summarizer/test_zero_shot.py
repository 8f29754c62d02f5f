"""Naming with no trained model, through the real vision model."""

import json

import numpy as np
import pytest
from PIL import Image

from benchmarks.summarizer_data import read_index
from imgsum.cli.main import main
from imgsum.models.siglip.taxonomy import taxonomy
from imgsum.schemas.errors import UsageError
from imgsum.summarizer.summarizer import Summarizer


@pytest.fixture(scope="module")
def summarizer():
    return Summarizer()


def test_every_word_of_the_taxonomy_leads_to_labels():
    words = taxonomy()
    assert set().union(*words.narrower.values()) <= set(words.names)
    assert words.covers.any(axis=1).all()
    assert not any(name in words.below(name) for name in words.names)


@pytest.mark.parametrize(
    ("labels", "name"),
    [
        (["violins"] * 3, "violins"),
        (["violins", "trumpets", "drums", "flutes"], "musical instruments"),
        (["hiking boots", "cowboy boots", "rain boots"], "boots"),
        (["carpets"] * 3, "rugs"),
        (["tents", "tents", "tents", "violins", "violins"], "tents and violins"),
        (["tents", "violins", "lipstick", "bananas", "hammers"], "assorted products"),
    ],
)
def test_the_narrowest_word_that_covers_the_goods(summarizer, labels, name):
    # A label's own embedding stands for a photo that shows just that.
    assert summarizer.summarize_embeddings([summarizer._embedder.embed_texts(labels)]) == [name]


def test_real_photos_get_their_kind_colour_or_broader_word(summarizer, shared):
    index = read_index(shared / "data/photos/index.csv")

    def some(goods, count, colour=None):
        chosen = [p for p in index if p.goods == goods and colour in (None, p.colour)]
        return [shared / "data/photos" / photo.file for photo in chosen[:count]]

    assert summarizer.summarize(some("bracelets", 6, "silver")) == "silver bracelets"
    shoes = [*some("boots", 3), *some("sneakers", 3), *some("sandals", 3)]
    assert summarizer.summarize(shoes) == "shoes"


def test_a_doubtful_name_gets_a_note(summarizer, tmp_path, monkeypatch, capsys):
    Image.new("RGB", (300, 300), "white").save(tmp_path / "blank.png")
    summary = summarizer.describe(tmp_path)
    assert summary.confidence < 0.5 and summary.note
    monkeypatch.setattr("imgsum.summarizer.summarizer.Summarizer", lambda _: summarizer)
    assert main(["summarize", str(tmp_path)]) == 0
    assert f"low confidence ({summary.confidence:.2f}): {summary.note}" in capsys.readouterr().err


def test_the_command_needs_no_model(shared, capsys):
    folder = str(shared / "data/photos/faucets")
    assert main(["summarize", folder, "--json"]) == 0
    line = json.loads(capsys.readouterr().out)
    assert line.pop("confidence") > 0.8 and line.pop("summary").endswith("faucets")
    assert line == {"version": 1, "folder": folder, "photos": 9, "note": None}


def test_embeddings_of_another_size_are_refused(summarizer):
    with pytest.raises(UsageError, match="rows of 768 numbers"):
        summarizer.summarize_embeddings([np.ones((2, 24))])
