"""Users' steps, from their declaration to every place that shows their results."""

import hashlib
import io
import json
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

import imgsum
from examples.priced_groups import MedianPrice
from imgsum.cli.main import main
from imgsum.storage.shards import read_shard
from tests.support import scripted
from tests.support.crawls import Crawl, by_url, drops, listing, photo, rows

BOOTS, HATS, RUGS, MUGS = (f"https://{name}.example/c" for name in ("ash", "bay", "elm", "fir"))
FAULTY, SQUARE = photo("boots", "faulty"), photo("boots", "square", (130, 130))


class NoRugs(imgsum.PageStep):
    reasons = {"about_rugs": "the page is about rugs"}
    columns = {"title_words": list[str]}

    def process(self, page):
        return (
            self.drop("about_rugs") if "Rugs" in page.title else {"title_words": page.title.split()}
        )


class Mirror(imgsum.PhotoStep):
    """Turns photos over."""

    reasons = {"square": "the photo is square"}
    columns = {"batch": (int, "How many photos came together"), "wide": bool}
    batch_size = 4

    def process_batch(self, photos):
        with open(os.environ["STEP_LOG"], "a") as log:
            log.writelines(f"{given.sha256}\n" for given in photos)
        return [self._result(given, len(photos)) for given in photos]

    def _result(self, given, batch):
        if given.jpeg == FAULTY:
            raise ZeroDivisionError("no light")
        if given.width == given.height:
            return self.drop("square", given.width)
        # It is saved without the notice that the scripted back end reads, which must be put back.
        given.image.transpose(Image.Transpose.ROTATE_90).save(file := io.BytesIO(), "JPEG")
        return {"image": file.getvalue(), "batch": batch, "wide": True}


class NoRed(imgsum.PairStep):
    reasons = {"red": "the goods are red"}
    columns = {"letters": int}

    def __init__(self, word="red"):
        self.word = word

    def process(self, pair):
        assert pair.wide and pair.title_words
        return self.drop("red") if self.word in pair.caption else {"letters": len(pair.caption)}


