"""Runs the snippets of docs/loading.md as they stand there."""

import re
from pathlib import Path

import pytest

from imgsum.schemas.shards import columns_of

PAGE = (Path(__file__).parents[2] / "docs" / "loading.md").read_text()
SNIPPETS = {
    section.partition("\n")[0]: found[1]
    for section in re.split(r"^##+ ", PAGE, flags=re.MULTILINE)
    if (found := re.search(r"```python\n(.*?)```", section, re.DOTALL))
}


@pytest.fixture
def run(monkeypatch, tmp_path):
    def run_snippet(heading, folder):
        (tmp_path / "dataset").symlink_to(folder)
        monkeypatch.chdir(tmp_path)
        exec(SNIPPETS[heading], names := {})
        return names

    return run_snippet


def test_no_snippet_is_without_a_test():
    assert len(SNIPPETS) == PAGE.count("```python") == 8


def test_the_feature_spec_names_every_column():
    for table, name in (("groups", "GROUP"), ("alt_text", "PAIR")):
        spec = re.search(rf"^{name} = {{$(.*?)^}}", SNIPPETS["TFRecord"], re.DOTALL | re.MULTILINE)
        assert set(re.findall(r'"(\w+)"', spec[1])) == set(columns_of(table))


def test_pyarrow(run, parquet, capsys):
    run("pyarrow", parquet)
    assert "leather boots 7 (160, 120)" in capsys.readouterr().out


def test_duckdb(run, parquet):
    assert ("leather boots", 1, 7.0) in run("DuckDB", parquet)["commonest"]


def test_datasets(run, parquet, datasets):
    assert run("Hugging Face datasets", parquet)["groups"].num_rows == {"train": 3, "validation": 1}


def test_data_loader(run, parquet, datasets):
    names = run("A PyTorch DataLoader", parquet)
    assert names["embeddings"].shape == (3, 7, 768)
    assert names["mask"].sum(1)[names["summaries"].index("hats")] == 5


def test_mlcroissant(run, parquet, capsys):
    run("mlcroissant", parquet)
    printed = capsys.readouterr().out
    assert "b'leather boots' (160, 120)" in printed and "mugs" not in printed


def test_webdataset(run, webdataset, capsys):
    run("WebDataset", webdataset)
    assert re.search(r"leather boots https://\S+ \(7, 768\) \(160, 120\)", capsys.readouterr().out)


def test_chat(run, variant, monkeypatch, tmp_path):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)
    names = run("Chat", variant(output={"format": "chat"}))
    row = names["row"]
    assert (
        names["text"].count("<image>")
        == len(row["images"])
        == names["batch"]["pixel_values"].shape[1]
    )
    assert f"Assistant: {row['summary']}" in names["text"]
