import json
import shutil

import numpy as np
import pytest
import torch
from transformers import SiglipTokenizer

from imgsum.models.linear import Int8Linear
from imgsum.models.siglip import precision
from imgsum.models.siglip.hardware import choose_hardware
from imgsum.models.siglip.model import Siglip
from imgsum.models.siglip.positions import positions
from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings.vision import VisionSettings

ON_X86 = torch.cpu.get_capabilities()["architecture"] == "x86_64"
needs_int8 = pytest.mark.skipif(not ON_X86, reason="int8 runs on x86-64 only")
PRECISIONS = [("fp32", 1e-5), ("bf16", 3e-3), pytest.param("int8", 3e-3, marks=needs_int8)]


def load(folder, precision="fp32", input_size=42):
    return Siglip(folder, VisionSettings(device="cpu", precision=precision, input_size=input_size))


def cosines(ours, theirs):
    return (ours * torch.nn.functional.normalize(theirs.pooler_output).detach().numpy()).sum(1)


@pytest.mark.parametrize(("precision", "tolerance"), PRECISIONS)
def test_photos_embed_as_in_transformers(tiny_siglip, precision, tolerance):
    reference, folder = tiny_siglip
    pixels = np.random.default_rng(0).integers(0, 256, (3, 42, 42, 3), dtype=np.uint8)
    theirs = reference.vision_model(torch.from_numpy(pixels).permute(0, 3, 1, 2) / 127.5 - 1)
    ours = load(folder, precision).embed_pixels(pixels)
    assert ours.dtype == np.float32
    assert cosines(ours, theirs) == pytest.approx(1, abs=tolerance)


@pytest.mark.parametrize(("precision", "tolerance"), PRECISIONS)
def test_texts_embed_as_in_transformers(tiny_siglip, precision, tolerance):
    reference, folder = tiny_siglip
    texts = ["men's t-shirts", "Crème Brûlée sets", "very " * 40 + "long"]
    ids = SiglipTokenizer.from_pretrained(folder)(
        texts, padding="max_length", truncation=True, max_length=16, return_tensors="pt"
    ).input_ids
    ours = load(folder, precision).embed_sentences(texts)
    assert cosines(ours, reference.text_model(ids)) == pytest.approx(1, abs=tolerance)


def test_the_input_size_is_rounded_down_to_whole_patches(tiny_siglip):
    assert load(tiny_siglip[1], input_size=64).side == 56


@needs_int8
def test_int8_does_not_overflow_on_large_neighbouring_weights():
    weight, x = torch.ones(4, 64), torch.ones(2, 64)
    x[:, 0] = 0
    assert Int8Linear([weight], torch.zeros(4))(x) == pytest.approx(np.full((2, 4), 63), rel=0.01)


@needs_int8
def test_int8_scales_each_token_apart():
    torch.manual_seed(0)
    weight, bias, quiet = torch.randn(8, 33), torch.randn(8), torch.randn(1, 33)
    x = torch.cat([quiet, 1000 * quiet, torch.zeros(1, 33)])
    y = Int8Linear([weight], bias)(x)
    assert y[0] == pytest.approx((quiet @ weight.T + bias)[0].numpy(), abs=0.2)
    assert y[2] == pytest.approx(bias.numpy(), abs=1e-6)


@needs_int8
def test_int8_adds_no_error_for_inputs_of_zero():
    x = torch.zeros(1, 3072)
    x[0, :2] = torch.tensor([-0.17, 10])
    y = Int8Linear([torch.ones(1, 3072)], torch.zeros(1))(x)
    assert y.item() == pytest.approx(9.83, abs=0.2)


def test_a_sink_position_stays_whole_and_out_of_the_resized_grid():
    trained = torch.ones(8 * 8, 5)
    trained[3 * 8 + 7] = 10
    resized = positions(trained, side=4)
    assert resized.embeddings[:16] == pytest.approx(np.ones((16, 5)), abs=1e-3)
    assert resized.embeddings[16:].tolist() == [[10] * 5]
    assert resized.patches.tolist() == [*range(16), 1 * 4 + 3]


@pytest.mark.parametrize(
    ("system", "machine", "flags", "expected"),
    [
        ("Linux", "x86_64", "avx2 avx512_bf16", "int8"),
        ("Windows", "AMD64", "", "int8"),
        ("Linux", "aarch64", "asimd bf16", "bf16"),
        ("Linux", "aarch64", "asimd", "fp32"),
        ("Darwin", "arm64", "bf16", "fp32"),
    ],
)
def test_auto_takes_the_fastest_precision_of_a_cpu(
    monkeypatch, tmp_path, system, machine, flags, expected
):
    monkeypatch.setattr("platform.system", lambda: system)
    monkeypatch.setattr("platform.machine", lambda: machine)
    (tmp_path / "cpuinfo").write_text(f"Features : {flags}")
    monkeypatch.setattr(precision, "_CPU_INFO", tmp_path / "cpuinfo")
    assert precision.with_precision(VisionSettings(device="cpu")).precision == expected


def test_a_gpu_with_too_old_a_driver_is_refused_and_no_cpu_takes_its_place(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(UsageError, match="a driver new enough"):
        choose_hardware(VisionSettings(device="cuda"))


def test_a_missing_gpu_is_named():
    with pytest.raises(UsageError, match=r"vision\.device is 'cuda:99'"):
        choose_hardware(VisionSettings(device="cuda:99"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", json.dumps({"model_type": "clip"}), "holds a 'clip'"),
        ("config.json", "{", "cannot read config.json"),
        ("config.json", json.dumps({"model_type": "siglip"}), "it lacks"),
        ("model.safetensors", "cut short", "are damaged"),
        ("tokenizer.json", "", "cannot read the tokenizer"),
    ],
)
def test_a_wrong_model_folder_gets_one_line(tiny_siglip, tmp_path, name, content, message):
    folder = shutil.copytree(tiny_siglip[1], tmp_path / "model")
    (folder / name).write_text(content)
    with pytest.raises(UsageError, match=message):
        load(folder).embed_sentences(["hats"])
