import json
from pathlib import Path

import pytest

from imgsum.cli.main import main

CONFIG = """
[network]
width = 12
heads = 6
layers = 1
feedforward = 8
[text]
min_count = 2
[training]
batch_size = 4
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_and_flags_change_the_preset(build, tmp_path, monkeypatch, capsys, encoding):
    monkeypatch.chdir(tmp_path)
    Path("my.toml").write_text(CONFIG, encoding, newline="\r\n")
    flags = "--out model --preset paper --config my.toml --steps 2 --seed 7"
    assert main(["train", build, *flags.split()]) == 0
    out, err = capsys.readouterr()
    assert out == "model\n"
    assert "pretraining: 100%" in err
    settings = json.loads(Path("model/model.json").read_text())["settings"]
    assert (settings["network"]["heads"], settings["features"]["averaging"]) == (6, "dense")
    assert [settings["training"][key] for key in ("seed", "steps", "learning_rate")] == [7, 2, 2e-5]


def test_evaluate_prints_a_table_or_json(model, build, capsys):
    assert main(["evaluate", model, build]) == 0
    assert [line.split("  ")[0] for line in capsys.readouterr().out.splitlines()] == [
        "test, 12 groups",
        "model",
        "commonest summary",
        "nearest training group",
    ]
    assert main(["evaluate", model, "--split", "train", build, "--shuffle", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["groups"], result["shuffled"], len(result["predictions"])) == (40, True, 40)
    assert (result["version"], result["scores"]["model"]["rouge_l"]) == (1, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("train nowhere --out m", "no finished build"),
        ("train {build} --out m --steps -1", "training.steps = -1"),
        ("train {build} --out m --config none.toml", "cannot read the settings file"),
        ("evaluate {build} {model}", "is no model from `imgsum train`"),
        ("evaluate {model} {build} --split validation", "is empty"),
        ("evaluate {build}", "(MODEL | --predictions FILE) DIR"),
        ("evaluate {model} {build} --predictions a", "(MODEL | --predictions FILE) DIR"),
        ("evaluate --predictions a {build}", "cannot read the predictions file a"),
        ("evaluate --predictions a {build} --shuffle", "--shuffle needs a MODEL"),
        ("summarize --model nowhere .", "is no model from `imgsum train`"),
        ("summarize --model {model} .", "holds no photos"),
    ],
)
def test_a_wrong_call_gets_one_line(model, build, tmp_path, monkeypatch, capsys, call, message):
    monkeypatch.chdir(tmp_path)
    assert main([word.format(model=model, build=build) for word in call.split()]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
