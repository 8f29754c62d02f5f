import hashlib
import io
import json
import shutil
import tarfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from PIL import Image

import imgsum
from imgsum.cli.main import main
from imgsum.filters.hashed_names import name_of
from imgsum.storage.shards import checksum
from tests.report.test_verify import manifest_of
from tests.support import scripted
from tests.support.crawls import Crawl, by_url, drops, everything_in, listing, photo, rows
from tests.support.servers import reply
from tools.freeze_formats import TINY_MODEL

FETCH = ["--fetch", "--fetch-allow", "127.0.0.0/8"]
TABLES = "groups", "alt_text"


def export(*arguments, workers=1):
    *given, out = map(str, arguments)
    assert main(["export", *given, "--out", out, "--workers", str(workers)]) == 0
    assert main(["verify", out]) == 0
    return Path(out)


def summaries(folder):
    return sorted(group["summary"] for group in rows(folder, "groups"))


@pytest.fixture(scope="module")
def fast(months):
    (months.folder / "fast.toml").write_text("[fetch]\nrate = 1000.0\nretries = 0\nbackoff = 0.0")
    return ["--config", months.folder / "fast.toml", *FETCH]


@pytest.fixture(scope="module")
def updated(months):
    return export(months.may, months.june, months.folder / "updated", workers=2)


def test_a_months_update_gives_the_rows_of_one_build_of_both_crawls(months, updated, tmp_path):
    imgsum.build(months.folder / "*.warc", tmp_path, scripted.settings(), workers=1)
    assert summaries(updated) == ["boots", "lamps", "mugs", "rugs"]
    boots = by_url(updated, "groups")[months.one.url("/boots")]
    assert (len(boots["images"]), boots["date"]) == (6, "2026-06-01T00:00:00Z")
    assert set(drops(updated, "group").values()) == {"superseded", "opted_out"}
    # The tagger's confidence depends on which of a site's other pages its build has read.
    for table, sure in zip(TABLES, ("summary_confidence", "caption_confidence"), strict=True):
        merged, built = (
            [row | {"title": 0, sure: row[sure] > 0} for row in rows(f, table)]
            for f in (updated, tmp_path)
        )
        assert merged == built


def test_an_opt_out_still_holds_in_a_later_merge(months, updated, tmp_path):
    assert summaries(export(updated, months.may, tmp_path)) == summaries(updated)


def test_it_can_be_uploaded_as_it_stands(months, updated):
    assert {path.name for path in updated.iterdir()} == {
        *(*TABLES, "pages", "audit", "README.md", "report.html", "croissant.json", "manifest.json")
    }
    stored = everything_in(updated)
    assert "Rugs | mail [e-mail]" in stored
    for private in (str(months.folder), "me@lab.example", "sales@rugs.example"):
        assert private not in stored


def test_it_can_be_explained_trained_on_and_run_again(months, updated, tmp_path, capsys):
    assert main(["explain", str(updated), months.one.url("/hats")]) == 0
    assert "opted_out" in capsys.readouterr().out
    imgsum.train(
        updated, tmp_path, settings=TINY_MODEL | {"training": {"steps": 2, "pretrain_steps": 1}}
    )
    export(months.may, months.june, updated)
    assert "Nothing to do" in capsys.readouterr().err


def test_a_release_round_trip_gives_the_same_rows(months, fast, tmp_path):
    stated = ["--license", "CC-BY-4.0", "--creator", "A lab", "--url", "https://lab.example/d"]
    release = export(months.june, "--no-pixels", *stated, tmp_path / "release")
    assert "images" not in rows(release, "groups")[0]
    assert "license: cc-by-4.0" in (release / "README.md").read_text()
    croissant = json.loads((release / "croissant.json").read_text())
    assert {"license", "creator", "url", "datePublished"} <= croissant.keys()
    restored = export(release, *fast, tmp_path / "restored")
    assert [rows(restored, t) for t in TABLES] == [rows(months.june, t) for t in TABLES]
    assert not (restored / "fetched").exists()


def test_a_restore_says_what_was_lost_and_scales_as_the_release_did(
    months, fast, tmp_path, monkeypatch, capsys
):
    release = export(months.june, "--no-pixels", "--max-side", 200, tmp_path / "release")
    for path in ("/boots/2.jpg", "/mugs/0.jpg"):
        host = months.one if "boots" in path else months.other
        monkeypatch.setitem(host.routes, path, reply(photo("other", path)))
    monkeypatch.setitem(months.other.routes, "/mugs/1.jpg", reply(status=404))
    restored = export(release, *fast, tmp_path / "restored")
    assert "photo_changed" in capsys.readouterr().out
    assert drops(restored, "group") == {name_of(months.other.url("/mugs")): "too_few_images"}
    assert drops(restored, "image")[name_of(months.other.url("/mugs/1.jpg"))] == "fetch_refused"
    (boots,) = rows(restored, "groups")
    assert boots["image_sha256s"] == by_url(release, "groups")[boots["url"]]["image_sha256s"][1:]


