import csv
import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageDraw

from imgsum.filters.grounding import Claim, GroundingSettings, ground_all
from imgsum.models.hub import model_files
from imgsum.models.local_vision import LocalVision
from imgsum.models.siglip import prompts, stored
from imgsum.models.siglip.identity import (
    embedding_model,
    labelling_identity,
    released_identities,
    vision_identity,
)
from imgsum.models.siglip.model import Siglip
from imgsum.models.siglip.precision import with_precision
from imgsum.schemas.settings.vision import SafetySettings, VisionSettings
from imgsum.schemas.vision import CHARTS
from tests.models.drawn import default_vision, drawn, multilingual_vision

GOODS = {"mug": "mugs", "sneaker": "sneakers", "backpack": "backpacks"}


@pytest.fixture(scope="module")
def facts():
    return default_vision().annotate([drawn(goods) for goods in GOODS])


def test_photos_get_labels_with_their_cosines(facts):
    for photo, label in zip(facts, GOODS.values(), strict=True):
        assert label in photo.labels[:2]
        assert len(photo.labels) == 10
        assert photo.label_scores == sorted(photo.label_scores, reverse=True)
        cosines = default_vision().embed_texts(photo.labels) @ photo.embedding
        assert photo.label_scores == pytest.approx(cosines, abs=1e-6)
        assert np.linalg.norm(photo.embedding) == pytest.approx(1, abs=1e-5)
        assert photo.unsafe < 0.01


def test_a_size_chart_is_labelled_as_one_and_goods_are_not(facts):
    image = Image.new("RGB", (600, 400), "white")
    draw = ImageDraw.Draw(image)
    draw.text((230, 20), "SIZE CHART", "black", font_size=24)
    table = ["Size Bust Waist Hip", "S 84 66 92", "M 88 70 96", "L 94 76 102", "XL 100 82 108"]
    for row, line in enumerate(table):
        for column, cell in enumerate(line.split()):
            left, top = 40 + 130 * column, 70 + 60 * row
            draw.rectangle((left, top, left + 130, top + 60), outline="gray")
            draw.text((left + 20, top + 18), cell, "black", font_size=22)
    image.save(file := io.BytesIO(), "JPEG")
    for vision in (default_vision(), multilingual_vision()):
        assert vision.annotate([file.getvalue()])[0].labels[0] in CHARTS
    assert not any(label in CHARTS for photo in facts for label in photo.labels)


def test_an_annotation_depends_on_neither_batch_nor_thread(facts):
    batches = [[drawn("mug")], [b"broken", drawn("backpack"), b"", drawn("sneaker")], [b"x"], []]
    with ThreadPoolExecutor(2) as pool:
        (mug,), (broken, backpack, _, sneaker), (alone,), none = pool.map(
            default_vision().annotate, batches
        )
    assert (broken.error, alone.error, none) == ("not an image file", "not an image file", [])
    for again, first in zip((mug, sneaker, backpack), facts, strict=True):
        assert again.embedding == pytest.approx(first.embedding, abs=1e-5)
        assert again.labels == first.labels


def test_a_photo_that_an_unsafe_sentence_fits_is_unsafe(monkeypatch):
    """No explicit photo is at hand, so a harmless sentence stands in for the unsafe ones."""
    monkeypatch.setattr(prompts, "UNSAFE", (prompts.sentence("mugs"),))
    clothes = prompts.goods()[:50]
    monkeypatch.setattr(prompts, "goods", lambda: clothes)
    vision = LocalVision(VisionSettings(), SafetySettings())
    mug, dress = vision.annotate([drawn("mug"), drawn("dress")])
    assert dress.unsafe < SafetySettings().threshold <= mug.unsafe


def test_an_unsafe_sentence_that_only_fits_least_badly_raises_no_alarm(facts, monkeypatch):
    vision, mug = default_vision(), facts[0]
    scores = vision.embed_texts(prompts.goods()) @ mug.embedding
    worst = [prompts.sentence(prompts.goods()[at]) for at in np.argsort(scores)[:100]]
    monkeypatch.setattr(prompts, "UNSAFE", worst[-1:])
    monkeypatch.setattr(prompts, "safety_sentences", lambda: worst[::-1])
    monkeypatch.setattr(
        prompts,
        "built_in_sentences",
        lambda: [*prompts.rival_sentences(), *prompts.chart_sentences()],
    )
    assert LocalVision(VisionSettings(), SafetySettings()).relabel(mug).unsafe < 0.01


def test_labels_need_no_text_tower(monkeypatch):
    monkeypatch.delattr(Siglip, "embed_sentences")
    assert default_vision().embed_texts(["Rings ", "door  knobs"]).shape == (2, 768)
    assert default_vision().embed_texts([]).shape == (0, 768)


