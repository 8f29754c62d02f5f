"""A RoBERTa encoder without Transformers, which takes seconds to import."""

from collections.abc import Callable
from itertools import chain, groupby
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from imgsum.models.linear import Layer, linear
from imgsum.models.weights import Weights

Inputs = Callable[[str], tuple[Tensor, Tensor]]
"""The mean and the standard deviation of each input of the linear layer that has this name."""


class Roberta:
    """The tokens of a batch go through each layer as one matrix, with no padding."""

    def __init__(
        self, weights: Weights, config: dict[str, Any], layers: int, inputs: Inputs
    ) -> None:
        eps = config["layer_norm_eps"]
        # Most of the model is this table, and a crawl reads few of its rows.
        self._words = weights.mapped(f"{weights.prefix}embeddings.word_embeddings.weight")
        first = config["pad_token_id"] + 1
        self._positions = weights["embeddings.position_embeddings.weight"][first:]
        self._segment = weights["embeddings.token_type_embeddings.weight"][0]
        self._norm = weights.norm("embeddings.LayerNorm", eps)
        self._blocks = [
            _Block(weights / f"encoder.layer.{number}", config["num_attention_heads"], eps, inputs)
            for number in range(layers)
        ]

    def __call__(self, rows: list[list[int]], added: Tensor) -> Tensor:
        """The output for every token, after `added` is added to their embeddings. Rows of one
        length should be next to each other."""
        ids = torch.tensor(list(chain(*rows)))
        places = torch.tensor([place for row in rows for place in range(len(row))])
        shapes = [(len(list(same)), length) for length, same in groupby(map(len, rows))]
        x = self._norm(self._words[ids] + added + self._segment + self._positions[places])
        for block in self._blocks:
            x = block(x, shapes)
        return x


class _Block:
    def __init__(self, weights: Weights, heads: int, eps: float, inputs: Inputs) -> None:
        parts = (f"attention.self.{part}" for part in ("query", "key", "value"))
        self._project = _levelled(weights, inputs, *parts)
        self._mix = _levelled(weights, inputs, "attention.output.dense")
        self._mixed_norm = weights.norm("attention.output.LayerNorm", eps)
        self._widen = _levelled(weights, inputs, "intermediate.dense")
        self._narrow = _levelled(weights, inputs, "output.dense")
        self._norm = weights.norm("output.LayerNorm", eps)
        self._heads = heads

    def __call__(self, x: Tensor, shapes: list[tuple[int, int]]) -> Tensor:
        runs = torch.split(self._project(x), [count * length for count, length in shapes])
        attended = [self._attend(run, shape) for run, shape in zip(runs, shapes, strict=True)]
        x = self._mixed_norm(self._mix(torch.cat(attended)).add_(x))
        return self._norm(self._narrow(torch.ops.aten.gelu_(self._widen(x))).add_(x))

    def _attend(self, run: Tensor, shape: tuple[int, int]) -> Tensor:
        queries, keys, values = run.view(*shape, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(queries, keys, values)
        return attended.transpose(1, 2).reshape(len(run), -1)


def _levelled(weights: Weights, inputs: Inputs, *names: str) -> Layer:
    """A few inputs of each layer are fifty times the others, which int8 would then round away. So
    the inputs are centred and shrunk, and the weights make up for it (as in SmoothQuant)."""
    mean, spread = inputs(weights.prefix + names[0])
    scale = (spread / spread.median()).clamp_min(1).sqrt()
    pairs = list(map(weights.pair, names))
    biases = [bias + matrix @ mean for matrix, bias in pairs]
    layer = linear([matrix.mul_(scale) for matrix, _ in pairs], biases, weights.precision)
    shrink, shift = 1 / scale, -mean / scale
    return lambda x: layer(torch.addcmul(shift, x, shrink))
