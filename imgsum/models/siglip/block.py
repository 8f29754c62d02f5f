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
        is_coarse = precision == "int8" and torch.cpu.get_capabilities().get("avx512_bf16")
        self._attend = _attend_in_bf16 if is_coarse else _attend

    def __call__(self, x: Tensor, first: int = 0) -> Tensor:
        """Gives the tokens from `first` on, which read all tokens."""
        projected = self._project(self._norm(x))
        # Queries, keys and values, each by item, head, token and feature.
        parts = torch.unflatten(projected, -1, (3, self._heads, -1)).permute(2, 0, 3, 1, 4)
        return self._output(self._attend(parts, first).flatten(2)).add_(x[:, first:])


class Block:
    def __init__(self, weights: Weights, config: TowerConfig) -> None:
        precision = weights.precision
        self.attention = SelfAttention(weights, config, precision)
        self.feed_forward = FeedForward(
            weights, weights.norm("layer_norm2", config.layer_norm_eps), precision
        )


def blocks(tower: Weights, config: TowerConfig) -> list[Block]:
    return [Block(tower / f"encoder.layers.{n}", config) for n in range(config.num_hidden_layers)]


def _attend(parts: Tensor, first: int) -> Tensor:
    queries, keys, values = parts
    attended = functional.scaled_dot_product_attention(queries[:, :, first:], keys, values)
    return attended.transpose(1, 2)


def _attend_in_bf16(parts: Tensor, first: int) -> Tensor:
    """Faster on a CPU that has bf16, and it loses far less than int8 does."""
    queries, keys, values = parts.to(torch.bfloat16).contiguous()
    scores = queries[:, :, first:].mul_(parts.shape[-1] ** -0.5) @ keys.mT
    attended: Tensor = (scores.softmax(-1) @ values).transpose(1, 2)
    return attended.to(parts.dtype, memory_format=torch.contiguous_format)
