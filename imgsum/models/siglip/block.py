"""One transformer layer, the same in both towers."""

import torch
from torch import Tensor
from torch.nn import functional

from imgsum.models.linear import Layer
from imgsum.models.siglip.config import TowerConfig
from imgsum.models.weights import Weights


class FeedForward:
    def __init__(self, weights: Weights, norm: Layer, precision: str) -> None:
        self._norm = norm
        self._widen = weights.linear(precision, "mlp.fc1")
        self._narrow = weights.linear(precision, "mlp.fc2")
        # SigLIP has the tanh form. The other is three times as fast, and differs by less than
        # int8 resolves.
        self._gelu_form = "none" if precision == "int8" else "tanh"

    def __call__(self, x: Tensor) -> Tensor:
        hidden = torch.ops.aten.gelu_(self._widen(self._norm(x)), approximate=self._gelu_form)
        return self._narrow(hidden).add_(x)


class SelfAttention:
    def __init__(self, weights: Weights, config: TowerConfig, precision: str) -> None:
        self._norm = weights.norm("layer_norm1", config.layer_norm_eps)
        self._project = weights.linear(precision, *(f"self_attn.{n}_proj" for n in "qkv"))
        self._output = weights.linear(precision, "self_attn.out_proj")
        self._heads = config.num_attention_heads

    def __call__(self, x: Tensor) -> Tensor:
        queries, keys, values = self._project(self._norm(x)).chunk(3, dim=-1)
        return self._output(attend(queries, keys, values, self._heads)).add_(x)


class Block:
    def __init__(self, weights: Weights, config: TowerConfig) -> None:
        precision = weights.precision
        self.attention = SelfAttention(weights, config, precision)
        self.feed_forward = FeedForward(
            weights, weights.norm("layer_norm2", config.layer_norm_eps), precision
        )


def blocks(tower: Weights, config: TowerConfig) -> list[Block]:
    return [Block(tower / f"encoder.layers.{n}", config) for n in range(config.num_hidden_layers)]


def attend(queries: Tensor, keys: Tensor, values: Tensor, heads: int) -> Tensor:
    q, k, v = (torch.unflatten(t, -1, (heads, -1)).transpose(1, 2) for t in (queries, keys, values))
    return functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)
