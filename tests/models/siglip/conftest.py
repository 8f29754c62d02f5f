import shutil
from functools import partial

import pytest
import torch
from transformers import SiglipConfig, SiglipModel

from imgsum.models.hub import model_files
from imgsum.models.siglip import stored
from imgsum.schemas.settings.vision import VisionSettings


@pytest.fixture(autouse=True)
def label_cache(tmp_path, monkeypatch):
    folder = tmp_path / "assets"
    elsewhere = partial(stored.cached_assets_path, assets_dir=folder)
    monkeypatch.setattr(stored, "cached_assets_path", elsewhere)
    return folder


@pytest.fixture(scope="session")
def tiny_siglip(tmp_path_factory):
    """A random model of another shape than the default, and its folder."""
    torch.manual_seed(0)
    tower = {
        "hidden_size": 24,
        "intermediate_size": 40,
        "num_hidden_layers": 2,
        "num_attention_heads": 3,
    }
    config = SiglipConfig(
        text_config=tower | {"max_position_embeddings": 16, "bos_token_id": 1, "eos_token_id": 1},
        vision_config=tower | {"image_size": 42, "patch_size": 14},
    )
    model = SiglipModel(config).eval()
    with torch.no_grad():
        for parameter in model.parameters():  # biases start at zero, which would hide a fault
            parameter.add_(0.05 * torch.randn_like(parameter))
    folder = tmp_path_factory.mktemp("tiny-siglip")
    model.save_pretrained(folder)
    for name in ("tokenizer.json", "tokenizer_config.json", "spiece.model"):
        shutil.copy(model_files(VisionSettings().model).folder / name, folder)
    return model, folder
