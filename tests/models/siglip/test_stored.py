from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from imgsum.models.local_vision import LocalVision
from imgsum.models.siglip import prompts, stored
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.settings.vision import SafetySettings, VisionSettings
from tests.models.drawn import drawn

LABELS = [f"{colour} {goods}" for colour in ("red", "café") for goods in "abcde"]


class Counting:
    def __init__(self):
        self.asked = []

    def __call__(self, sentences):
        self.asked += sentences
        return np.array([[len(sentence), 1] for sentence in sentences], np.float32)


def test_sentences_are_embedded_once_for_each_model():
    embed = Counting()
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(lambda m: stored.stored_embeddings(["a", "bb"], m, embed), "xxxxy"))
    assert [row.tolist() for row in rows] == [[[1, 1], [2, 1]]] * 5
    assert sorted(embed.asked) == ["a", "a", "bb", "bb"]


def test_a_damaged_file_is_made_again(label_cache):
    embed = Counting()
    stored.stored_embeddings(["a"], "x", embed)
    (file,) = label_cache.rglob("*.npz")
    file.write_bytes(file.read_bytes()[:100])
    assert stored.stored_embeddings(["a"], "x", embed).tolist() == [[1, 1]]
    assert embed.asked == ["a", "a"]


def test_a_file_of_another_version_is_not_read(tmp_path, monkeypatch):
    stored.save(tmp_path / "old.npz", "x", {"a": np.ones(2, np.float32)})
    assert list(stored.load(tmp_path / "old.npz", "x")) == ["a"]
    monkeypatch.setattr(stored, "VERSION", stored.VERSION + 1)
    assert stored.load(tmp_path / "old.npz", "x") == {}


def test_a_cache_that_cannot_be_used_is_named(label_cache):
    stored.stored_embeddings(["a"], "x", Counting())
    (file,) = label_cache.rglob("*.npz")
    file.unlink()
    file.mkdir()
    with pytest.raises(ImgsumError, match="HF_ASSETS_CACHE"):
        stored.stored_embeddings(["a"], "x", Counting())


def test_a_vocabulary_reads_the_same_however_it_was_saved(tmp_path):
    path = tmp_path / "labels.txt"
    lines = ["# mine", "", *(f" {label.upper().replace(' ', '  ')}\t" for label in LABELS * 2)]
    path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert prompts.vocabulary(str(path)) == tuple(LABELS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read"),
        ("\n".join(LABELS).encode("utf-16"), "is not UTF-8"),
        (",".join(LABELS).encode(), "one a line, and holds 1$"),
    ],
    ids=["missing", "utf-16", "commas"],
)
def test_a_wrong_vocabulary_gets_one_line(tmp_path, content, message):
    path = tmp_path / "labels.txt"
    if content:
        path.write_bytes(content)
    with pytest.raises(UsageError, match=message):
        prompts.vocabulary(str(path))


def test_another_model_and_vocabulary_show_progress_only_once(tiny_siglip, tmp_path, capsys):
    path = tmp_path / "labels.txt"
    path.write_text("\n".join(LABELS), "utf-8")
    settings = VisionSettings(model=str(tiny_siglip[1]), vocabulary=str(path), batch_size=64)
    (first,) = LocalVision(settings, SafetySettings()).annotate([drawn("mug")])
    assert "Embedding labels" in capsys.readouterr().err
    (second,) = LocalVision(settings, SafetySettings()).annotate([drawn("mug")])
    assert capsys.readouterr().err == ""
    assert sorted(first.labels) == sorted(LABELS)
    assert (first.labels, first.label_scores) == (second.labels, second.label_scores)
