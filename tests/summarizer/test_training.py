import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.vision import EmbeddingModel
from imgsum.summarizer.evaluation import evaluate
from imgsum.summarizer.folder import ModelFolder
from imgsum.summarizer.summarizer import Summarizer
from imgsum.summarizer.training import train
from tests.summarizer.builds import EMBEDDING, make_build, tiny


def weights(folder):
    return load_file(Path(folder, "model.safetensors"))


def same(first, second):
    return all(
        torch.equal(tensor, weights(second)[name]) for name, tensor in weights(first).items()
    )


def note(folder, name):
    with safe_open(Path(folder, "model.safetensors"), "pt") as file:
        return json.loads(file.metadata()[name])


def test_the_model_learns_and_says_what_it_is(model, build):
    assert evaluate(model, build).scores["model"].exact == 1
    assert sorted(path.name for path in Path(model).iterdir()) == [
        "model.json",
        "model.safetensors",
        "training.safetensors",
    ]
    card = note(model, "card")
    assert card == json.loads(Path(model, "model.json").read_text())
    assert (card["embedding"]["name"], card["settings"]["network"]["width"]) == ("made-up", 16)


def test_the_seed_decides_the_model_and_leaves_the_callers_alone(model, build, tmp_path):
    state = torch.get_rng_state()
    for seed in (0, 1):
        train(build, tmp_path / str(seed), settings=tiny(seed=seed))
    assert same(model, tmp_path / "0")
    assert not same(model, tmp_path / "1")
    assert torch.equal(state, torch.get_rng_state())


def test_nothing_is_learnt_from_the_test_split(model, tmp_path):
    make_build(tmp_path / "build")
    for shard in (tmp_path / "build/groups").glob("test-*"):
        shard.unlink()
    train(tmp_path / "build", tmp_path / "model", settings=tiny())
    assert same(model, tmp_path / "model")


def test_fine_tuning_starts_from_the_pretrained_weights(build, tmp_path):
    def named_after_one_step(pretrain):
        settings = tiny(pretrain=pretrain, pretrain_steps=120, steps=1, learning_rate=0.01)
        rows = evaluate(
            train(build, tmp_path / str(pretrain), settings=settings), build
        ).predictions
        return sum(row["reference"] in row["model"] for row in rows)

    assert named_after_one_step(pretrain=True) == 12
    assert named_after_one_step(pretrain=False) < 6


def test_micro_batches_add_up_to_the_batch(build, tmp_path):
    for size in (3, 8):
        settings = tiny(steps=3, pretrain=False, micro_batch_size=size)
        settings["network"]["dropout"] = 0.0
        train(build, tmp_path / str(size), settings=settings)
    parts, whole = (weights(tmp_path / size)["output.weight"] for size in "38")
    torch.testing.assert_close(parts, whole, atol=1e-4, rtol=0)


def test_early_stopping_keeps_the_best_step(tmp_path):
    build = make_build(tmp_path / "build", validation=8)
    common = {"decay": False, "pretrain": False, "validate_every": 10}
    train(
        build, tmp_path / "stopped", settings=tiny(steps=0, patience=30, min_validation=8, **common)
    )
    outcome = note(tmp_path / "stopped", "outcome")
    assert outcome["steps"] == outcome["kept_step"] + 30
    scores = evaluate(tmp_path / "stopped", build, split="validation").scores
    assert scores["model"].cider == outcome["validation_cider"] > 0

    train(build, tmp_path / "cut", settings=tiny(steps=outcome["kept_step"], **common))
    assert same(tmp_path / "stopped", tmp_path / "cut")


@pytest.mark.parametrize("sizes", [{"validation": 1}, {"train": 1, "pairs": 0}])
def test_tiny_splits_keep_the_last_step(tmp_path, capsys, sizes):
    train(make_build(tmp_path / "build", **sizes), tmp_path / "model", settings=tiny(steps=20))
    assert note(tmp_path / "model", "outcome")["kept_step"] == 20
    assert "too few to stop early" in capsys.readouterr().err


def test_a_run_resumed_from_every_checkpoint_equals_an_unbroken_one(tmp_path, monkeypatch):
    build = make_build(tmp_path / "build", validation=8)
    settings = tiny(steps=20, validate_every=5, min_validation=8, shuffle_rows=9)
    settings["features"] |= {"averaging": "dense", "individual": True}
    train(build, tmp_path / "unbroken", settings=settings)

    save, saved = ModelFolder.save, []

    def save_and_stop(folder, name, *rest):
        save(folder, name, *rest)
        saved.append(name)
        raise KeyboardInterrupt

    monkeypatch.setattr(ModelFolder, "save", save_and_stop)
    for _ in range(2 + 4 + 1):
        with pytest.raises(KeyboardInterrupt):
            train(build, tmp_path / "broken", settings=settings)
    assert saved == ["checkpoint.safetensors"] * 6 + ["model.safetensors"]
    assert same(tmp_path / "unbroken", tmp_path / "broken")


KILLED_AT_STEP_25 = """
import json, os, signal, sys
from torch.optim.optimizer import register_optimizer_step_post_hook
from imgsum.summarizer.training import train

steps = []

def die(*_):
    steps.append(1)
    if len(steps) == 25:
        os.kill(os.getpid(), signal.SIGKILL)

register_optimizer_step_post_hook(die)
train(sys.argv[1], sys.argv[2], settings=json.loads(sys.argv[3]), progress=False)
"""