def test_conditions_keep_what_they_say(months, tmp_path):
    keep = ["--keep-groups", "len(image_urls) > 5 AND summary <> 'hats' AND split = 'train'"]
    out = export(months.may, *keep, "--keep-pairs", "caption LIKE 'red %'", tmp_path)
    assert summaries(out) == ["lamps", "rugs"]
    assert len(rows(out, "alt_text")) == 4
    assert set(drops(out, "group").values()) == {"filtered"}


def test_scaled_photos_can_still_be_blocked_and_then_are_nowhere(months, tmp_path):
    small = export(months.may, "--max-side", 160, "--format", "webdataset", tmp_path / "small")
    original = hashlib.sha256(photo("hats", 0, (320, 240))).hexdigest()
    blocked = [
        months.other.url("").partition("//")[2].partition(":")[0],
        months.one.url("/rugs/3.jpg"),
    ]
    (tmp_path / "block.txt").write_text("\r\n".join([original.upper(), *blocked]))
    out = export(small, "--block", tmp_path / "block.txt", tmp_path / "out")
    groups = by_url(out, "groups").values()
    assert {g["summary"]: len(g["images"]) for g in groups} == {"boots": 5, "hats": 5, "rugs": 5}
    assert {Image.open(io.BytesIO(i["bytes"])).size for g in groups for i in g["images"]} == {
        (160, 120)
    }
    stored = everything_in(out)
    assert not [entry for entry in (original, *blocked) if entry in stored]


def test_named_sites_are_held_out(months, tmp_path):
    settings = {"split": {"test_sites": ["127.0.0.3"]}, "output": {"format": "tfrecord"}}
    manifest = imgsum.export(months.may, tmp_path / "split", settings, workers=1)
    assert {s.split: s.rows for s in manifest.shards if s.table == "groups"} == {
        "train": 3,
        "test": 1,
    }
    back = export(tmp_path / "split", tmp_path / "back")
    stored = [
        sorted((g["id"], g["product_prices"], g["captions"]) for g in rows(f, "groups"))
        for f in (back, months.may)
    ]
    assert stored[0] == stored[1]
    inherited = json.loads((back / "manifest.json").read_text())["settings"]
    assert inherited["split"]["test_sites"] == ["127.0.0.3"]


