import json
import shutil
from collections import Counter

import mlcroissant
import pytest

import imgsum
from imgsum.cli.main import main
from imgsum.schemas.task_names import Task
from imgsum.storage.manifest import read_manifest
from tests.export.test_export import export
from tests.support.crawls import drops, everything_in, rows

TABLES = "groups", "alt_text", "products"


def test_one_table_holds_every_task_and_no_row_mixes_splits(shops, datasets):
    loaded = datasets.load_dataset(str(shops.ready))
    assert not any((shops.ready / table).exists() for table in TABLES)
    sources = {row["id"]: row for table in TABLES for row in rows(shops.built, table)}
    for split, site in (("train", "alder.example"), ("test", "birch.example")):
        assert set(loaded[split]["task"]) == set(Task)
        assert {sources[i]["site"] for ids in loaded[split]["source_ids"] for i in ids} == {site}
    assert max(len(row["images"]) for row in loaded["train"]) == 4
    counted = Counter(row["task"] for row in rows(shops.ready, "tasks"))
    assert read_manifest(str(shops.ready)).tasks == counted
    assert f"| {counted['odd_one_out']} |" in (shops.ready / "README.md").read_text()
    records = mlcroissant.Dataset(shops.ready / "croissant.json").records("tasks")
    assert Counter(record["tasks/task"].decode() for record in records) == counted


def test_beams_own_runner_writes_the_same_files(shops, tmp_path):
    flags = "--tasks", "all", "--max-photos", 4, "--runner=DirectRunner"
    other = export(shops.built, *flags, tmp_path / "other")
    assert read_manifest(str(other)).shards == read_manifest(str(shops.ready)).shards


def test_a_removal_holds_and_unused_rows_are_counted(shops, tmp_path, monkeypatch):
    monkeypatch.setattr("imgsum.transforms.task_table.POOL_PHOTOS", 30)
    out = shutil.copytree(shops.ready, tmp_path / "ready")
    (tmp_path / "block").write_text("https://alder.example/mugs")
    export(shops.built, "--tasks", "summarize,odd-one-out", "--block", tmp_path / "block", out)
    assert "alder.example/mugs" not in everything_in(out)
    used = {name for row in rows(out, "tasks") for name in row["source_ids"]}
    pairs = [p for p in rows(shops.built, "alt_text") if "alder.example/mugs" not in p["page_url"]]
    unused = sum(pair["id"] not in used for pair in pairs)
    assert Counter(drops(out, "pair").values())["no_task"] == unused > 0


def test_verify_finds_counts_and_limits_that_the_rows_break(shops, tmp_path, capsys):
    out = shutil.copytree(shops.ready, tmp_path / "ready")
    manifest = json.loads((out / "manifest.json").read_text())
    manifest["tasks"]["summarize"] += 1
    for most, problem in ((4, "summarize has 6 rows"), (3, "output.max_photos is 3")):
        manifest["settings"]["output"]["max_photos"] = most
        (out / "manifest.json").write_text(json.dumps(manifest))
        assert main(["verify", str(out)]) == 1
        assert problem in capsys.readouterr().out


def test_explain_lists_a_pages_tasks(shops, capsys):
    assert main(["explain", str(shops.ready), "https://birch.example/hats"]) == 0
    assert "summarize, in tasks/test-00000.parquet" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("export {ready}", "holds only tasks/"),
        ("train {ready}", "holds only tasks/"),
        ("export {built} --tasks captions", "'captions' is no task: choose from summarize"),
        ("export {built} --tasks=", "names no task"),
        ("export {built} --tasks all --format webdataset", "tasks need the chat format"),
        ("export {built} --tasks all --no-pixels", "needs the photos"),
        ("export {built} --tasks all --max-photos 0", "max_photos = 0"),
        ("export {built} --tasks odd_one_out --max-photos 2", "at least 3"),
        ("export {built} --format chat --max-photos 2", "needs --tasks"),
    ],
)
def test_a_wrong_call_gets_one_line(shops, tmp_path, capsys, call, message):
    assert main([*call.format(**vars(shops)).split(), "--out", str(tmp_path / "new")]) == 2
    said = capsys.readouterr().err
    assert message in said and said.count("\n") == 1


def test_the_plain_chat_tables_concatenate_and_keep_their_values(shops, tmp_path, datasets):
    imgsum.export(shops.built, tmp_path / "chat", {"output": {"format": "chat"}}, workers=1)
    tables = [datasets.load_dataset(str(tmp_path / "chat"), t, split="test") for t in TABLES]
    built = {row["id"]: row for table in TABLES for row in rows(shops.built, table)}
    together = datasets.concatenate_datasets(tables)
    assert len(together) == sum(row["site"] == "birch.example" for row in built.values())
    streamed = datasets.load_dataset(str(tmp_path / "chat"), "alt_text", streaming=True)["test"]
    for row in [*together, *streamed]:
        assert row["labels"] == built[row["id"]]["labels"] and row["images"][0].size == (160, 120)