def test_a_killed_process_resumes_to_the_same_model(build, tmp_path, capsys):
    settings, killed = tiny(steps=20, validate_every=10), tmp_path / "killed"
    command = [sys.executable, "-c", KILLED_AT_STEP_25, build, killed, json.dumps(settings)]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    with pytest.raises(UsageError, match="has not finished"):
        Summarizer(killed)
    train(build, killed, settings=settings)
    assert "resuming training at step 10" in capsys.readouterr().err
    train(build, tmp_path / "unbroken", settings=settings)
    assert same(killed, tmp_path / "unbroken")


def test_a_finished_model_is_not_trained_again(model, build, capsys):
    written = Path(model, "model.safetensors").stat().st_mtime_ns
    train(build, model, settings=tiny())
    assert "already trained" in capsys.readouterr().err
    assert Path(model, "model.safetensors").stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("data", "training", "message"),
    [
        ({"seed": 1}, {}, "of other data"),
        ({}, {"seed": 1}, r"other settings \(training.seed is 0, not 1\)"),
        ({"embedding": EmbeddingModel("other", EMBEDDING.revision, 160)}, {}, "not other "),
    ],
)
def test_a_folder_with_another_model_is_refused(model, tmp_path, data, training, message):
    with pytest.raises(UsageError, match=message):
        train(make_build(tmp_path, **data), model, settings=tiny(**training))


def test_a_second_training_in_one_folder_is_refused(build, tmp_path, monkeypatch):
    save, refusals = ModelFolder.save, []

    def save_and_start_another(folder, *arguments):
        save(folder, *arguments)
        if arguments[0] == "checkpoint.safetensors":
            with pytest.raises(ImgsumError, match="another imgsum job is writing") as refusal:
                train(build, tmp_path, settings=tiny(steps=2))
            refusals.append(str(refusal.value))

    monkeypatch.setattr(ModelFolder, "save", save_and_start_another)
    train(build, tmp_path, settings=tiny(steps=2))
    assert refusals and str(tmp_path) in refusals[0]


def test_further_columns_change_nothing(model, tmp_path):
    for shard in Path(make_build(tmp_path / "build")).glob("*/*.parquet"):
        table = pq.read_table(shard)
        pq.write_table(table.add_column(0, "sharpness", pa.array([0.5] * len(table))), shard)
    train(tmp_path / "build", tmp_path / "model", settings=tiny())
    assert same(model, tmp_path / "model")


@pytest.mark.parametrize("value", [float("nan"), float("inf"), 3e38])
def test_weights_that_are_or_give_nan_are_refused(model, build, tmp_path, value):
    path = Path(shutil.copytree(model, tmp_path / "model"), "model.safetensors")
    with safe_open(path, "pt") as file:
        header = file.metadata()
    tensors = {name: tensor.clone() for name, tensor in weights(path.parent).items()}
    tensors["aggregate_inputs.0.weight"][0] = value
    save_file(tensors, path, header)
    with pytest.raises(UsageError, match="NaN"):
        evaluate(path.parent, build)


def test_a_folder_with_other_files_is_refused(build):
    with pytest.raises(UsageError, match="holds other files"):
        train(build, build)


@pytest.mark.parametrize("out", ["", __file__])
def test_what_is_no_folder_is_refused(build, out):
    with pytest.raises(UsageError, match="a model is a folder"):
        train(build, out)


@pytest.mark.parametrize(
    ("data", "call", "message"),
    [
        ({"train": 0}, {}, "train split .* has no groups"),
        ({"embedding": None}, {}, "holds no embeddings"),
        ({}, {"preset": "paper"}, "early stopping needs 50 validation groups"),
        ({}, {"preset": "large"}, "unknown preset"),
        ({}, {"settings": {"text": {"min_count": 999}}}, "no word occurs 999 times"),
        ({}, {"settings": {"features": {"averaging": "none"}}}, "needs individual"),
        ({}, {"settings": {"training": {"step": 5}}}, "did you mean 'training.steps'"),
    ],
)
def test_a_wrong_call_leaves_nothing_behind(tmp_path, data, call, message):
    with pytest.raises(UsageError, match=message):
        train(make_build(tmp_path / "build", **data), tmp_path / "model", **call)
    assert not (tmp_path / "model").exists()


def test_a_build_in_another_format_is_refused(tmp_path):
    manifest = Path(make_build(tmp_path), "manifest.json")
    manifest.write_text(manifest.read_text().replace('"parquet"', '"tfrecord"'))
    with pytest.raises(UsageError, match=r"holds tfrecord shards.*--format parquet"):
        train(tmp_path, tmp_path / "model")


def test_a_loss_that_blows_up_saves_no_model(build, tmp_path):
    with pytest.raises(ImgsumError, match="learning_rate"):
        train(build, tmp_path, settings=tiny(learning_rate=1e30))
    assert not list(tmp_path.glob("*.safetensors"))


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("model.json", (b'"format_version": 1', b'"format_version": 2'), "newer imgsum"),
        ("model.json", (b"{", b"["), "model.json is damaged"),
        ("model.json", (b'"width": 16', b'"width": 32'), "of different models"),
        ("model.safetensors", (b"F32", b"F"), "model.safetensors is damaged"),
    ],
)
def test_a_changed_model_is_refused(model, tmp_path, name, change, message):
    path = Path(shutil.copytree(model, tmp_path / "model"), name)
    path.write_bytes(path.read_bytes().replace(*change))
    with pytest.raises(UsageError, match=message):
        Summarizer(path.parent)