STEPS = [MedianPrice(), NoRed, Mirror()]
NAMED = [f"{__name__}:NoRugs"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("steps")
    with Crawl(folder / "crawl.warc") as crawl:
        crawl.shop(BOOTS, "boots", [*(photo("boots", n) for n in range(6)), FAULTY, SQUARE])
        crawl.shop(HATS, "hats")
        crawl.shop(RUGS, "rugs")
        urls = [f"{MUGS}/{n}.jpg" for n in range(6)]
        crawl.page(MUGS, listing("mugs", urls).replace('<span class="price">$', "<span hidden>"))
        for url in urls:
            crawl.response(url, photo("mugs", url))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STEP_LOG", str(folder / "log"))
        build(folder, folder / "out", workers=2)
        yield folder


def build(folder, out, steps=STEPS, workers=1, beam_options=(), **sections):
    settings = scripted.settings(steps=NAMED, **sections)
    return imgsum.build(
        folder / "crawl.warc",
        out,
        settings,
        steps=steps,
        workers=workers,
        beam_options=beam_options,
    )


@pytest.fixture
def again(made, tmp_path):
    (made / "log").write_text("")
    return shutil.copytree(made / "out", tmp_path / "out")


def test_each_kind_drops_under_its_own_reason(made):
    out = made / "out"
    assert drops(out, "page") == {RUGS: "about_rugs"}
    assert drops(out, "group") == {MUGS: "no_prices"}
    assert drops(out, "image")[f"{BOOTS}/7.jpg"] == "square"
    assert drops(out, "pair")[f"{HATS}/0.jpg"] == "red"
    assert RUGS not in {pair["page_url"] for pair in rows(out, "alt_text")}


def test_an_error_costs_only_its_record(made):
    failed = {
        (r["url"], r["detail"]) for r in rows(made / "out", "audit") if r["reason"] == "step_failed"
    }
    source = Path(__file__).read_text().splitlines()
    line = 1 + next(n for n, text in enumerate(source) if text.endswith('("no light")'))
    error = f"mirror: ZeroDivisionError: no light (test_custom_steps.py, line {line})"
    assert failed == {(f"{BOOTS}/6.jpg", error)}
    assert len(by_url(made / "out", "groups")[BOOTS]["images"]) == 6


def test_columns_and_replaced_photos_are_in_the_rows(made):
    group = by_url(made / "out", "groups")[HATS]
    assert (group["median_price"], group["title_words"], group["wide"]) == (
        22.5,
        ["Hats"],
        [True] * 6,
    )
    assert (group["widths"][0], group["heights"][0]) == (120, 160)
    original = photo("hats", f"{HATS}0")
    assert group["original_sha256s"][0] == hashlib.sha256(original).hexdigest()
    assert group["image_sha256s"][0] == hashlib.sha256(group["images"][0]["bytes"]).hexdigest()
    assert all(pair["letters"] == len(pair["caption"]) for pair in rows(made / "out", "alt_text"))


def test_they_show_in_explain_the_card_and_the_report_and_verify(made, capsys):
    out = made / "out"
    assert main(["verify", str(out)]) == main(["explain", str(out), BOOTS]) == 0
    said = capsys.readouterr().out
    assert "square: the photo is square (130)" in said
    assert "median_price = 22.5" in said and "wide = True" in said
    card = (out / "README.md").read_text()
    assert "| `batch` | int64[] | How many photos came together |" in card
    assert "`square`: the photo is square" in card
    assert "the photo is square" in (out / "report.html").read_text()
    assert "groups/median_price" in (out / "croissant.json").read_text()


@pytest.mark.parametrize("format", ["tfrecord", "webdataset", "chat"])
def test_every_format_has_the_columns_and_no_photo_is_processed_again(made, again, format):
    manifest = build(made, again, output={"format": format})
    assert main(["verify", str(again)]) == 0
    (shard,) = (shard for shard in manifest.shards if shard.table == "groups")
    stored = {
        row["url"]: row for row in read_shard(str(again), shard, added=manifest.added_columns)
    }
    for name in ("median_price", "title_words", "wide", "batch", "product_prices", "captions"):
        assert stored[HATS][name] == by_url(made / "out", "groups")[HATS][name]
    assert not (made / "log").read_text()


def test_a_changed_attribute_is_a_changed_step(made, again):
    build(made, again, [MedianPrice(), NoRed("blue"), Mirror()])
    assert drops(again, "pair")[f"{HATS}/1.jpg"] == "red"
    assert f"{HATS}/0.jpg" not in drops(again, "pair")


def test_beams_own_runner_gives_the_same(made, tmp_path):
    build(made, tmp_path, beam_options=["--direct_num_workers=1"])
    for table in ("groups", "alt_text"):
        same = [
            [row | {"batch": None} for row in rows(out, table)] for out in (tmp_path, made / "out")
        ]
        assert same[0] == same[1]


def test_the_photo_example_runs_by_name(made, again):
    settings = scripted.settings(steps=["examples.blur_and_measure:BlurAndMeasure"])
    settings["vision"]["backend"] = f"{__name__}:SeesBoots"
    imgsum.build(made / "crawl.warc", again, settings, workers=1)
    group = by_url(again, "groups")[BOOTS]
    assert all(20 < value < 255 for value in group["brightness"])
    assert not set(group["image_sha256s"]) & set(group["original_sha256s"])


class SeesBoots:
    def __init__(self, settings): ...

    def annotate(self, photos):
        """With embeddings, though it cannot embed a text."""
        return [imgsum.PhotoFacts(scripted.vector("boots"), ["boots"], [1.0]) for _ in photos]


@pytest.mark.parametrize(
    ("kind", "gives", "cause"),
    [
        (imgsum.PageStep, lambda step: 1 / 0, "ZeroDivisionError: division by zero"),
        (imgsum.PhotoStep, lambda step: b"no image", "UnidentifiedImageError"),
        (imgsum.GroupStep, lambda step: True, "it gave True, and not None"),
        (imgsum.PairStep, lambda step: step.drop("odd"), "'odd' is not among its `reasons`"),
        (imgsum.PairStep, lambda step: {"size": "large"}, "takes int, not 'large'"),
    ],
)
def test_a_step_that_always_fails_stops_the_job_with_one_line(made, again, kind, gives, cause):
    class Broken(kind):
        columns = {"size": int}

        def process(self, record):
            return gives(self)

    before = (again / "manifest.json").read_text()
    with pytest.raises(
        imgsum.ImgsumError, match=rf"^the step broken failed on every .*{cause}[^\n]*\Z"
    ):
        build(made, again, [Mirror(), Broken()])
    assert json.loads(before) == json.loads((again / "manifest.json").read_text())
    assert main(["verify", str(again)]) == 0


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        ({"reasons": {"duplicate": "twice"}}, "'duplicate' is one of imgsum's own names"),
        ({"columns": {"summary": str}}, "'summary' is one of imgsum's own names"),
        ({"columns": {"title_words": str}}, "two steps add the column"),
        ({"columns": {"size": dict}}, "should be bool, int, float or str"),
        ({"version": "v2"}, "should be a whole number"),
        ({"reasons": {"odd": None}}, "needs a text"),
        ({"columns": {"size": (float,)}}, "should be bool"),
        ({"reasons": ["odd"]}, "should be dicts"),
        ({"reasons": {"Too Dark": ""}}, "should be a name in lower case"),
    ],
)
def test_a_wrong_declaration_is_refused_before_any_work(made, tmp_path, declared, cause):
    with pytest.raises(imgsum.UsageError, match=cause):
        build(made, tmp_path / "out", [type("Wrong", (imgsum.GroupStep,), declared)])
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("step", ["nowhere:Step", len])
def test_what_is_no_step_is_refused(made, tmp_path, step):
    with pytest.raises(imgsum.UsageError, match=r"PYTHONPATH|is no imgsum\.PageStep"):
        build(made, tmp_path, [step])
