"""Photos to summaries, through the real embedding model."""

import dataclasses
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from benchmarks.summarizer_data import write_build
from imgsum.cli.main import main
from imgsum.models.siglip.identity import embedding_model
from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings.vision import VisionSettings
from imgsum.summarizer.dataset import Dataset
from imgsum.summarizer.evaluation import evaluate
from imgsum.summarizer.photo_folders import Embedder, chosen_photos
from imgsum.summarizer.summarizer import Summarizer
from imgsum.summarizer.training import train
from tests.summarizer.builds import SIZE, tiny


def drawing(kind, size):
    image = Image.new("RGB", (200, 200), "white")
    box = (100 - size, 100 - size, 100 + size, 100 + size)
    if kind == "red discs":
        ImageDraw.Draw(image).ellipse(box, "red")
    else:
        ImageDraw.Draw(image).rectangle(box, outline="blue", width=9)
    return image


def encoded(image, form="JPEG"):
    image.save(file := io.BytesIO(), form)
    return file.getvalue()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawings")
    embedding = embedding_model(VisionSettings())
    embed = Embedder(embedding).embed
    rows = [
        {
            "id": kind,
            "summary": kind,
            "embeddings": embed([encoded(drawing(kind, s)) for s in (50, 80)]),
        }
        for kind in ("red discs", "blue frames")
    ]
    write_build(folder / "build", {("groups", "train"): rows}, embedding)
    train(folder / "build", folder / "model", settings=tiny(), progress=False)
    return folder / "model"


@pytest.fixture(scope="module")
def summarizer(folder):
    return Summarizer(folder)


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF"])
def test_every_common_format_is_read_whatever_its_name(summarizer, tmp_path, form):
    kind = "red discs" if len(form) == 4 else "blue frames"
    (tmp_path / "IMG_1.Jpg").write_bytes(encoded(drawing(kind, 65), form))
    assert summarizer.summarize(tmp_path) == kind


def test_heic_is_read(summarizer):
    # `drawing("red discs", 65)`, stored because pi-heif only decodes.
    assert summarizer.summarize([Path(__file__).with_name("red-disc.heic")]) == "red discs"


def test_a_list_may_mix_paths_and_bytes(summarizer, tmp_path, caplog):
    drawing("red discs", 60).save(tmp_path / "a.png")
    photos = [tmp_path / "a.png", encoded(drawing("red discs", 70)), b"junk"]
    assert summarizer.summarize(photos) == "red discs"
    assert caplog.messages == ["skipped 4 bytes: not an image file"]
    with pytest.raises(UsageError, match=r"there is no file .*b\.png"):
        summarizer.summarize([tmp_path / "b.png"])


def test_the_command_gives_a_line_a_folder_and_names_what_it_skips(
    folder, tmp_path, monkeypatch, capsys, caplog
):
    monkeypatch.chdir(tmp_path)
    for name, kind in {"one": "red discs", "t\two": "blue frames", "empty": None}.items():
        (tmp_path / name).mkdir()
        if kind:
            drawing(kind, 60).save(tmp_path / name / "photo.JPG")
    (tmp_path / "one/notes.txt").write_text("not a photo")
    (tmp_path / "one/cut.jpg").write_bytes(encoded(drawing("blue frames", 60))[:1000])
    (tmp_path / "one/.DS_Store").write_text("hidden")

    assert main(["summarize", "--model", str(folder), "one/", "empty", "missing", "t\two"]) == 2
    out, err = capsys.readouterr()
    assert out == "one/\tred discs\nt\\two\tblue frames\n"
    assert "empty holds no photos" in err
    assert "cannot read the folder missing: No such file or directory" in err
    assert [line.split("'")[1] for line in caplog.messages] == ["one/notes.txt", "one/cut.jpg"]


def test_zero_shot_naming_is_a_baseline_on_real_embeddings(summarizer, folder):
    result = evaluate(summarizer, folder.parent / "build", split="train")
    assert list(result.scores) == ["model", "commonest", "nearest", "zero_shot"]
    stored = Dataset(str(folder.parent / "build")).groups("train")
    named = Summarizer().summarize_embeddings(group.photos for group in stored)
    assert [row["zero_shot"] for row in result.predictions] == named


def test_too_many_photos_are_sampled_from_first_to_last():
    assert chosen_photos([bytes([i]) for i in range(9)], 3) == [b"\0", b"\4", b"\x08"]


def test_an_embedding_model_that_has_changed_is_refused(tmp_path):
    (tmp_path / "model.safetensors").write_text("other weights")
    now = embedding_model(VisionSettings(model=str(tmp_path)))
    with pytest.raises(UsageError, match=r"trained on embeddings by .* is there now"):
        Embedder(dataclasses.replace(now, revision="0" * 40))


@pytest.mark.parametrize(
    "group", [np.ones(SIZE), np.ones((0, SIZE)), np.ones((2, 5)), np.full((2, SIZE), np.nan)]
)
def test_what_is_no_group_of_embeddings_is_refused(model, group):
    with pytest.raises(UsageError, match=r"not of shape|NaN"):
        Summarizer(model).summarize_embeddings([group])