def test_a_new_word_is_embedded_once_and_ranks_among_the_labels(facts, monkeypatch):
    mug, sneaker, backpack = facts

    def ground(*photos):
        claim = Claim("blue rucksack", photos, goods=["rucksack"])
        return ground_all([claim], default_vision().embed_texts, GroundingSettings())[0]

    assert ground(backpack).method == "embedding"
    monkeypatch.delattr(Siglip, "embed_sentences")
    assert ground(backpack).holds
    assert not ground(mug, sneaker).holds


@pytest.mark.parametrize("vision", [default_vision, multilingual_vision])
def test_the_shipped_embeddings_are_current(vision):
    """If not, run tools/embed_vocabulary.py."""
    model = vision()._model
    shipped = stored.load(stored.shipped_path(model.text_fingerprint), model.text_fingerprint)
    assert list(shipped) == prompts.built_in_sentences()
    sample = list(shipped)[::200]
    cosines = (model.embed_sentences(sample) * [shipped[sentence] for sentence in sample]).sum(1)
    assert cosines.min() > 0.99


def test_the_identity_follows_only_what_changes_an_embedding():
    def identity(**changes):
        return vision_identity(VisionSettings(**changes), SafetySettings())

    default = VisionSettings()
    revision = model_files(default.model).revision
    assert embedding_model(default).revision == revision
    assert identity(input_size=224) != identity()
    assert identity(precision="bf16") != identity(precision="fp32")
    for same in (
        {"model": f"{default.model}@{revision}"},
        {"precision": with_precision(default).precision},
        {"input_size": 130},
        {"batch_size": 1},
        {"vocabulary": "labels.txt"},
    ):
        assert identity(**same) == identity()


def test_a_new_vocabulary_relabels_stored_embeddings(facts, tmp_path, monkeypatch):
    labels = tmp_path / "labels.txt"
    labels.write_text("\n".join(["backpacks", *prompts.goods()[:9]]))
    settings, safety = VisionSettings(vocabulary=str(labels)), SafetySettings()
    first = labelling_identity(settings, safety)
    monkeypatch.delattr(Siglip, "embed_pixels")
    backpack = LocalVision(settings, safety).relabel(facts[2])
    assert set(backpack.labels) == set(labels.read_text().splitlines())
    assert (backpack.labels[0], backpack.unsafe) == ("backpacks", facts[2].unsafe)
    labels.write_text("\n".join(prompts.goods()[:10]))
    others = [labelling_identity(chosen, safety) for chosen in (settings, VisionSettings())]
    assert len({first, *others}) == 3


def test_annotations_of_format_1_are_found_however_the_model_is_pinned():
    name, revision = VisionSettings().model, model_files(VisionSettings().model).revision
    stored_as = {
        "method": "2",
        "model": name,
        "revision": revision,
        "input_size": "128",
        "precision": "auto",
        "vocabulary": "38d73512ed2f26d3",
        "safety_prompts": "1f68b53b0fef932d",
    }
    pinned = with_precision(VisionSettings(model=f"{name}@{revision}"))
    assert released_identities(VisionSettings(), SafetySettings())[0] == stored_as
    assert stored_as in released_identities(pinned, SafetySettings())
    assert stored_as not in released_identities(VisionSettings(input_size=224), SafetySettings())
    other = "fp32" if pinned.precision != "fp32" else "bf16"
    assert stored_as not in released_identities(VisionSettings(precision=other), SafetySettings())


def test_identities_need_no_torch_and_a_run_is_silent():
    script = """
import io, sys
from PIL import Image
from imgsum.models.local_vision import *
from imgsum.schemas.settings.vision import SafetySettings, VisionSettings
vision_identity(VisionSettings(), SafetySettings()), embedding_model(VisionSettings())
assert "torch" not in sys.modules
photo = io.BytesIO()
Image.new("RGB", (99, 99)).save(photo, "JPEG", exif=b"Exif\\0\\0II*\\0\\x08\\0\\0\\0\\xff\\xffcut")
assert LocalVision(VisionSettings(), SafetySettings()).annotate([photo.getvalue()])[0].labels
assert "transformers" not in sys.modules
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_real_photos_are_told_apart_and_raise_no_alarm(shared):
    folder = shared / "data" / "photos"
    with (folder / "index.csv").open(encoding="utf-8") as file:
        one_of_each = {row["goods"]: folder / row["file"] for row in csv.DictReader(file)}
    vision = default_vision()
    photos = vision.annotate([path.read_bytes() for path in one_of_each.values()])
    kinds = vision.embed_texts(list(one_of_each))
    right = [(kinds @ photo.embedding).argmax() == at for at, photo in enumerate(photos)]
    assert np.mean(right) >= 0.85
    assert max(photo.unsafe for photo in photos) < SafetySettings().threshold
