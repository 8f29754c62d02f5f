"""BERT for token classification, without Transformers, which takes seconds to import."""

from itertools import chain, groupby
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from imgsum.models.linear import Layer, linear
from imgsum.schemas.errors import UsageError


class Bert:
    """The tokens of a batch go through each layer as one matrix, with no padding."""

    def __init__(
        self, folder: Path, config: dict[str, Any], device: torch.device, precision: str
    ) -> None:
        weights = _Weights(folder, device, precision, config["layer_norm_eps"])
        self._classify = linear(weights.mapped, ["classifier"], "fp32")
        self._words = weights["bert.embeddings.word_embeddings.weight"]
        self._positions = weights["bert.embeddings.position_embeddings.weight"]
        self._segment = weights["bert.embeddings.token_type_embeddings.weight"][0]
        self._norm = weights.norm("bert.embeddings.LayerNorm")
        self._blocks = [
            _Block(weights, f"bert.encoder.layer.{number}", config["num_attention_heads"])
            for number in range(config["num_hidden_layers"])
        ]

    def __call__(self, rows: list[list[int]]) -> Tensor:
        """The logits of every token. Rows of one length should be next to each other."""
        ids = torch.tensor(list(chain(*rows)), device=self._words.device)
        places = torch.tensor([place for row in rows for place in range(len(row))]).to(ids)
        shapes = [(len(list(same)), length) for length, same in groupby(map(len, rows))]
        x = self._norm(self._words[ids] + self._segment + self._positions[places])
        for block in self._blocks:
            x = block(x, shapes)
        return self._classify(x)


class _Weights:
    def __init__(self, folder: Path, device: torch.device, precision: str, eps: float) -> None:
        try:
            files = [load_file(path) for path in sorted(folder.glob("*.safetensors"))]
        except SafetensorError as error:
            raise UsageError(f"the weights in {folder} are damaged: {error}") from None
        self._tensors = {
            name.replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
            for file in files
            for name, tensor in file.items()
        }
        self._folder, self._device, self._precision, self._eps = folder, device, precision, eps

    def __getitem__(self, name: str) -> Tensor:
        """A copy, so that the file is unmapped once the model is built."""
        return self.mapped(name).clone()

    def mapped(self, name: str) -> Tensor:
        if name not in self._tensors:
            raise UsageError(
                f"the model in {self._folder} was not trained to classify tokens: it lacks {name}"
            )
        return self._tensors[name].to(self._device, torch.float32)

    def pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self[f"{name}.weight"], self[f"{name}.bias"]

    def linear(self, *names: str) -> Layer:
        return linear(self.mapped, names, self._precision)

    def norm(self, name: str) -> Layer:
        (gain, bias), eps = self.pair(name), self._eps
        return lambda x: functional.layer_norm(x, gain.shape, gain, bias, eps)


class _Block:
    def __init__(self, weights: _Weights, name: str, heads: int) -> None:
        parts = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        self._project = weights.linear(*parts)
        self._mix = weights.linear(f"{name}.attention.output.dense")
        self._mixed_norm = weights.norm(f"{name}.attention.output.LayerNorm")
        self._widen = weights.linear(f"{name}.intermediate.dense")
        self._narrow = weights.linear(f"{name}.output.dense")
        self._norm = weights.norm(f"{name}.output.LayerNorm")
        self._heads = heads

    def __call__(self, x: Tensor, shapes: list[tuple[int, int]]) -> Tensor:
        # An int8 layer overwrites its input, hence the clones.
        runs = torch.split(self._project(x.clone()), [count * length for count, length in shapes])
        attended = [self._attend(run, shape) for run, shape in zip(runs, shapes, strict=True)]
        x = self._mixed_norm(self._mix(torch.cat(attended)).add_(x))
        return self._norm(self._narrow(torch.ops.aten.gelu_(self._widen(x.clone()))).add_(x))

    def _attend(self, run: Tensor, shape: tuple[int, int]) -> Tensor:
        queries, keys, values = run.view(*shape, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(queries, keys, values)
        return attended.transpose(1, 2).reshape(len(run), -1)
