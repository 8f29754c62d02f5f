"""What each released format version stored still opens, whole."""

import tarfile
from pathlib import Path

import pytest

import imgsum
from imgsum.cli.main import main
from imgsum.models.backends import tagger_backend
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import Evidence, ShopText, TextKind
from tests.support.crawls import drops, rows
from tests.support.names import names  # noqa: F401 - no name leaves loopback

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.gz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def stored(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_the_dataset_verifies_and_explains(stored, capsys):
    assert main(["verify", str(stored / "dataset")]) == 0
    (hats,) = (g["url"] for g in rows(stored / "dataset", "groups") if g["summary"] == "hats")
    assert main(["explain", str(stored / "dataset"), hats]) == 0
    assert "fetch_refused" in capsys.readouterr().out


def test_a_rebuild_reuses_the_downloads_and_annotations(stored, monkeypatch):
    dataset, asked = stored / "dataset", stored / "asked.log"
    before = {group["id"]: group["embeddings"] for group in rows(dataset, "groups")}
    monkeypatch.setenv("SCRIPTED_LOG", str(asked))
    # The host that served the hats is gone, so a second download would lose their group.
    imgsum.build(stored / "crawl.warc.gz", dataset, stored / "settings.toml", workers=1)
    assert {group["id"]: group["embeddings"] for group in rows(dataset, "groups")} == before
    assert len(before) == 2
    assert list(drops(dataset, "image").values()) == ["fetch_refused"]
    assert not asked.exists()


def test_its_rows_are_english(stored):
    out = stored / "export"
    imgsum.export(stored / "dataset", out, keep_groups="language = 'en'", workers=1)
    assert [group["language"] for group in rows(out, "groups")] == ["en", "en"]
    assert {page["language"] for page in rows(out, "pages")} == {"en"}


def test_the_model_names_its_groups(stored):
    groups = rows(stored / "dataset", "groups")
    model = imgsum.Summarizer(stored / "model")
    named = model.summarize_embeddings(group["embeddings"] for group in groups)
    assert named == [group["summary"] for group in groups]


@pytest.mark.parametrize("stored", ARCHIVES[2:], indirect=True, ids=lambda path: path.name)
def test_the_tagger_cleans_a_title(stored):
    """Formats 1 and 2 had no tagger."""
    tagger = tagger_backend(Settings(language={"tagger": str(stored / "tagger")})).open()
    title = ShopText("Leather Boots | Alder", TextKind.TITLE, Evidence("alder.example"))
    assert tagger.tag([title])[0].marks == "kgn"


class OwnFaces(imgsum.PhotoStep):
    columns = {"faces": bool}

    def process(self, photo):
        return {"faces": True}


def test_a_photo_step_fills_a_column_that_its_groups_lack(stored):
    settings = {"detectors": {"enabled": False}}
    imgsum.export(stored / "dataset", stored / "export", settings, steps=[OwnFaces], workers=1)
    assert {found for group in rows(stored / "export", "groups") for found in group["faces"]} == {
        True
    }
