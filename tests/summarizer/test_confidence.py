"""Confidence, notes and overlap, on made-up embeddings."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from benchmarks.summarizer_data import write_build
from imgsum.cli.main import main
from imgsum.schemas.errors import UsageError
from imgsum.summarizer.calibration import calibrate
from imgsum.summarizer.dataset import Dataset, Example
from imgsum.summarizer.decoding import Decoded
from imgsum.summarizer.evaluation import evaluate
from imgsum.summarizer.summarizer import Summarizer
from imgsum.summarizer.training import train
from tests.summarizer.builds import EMBEDDING, KINDS, SIZE, photos_of, tiny


def unknown_goods(count, chance):
    photos = chance.normal(size=SIZE) + 0.4 * chance.normal(size=(count, SIZE))
    return photos / np.linalg.norm(photos, axis=1, keepdims=True)


@pytest.mark.parametrize("count", [1, 3, 12])
def test_known_goods_are_sure_and_others_get_a_note(model, count):
    chance, describe = np.random.default_rng(5), Summarizer(model).describe_embeddings
    known = describe(photos_of(kind, count, chance) for kind in KINDS)
    assert [(s.text, s.photos, s.note) for s in known] == [(kind, count, None) for kind in KINDS]
    assert min(s.confidence for s in known) > 0.8
    for summary in describe(unknown_goods(count, chance) for _ in range(8)):
        assert summary.confidence < 0.2 and "unlike the training data" in summary.note


def test_an_unlikely_summary_of_familiar_photos_gets_a_note(model, monkeypatch):
    monkeypatch.setattr("imgsum.summarizer.trained.decode", lambda *_: [Decoded("boots", 0.01)])
    photos = photos_of("boots", 6, np.random.default_rng(0))
    (summary,) = Summarizer(model).describe_embeddings([photos])
    assert summary.confidence < 0.5 and "more likely wrong than right" in summary.note


def test_confidence_follows_accuracy_where_texts_cannot_be_told_apart():
    chance = np.random.default_rng(0)
    texts = ["boots", "winter boots", "walking boots", "footwear"]
    groups = [Example("", texts[i % 4], photos_of("boots", 6, chance)) for i in range(400)]
    guess = Decoded("boots", 0.6)  # right a quarter of the time
    tuned = calibrate(groups[:200]).tuned(groups[200:], [guess] * 200)
    confidence, unlike = tuned.judge(photos_of("boots", 6, chance), guess)
    assert confidence == pytest.approx(0.25, abs=0.05) and not unlike


@pytest.mark.parametrize("sizes", [[1], [6], [1, 1], [2, 6]])
def test_the_smallest_training_sets_still_know_what_is_strange(sizes):
    chance = np.random.default_rng(0)
    groups = [Example("", k, photos_of(k, n, chance)) for k, n in zip(KINDS, sizes, strict=False)]
    confidence, unlike = calibrate(groups).judge(unknown_goods(6, chance), Decoded("boots", 1))
    assert confidence < 0.2 and unlike


@pytest.fixture
def released(model, tmp_path):
    """A model as it was stored before there were training records."""
    Path(shutil.copytree(model, tmp_path / "released"), "training.safetensors").unlink()
    return tmp_path / "released"


def test_a_model_without_a_record_gains_one_and_keeps_its_weights(released, build):
    group = photos_of("boots", 5, np.random.default_rng(0))
    (before,) = Summarizer(released).describe_embeddings([group])
    assert (before.text, before.confidence, before.note) == ("boots", None, None)
    weights = (released / "model.safetensors").read_bytes()
    (after,) = train(build, released, settings=tiny()).describe_embeddings([group])
    assert after.confidence > 0.8 and (released / "model.safetensors").read_bytes() == weights


def test_a_finished_model_in_a_read_only_folder_still_loads(released, build, monkeypatch, capsys):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("imgsum.summarizer.folder.locked", refuse)
    group = photos_of("boots", 5, np.random.default_rng(0))
    assert train(build, released, settings=tiny()).summarize_embeddings([group]) == ["boots"]
    assert "without confidences: cannot write to" in capsys.readouterr().err


def resplit(build, folder, seen=5):
    """Test groups of which the first were training groups, now with other ids and fewer photos."""
    dataset = Dataset(build)
    groups = [*list(dataset.groups("train"))[:seen], *dataset.groups("test")]
    rows = [
        {"id": str(i), "summary": group.text, "embeddings": list(group.photos[1:])}
        for i, group in enumerate(groups)
    ]
    write_build(folder, {("groups", "test"): rows}, EMBEDDING)
    return str(folder)


def test_test_groups_that_were_trained_on_are_not_scored(model, build, tmp_path, capsys):
    clean = evaluate(model, build)
    assert (clean.trained_on, clean.unseen_scores, clean.notes) == ([], None, [])
    result = evaluate(model, resplit(build, tmp_path))
    assert (result.trained_on, result.unseen_scores.exact) == (list("01234"), 1)
    assert not {row["id"] for row in result.predictions} & set(result.trained_on)
    assert result.scores["model"] == result.unseen_scores == clean.scores["model"]
    assert main(["evaluate", model, str(tmp_path)]) == 0
    out, err = capsys.readouterr()
    assert "trained on 5 of the 17 test groups" in err and out.startswith("test, 12 groups")


def test_only_the_train_split_scores_trained_groups(model, build, tmp_path):
    result = evaluate(model, build, split="train")
    assert [row["id"] for row in result.predictions] == result.trained_on != []
    rows = [
        {"id": group.id, "summary": group.text, "embeddings": list(group.photos)}
        for group in Dataset(build).groups("train")
    ]
    write_build(tmp_path, {("groups", "validation"): rows}, EMBEDDING)
    with pytest.raises(UsageError, match=f"trained on all {len(rows)} validation groups"):
        evaluate(model, tmp_path, split="validation")


def test_a_photo_embedded_anew_is_known_by_its_file(tmp_path):
    chance = np.random.default_rng(0)

    def group(letters):
        embeddings = list(photos_of("boots", len(letters), chance))
        hashes = [letter * 64 for letter in letters]
        return {
            "id": letters,
            "summary": "boots",
            "embeddings": embeddings,
            "image_sha256s": hashes,
        }

    tables = {
        ("groups", "train"): [group("abcd")],
        ("groups", "test"): map(group, ["cd12", "d345"]),
    }
    write_build(tmp_path / "build", {key: list(rows) for key, rows in tables.items()}, EMBEDDING)
    model = train(tmp_path / "build", tmp_path / "model", settings=tiny(steps=1), progress=False)
    assert evaluate(model, tmp_path / "build").trained_on == ["cd12"]


def test_without_a_record_overlap_is_checked_on_its_own_build_only(released, build, tmp_path):
    assert evaluate(released, build).trained_on == []
    other = evaluate(released, resplit(build, tmp_path / "other"))
    assert other.trained_on is None and "may have trained on these groups" in other.notes[0]
