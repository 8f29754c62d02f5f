"""Steps that rewrite a text, remove photos or look at pixels, and the rules that follow them."""

import shutil

import pytest
from PIL import Image

import imgsum
from imgsum.cli.main import main
from imgsum.custom_steps.checked import checked_steps
from imgsum.custom_steps.rows import StepRow
from tests.support import scripted
from tests.support.crawls import Crawl, by_url, drops, photo, rows

SHOP = "https://ash.example"
NEW_SUMMARIES = {
    "boots": "  Tall\n boots ",
    "hats": "lamps",
    "rugs": "fucking rugs",
    "mugs": "mugs \ud83d",
    "vases": " - ",
}


class Rewrite(imgsum.GroupStep):
    reasons = {"square": "the photo is square"}

    def process(self, group):
        square = [n for n, image in enumerate(group.images) if image.width == image.height]
        return {
            "summary": NEW_SUMMARIES.get(group.summary),
            "drop_photos": {n: self.drop("square", n) for n in square},
        }


class Shout(imgsum.ProductStep):
    columns = {"first_width": int}

    def process(self, product):
        return {"caption": product.caption.upper(), "first_width": product.image.width}


class OwnFaces(imgsum.PairStep):
    """A step of the last release could have a column of this name."""

    columns = {"faces": str}

    def process(self, pair):
        return {"faces": "none", "caption": pair.caption} if "red" in pair.caption else None


STEPS = [Rewrite, Shout, OwnFaces]
SETTINGS = scripted.settings(recipe="full")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rewriting")
    with Crawl(folder / "crawl.warc") as crawl:
        for goods in NEW_SUMMARIES:
            crawl.shop(f"{SHOP}/{goods}", goods)
        for goods, squares in (("sofas", 1), ("chairs", 2)):
            photos = [photo(goods, n, (130, 130 if n < squares else 120)) for n in range(6)]
            crawl.shop(f"{SHOP}/{goods}", goods, photos)
        crawl.product(f"{SHOP}/products/bag", "Leather Bags", [photo("bags", n) for n in range(2)])
    imgsum.build(folder / "crawl.warc", folder / "plain", SETTINGS, workers=1)
    built = shutil.copytree(folder / "plain", folder / "built")
    imgsum.build(folder / "crawl.warc", built, SETTINGS, steps=STEPS, workers=1)
    imgsum.export(folder / "plain", folder / "exported", steps=STEPS, workers=1)
    return folder


def ungrounded_in_report(folder):
    markup = (folder / "report.html").read_text()
    return markup.partition('id="group-ungrounded"')[2].partition("</details>")[0]


@pytest.mark.parametrize("name", ["built", "exported"])
def test_the_rules_apply_again(made, name):
    out = made / name
    before, groups = by_url(made / "plain", "groups"), by_url(out, "groups")
    boots, sofas = groups.pop(f"{SHOP}/boots"), groups.pop(f"{SHOP}/sofas")
    assert not groups and main(["verify", str(out)]) == 0
    assert sorted(drops(made / "built", "group").items()) == [
        (f"{SHOP}/chairs", "too_few_images"),
        (f"{SHOP}/hats", "ungrounded"),
        (f"{SHOP}/mugs", "text_damaged"),
        (f"{SHOP}/rugs", "profane"),
        (f"{SHOP}/vases", "no_summary"),
    ]
    assert sorted(drops(out, "group").values()) == sorted(drops(made / "built", "group").values())
    assert (f'href="{SHOP}/hats"' in ungrounded_in_report(out)) == (name == "built")
    assert (boots["summary"], boots["grounded_word"]) == ("Tall boots", "boots")
    assert (boots["summary_confidence"], boots["summary_source"]) == (None, None)
    assert boots["id"] == before[boots["url"]]["id"]
    whole = before[sofas["url"]]
    assert sofas["id"] != whole["id"] and sofas["summary_source"] == "title"
    assert (sofas["image_urls"], sofas["grounded_photos"]) == (whole["image_urls"][1:], 5)
    assert list(drops(out, "image").values()).count("square") == 3
    (product,) = rows(out, "products")
    assert (product["caption"], product["first_width"]) == ("LEATHER BAGS", 160)
    assert product["faces"] == [0, 0]