def test_format_1_is_accepted_with_null_in_what_it_lacks(months, tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "released/format-1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    old = by_url(tmp_path / "dataset", "groups")["https://birch.example/hats"]
    out = export(tmp_path / "dataset", months.june, tmp_path / "out")
    new = by_url(out, "groups")[old["url"]]
    assert {name for name in old if new[name] != old[name]} == {"images", "image_sha256s"}
    assert new["original_sha256s"] == old["image_sha256s"]
    assert [new[name] for name in ("captions", "fits", "product_prices", "date")] == [None] * 4
    assert len(rows(out, "groups")) == 4


def test_a_merge_does_not_mix_two_meanings_of_fit(months, tmp_path, capsys):
    def fits(folder):
        pairs = {row["id"]: row["fit"] for row in rows(folder, "alt_text")}
        return pairs | {row["id"]: row["fits"] for row in rows(folder, "groups")}

    with tarfile.open(Path(__file__).parents[1] / "released/format-2.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    old = tmp_path / "dataset"
    # The scripted back end gives no fit, so a real one's are written in.
    with manifest_of(old) as manifest:
        for shard in manifest["shards"]:
            table = pq.read_table(old / shard["path"])
            name = "fits" if shard["table"] == "groups" else "fit"
            given = [
                row | {name: [0.5] * len(row["widths"]) if name == "fits" else 0.5}
                for row in table.to_pylist()
            ]
            pq.write_table(table.from_pylist(given, table.schema), old / shard["path"])
            shard["bytes"], shard["sha256"] = checksum(str(old / shard["path"]))
    alone = export(old, tmp_path / "alone")
    assert fits(alone) == fits(old) and all(fits(old).values())
    assert "on the scale of imgsum 0.2.0" in (alone / "README.md").read_text()
    merged = export(alone, months.june, tmp_path / "merged")
    assert {fits(merged)[name] for name in fits(old).keys() & fits(merged)} == {None}
    assert f"have an earlier meaning in {alone}" in capsys.readouterr().err
    assert "on the scale" not in (merged / "README.md").read_text()


def test_a_real_processor_takes_the_chat_format(months, tmp_path, monkeypatch):
    import datasets
    from transformers import AutoProcessor

    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    out = export(months.june, "--format", "chat", "--prompt", "What are these?", tmp_path / "chat")
    processor = AutoProcessor.from_pretrained(
        "HuggingFaceTB/SmolVLM-256M-Instruct", do_image_splitting=False
    )
    for table, text in (("groups", "summary"), ("alt_text", "caption")):
        row = datasets.load_dataset(str(out), table, cache_dir=tmp_path / "cache")["train"][0]
        prompt = processor.apply_chat_template(row["messages"])
        assert prompt.count("<image>") == len(row["images"]) and row[text] in prompt
        assert ("What are these?" in prompt) == (table == "groups")
        assert processor(text=prompt, images=row["images"])["pixel_values"][0].shape[0] == len(
            row["images"]
        )
    assert [rows(export(out, tmp_path / "back"), t) for t in TABLES] == [
        rows(months.june, t) for t in TABLES
    ]


def test_wrong_calls_get_one_line_and_write_nothing(months, tmp_path, capsys):
    other = shutil.copytree(months.june, tmp_path / "other", ignore=shutil.ignore_patterns("work"))
    manifest = json.loads((other / "manifest.json").read_text())
    manifest["settings"]["vision"]["model"] = "another"
    manifest["settings"]["output"]["pixels"] = False
    (other / "manifest.json").write_text(json.dumps(manifest))
    (tmp_path / "late.toml").write_text("[images]\nmin_side = 300")
    calls = {
        "different embedding models": [months.may, other],
        "no finished build": [tmp_path],
        'column "colour" not found': [months.may, "--keep-groups", "colour = 'red'"],
        "the condition 'width >'": [months.may, "--keep-pairs", "width >"],
        "holds no photos: add --fetch": [other, "--max-side", "64"],
        "needs the photos": [months.may, "--no-pixels", "--format", "chat"],
        "images.min_side was settled": [months.may, "--config", tmp_path / "late.toml"],
        "which an export would replace": [months.may, "--out", months.june],
        "is one of the datasets": [months.may, "--out", months.may],
    }
    for cause, arguments in calls.items():
        assert main(["export", "--out", str(tmp_path / "new"), *map(str, arguments)]) == 2
        said = capsys.readouterr().err
        assert cause in said and said.count("\n") == 1
    assert not (tmp_path / "new").exists()


def test_a_damaged_source_is_named(months, tmp_path):
    source = shutil.copytree(months.june, tmp_path / "source")
    shard = next((source / "groups").iterdir())
    shard.write_bytes(shard.read_bytes().replace(b"boots", b"boats"))
    with pytest.raises(imgsum.ImgsumError, match=f"{shard.name} is damaged"):
        imgsum.export(source, tmp_path / "out", workers=1)


def test_a_blocked_url_takes_the_other_sizes_of_its_photo(tmp_path):
    urls = [f"https://ash.example/{n}.jpg" for n in range(6)]
    with Crawl(tmp_path / "crawl.warc") as crawl:
        markup = listing("boots", urls).replace('/0.jpg"', '/0.jpg" srcset="/small.jpg 0.5x"')
        crawl.page("https://ash.example/boots", markup)
        for url in urls:
            crawl.response(url, photo("boots", url))
    imgsum.build(crawl.path, tmp_path / "built", scripted.settings(), workers=1)
    (tmp_path / "block.txt").write_text("https://ash.example/small.jpg")
    out = export(tmp_path / "built", "--block", tmp_path / "block.txt", tmp_path / "out")
    assert rows(out, "groups")[0]["image_urls"] == urls[1:]


def test_a_page_that_the_newer_build_did_not_read_supersedes_nothing(months, tmp_path, capsys):
    settings = scripted.settings(sites={"domains": ["127.0.0.3"]})
    imgsum.build(months.folder / "june.warc", tmp_path / "june", settings, workers=1)
    out = export(months.may, tmp_path / "june", tmp_path / "out")
    assert summaries(out) == ["boots", "hats", "lamps", "mugs", "rugs"]
    assert main(["export", str(months.may), "--out", str(out)]) == 2
    assert "an export of other datasets" in capsys.readouterr().err
