import shutil

import pytest

import imgsum
from imgsum.report import trace
from tests.report import shops
from tests.report.test_verify import manifest_of
from tests.support import scripted


@pytest.fixture
def explain(command):
    def run(folder, url):
        code, out, err = command("explain", folder, url)
        assert (code, err) == (0, "")
        return " ".join(out.split())

    return run


def test_a_kept_page_in_every_format(explain, any_build):
    said = explain(any_build, shops.BOOTS)
    assert "shopping yes, " in said and "(pages.min_shopping = 2.0)" in said
    assert "summary leather boots" in said and '"Free Shipping" (boilerplate)' in said
    assert "group kept in groups/train-00000." in said and '"boots" names 7' in said
    assert f"{shops.BOOTS}/0.jpg kept: 160x120, shows boots" in said
    assert (
        f"{shops.BOOTS}/7.jpg dropped, image_too_small: the image is too small "
        "(100x120; images.min_side = 100)"
    ) in said
    assert '"red leather boots" from "Red Leather Boots"' in said


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (shops.CHAIRS, "group dropped, ungrounded: the text does not name what the photos show"),
        (shops.CHAIRS, "fits 1 of its photos, and must fit 2"),
        (shops.FEW, "(4 of the 5 needed; groups.min_images = 5)"),
        (f"{shops.BOOTS}/9.jpg", "in group dropped, not_in_crawl"),
        (f"{shops.HATS}/5.jpg", "held_out_photo: a validation or test row holds the photo"),
        (f"{shops.DRESSES}/0.jpg", "group dropped, unsafe"),
        (f"{shops.DRESSES}/0.jpg", "as pair kept in alt_text/train-00000.parquet"),
        (shops.LARGER, f"under another of the photo's URLs: {shops.LAMPS}/0.jpg"),
        ("HTTPS://NEWS.example:443/café#top", "page dropped, not_shopping"),
        (" news.example/caf%c3%a9 ", "page dropped, not_shopping"),
    ],
)
def test_each_decision_has_its_reason_and_values(explain, parquet, url, expected):
    assert expected in explain(parquet, url)


def test_a_photo_is_told_apart_from_its_neighbours(explain, parquet):
    assert "dropped" not in explain(parquet, f"{shops.BOOTS}/1.jpg")


def test_web_text_cannot_command_the_terminal(command, parquet):
    _, out, _ = command("explain", parquet, shops.NEWS)
    assert r"\x1b[31m\u202e" in out
    assert out.replace("\n", "").isprintable()


def test_a_scan(explain, crawl, tmp_path):
    imgsum.scan(crawl, tmp_path, scripted.settings(), workers=1)
    assert "Group of 11 products, not decided" in explain(tmp_path, shops.BOOTS)
    assert f"on page {shops.LAMPS} page kept photo not decided" in explain(tmp_path, shops.LARGER)


def test_pages_past_the_limit_are_counted(explain, parquet, published, monkeypatch):
    monkeypatch.setattr(trace, "MAX_PAGES", 1)
    with manifest_of(published) as manifest:
        (listed,) = (file for file in manifest["files"] if file["path"] == "pages/00000.parquet")
        shutil.copy(parquet / listed["path"], published / "pages/again.parquet")
        manifest["files"].append(listed | {"path": "pages/again.parquet"})
    assert explain(published, shops.NEWS).endswith("and 1 more pages: see pages/")


@pytest.mark.parametrize(
    ("url", "code", "message"),
    [
        ("https://other.example/", 1, "knows no page or product photo at https://other.example/"),
        (shops.BOOTS.replace("https://", "http://www.") + "/", 1, f"did you mean {shops.BOOTS}"),
        ("leather boots", 2, "is no URL"),
        ("", 2, "is no URL"),
    ],
)
def test_an_unknown_url_gets_one_line(command, parquet, url, code, message):
    result, out, err = command("explain", parquet, url)
    assert (result, out, err.count("\n")) == (code, "", 1)
    assert message in err


def test_a_folder_that_cannot_be_explained(command, published):
    next((published / "audit").iterdir()).write_bytes(b"damaged")
    code, _, err = command("explain", published, shops.BOOTS)
    assert code == 1 and "cannot read" in err
    shutil.rmtree(published / "pages")
    assert "has no pages/" in command("explain", published, shops.BOOTS)[2]
    assert command("explain", published / "absent", shops.BOOTS)[0] == 2