@pytest.mark.parametrize("name", ["built", "exported"])
def test_a_steps_own_faces_take_the_built_in_columns_place(made, name):
    pairs = rows(made / name, "alt_text")
    assert {(pair["faces"], "red" in pair["caption"]) for pair in pairs} == {
        ("none", True),
        (None, False),
    }
    assert all(pair["caption_source"] and pair["text_share"] == 0 for pair in pairs)


def test_in_a_merge_such_a_column_is_null_for_the_other_dataset(made, tmp_path, capsys):
    imgsum.export(made / "built", tmp_path / "own", keep_pairs="faces = 'none'", workers=1)
    sources, out = [made / "plain", tmp_path / "own"], tmp_path / "out"
    imgsum.export(sources, out, keep_pairs="faces = 'none' OR caption NOT LIKE '%red%'", workers=1)
    assert "`faces`" in capsys.readouterr().err
    found = {pair["id"]: pair["faces"] for pair in rows(out, "alt_text")}
    assert found == {pair["id"]: pair["faces"] for pair in rows(made / "built", "alt_text")}
    assert {count for group in rows(out, "groups") for count in group["faces"]} == {0}


class Turn(imgsum.PhotoStep):
    reasons = {"square": "the photo is square"}
    columns = {"was_turned": bool}

    def process(self, photo):
        if photo.width == photo.height:
            return self.drop("square")
        if photo.width == 130:
            return {"image": photo.image.transpose(Image.Transpose.ROTATE_90), "was_turned": True}
        return None


def test_an_export_embeds_the_photos_that_a_photo_step_replaced(made, tmp_path, asked):
    manifest = imgsum.export(made / "plain", tmp_path / "out", steps=[Turn], workers=1)
    sofas = by_url(tmp_path / "out", "groups")[f"{SHOP}/sofas"]
    assert (sofas["widths"], sofas["was_turned"]) == ([120] * 5, [True] * 5)
    assert sofas["grounded_photos"] == 5 and sofas["text_shares"] == [0] * 5
    assert all(sofas["embeddings"]) and manifest.photos_replaced
    every = (pair for pair in rows(tmp_path / "out", "alt_text") if pair["was_turned"])
    assert sorted(asked()) == sorted(f"photo {pair['image_sha256']}" for pair in every)


@pytest.mark.parametrize(
    ("gives", "cause"),
    [
        (lambda step: {"summary": ["boots"]}, "is a str, not"),
        (lambda step: {"caption": "boots"}, "'caption' is not among its `columns`"),
        (lambda step: {"drop_photos": [0]}, r"takes \{position: self.drop"),
        (lambda step: {"drop_photos": {6: step.drop("square")}}, "6, of positions 0 to 5"),
        (lambda step: {"drop_photos": {0: step.drop("odd")}}, "'odd' is not among its `reasons`"),
    ],
)
def test_a_wrong_result_is_named(gives, cause):
    (checked,) = checked_steps([Rewrite], [], [])
    with pytest.raises((TypeError, ValueError, IndexError), match=cause):
        checked.result(gives(Rewrite()), StepRow({}, "", [None] * 6))


def test_steps_that_need_pixels_say_so_where_there_are_none(made, tmp_path):
    imgsum.export(made / "plain", tmp_path / "bare", {"output": {"pixels": False}}, workers=1)
    for step in (Turn, Rewrite):
        with pytest.raises(imgsum.ImgsumError, match=r"holds no photos.*add --fetch"):
            imgsum.export(tmp_path / "bare", tmp_path / step.__name__, steps=[step], workers=1)
