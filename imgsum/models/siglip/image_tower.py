"""Pixels to embeddings.

The speed comes from int8 and from a small input: 68 tokens at 128 px, in place of 196 at 224 px.
At 112 px, accuracy falls by about 4 points. Merging or pruning tokens costs more accuracy than a
smaller input that saves as much time. On the int8 products with AVX2, ONNX Runtime only matches
torch and OpenVINO is slower, so neither is used.
"""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from imgsum.models.siglip.block import FeedForward, blocks
from imgsum.models.siglip.config import TowerConfig
from imgsum.models.siglip.positions import positions
from imgsum.models.weights import Weights
from imgsum.schemas.vision import Vector


class ImageTower:
    def __init__(self, model: Weights, config: TowerConfig, input_size: int) -> None:
        weights = model / "vision_model"
        self._patch = config.patch_size
        self._side = input_size // config.patch_size
        kernel, self._patch_bias = weights.pair("embeddings.patch_embedding")
        self._patch_weight = kernel.permute(0, 2, 3, 1).flatten(1)
        self._positions = positions(weights["embeddings.position_embedding.weight"], self._side)
        self._blocks = blocks(weights, config)
        self._pool = _Pool(weights, config)

    @torch.inference_mode()
    def __call__(self, pixels: NDArray[np.uint8]) -> Vector:
        """`pixels` is photos by rows by columns by RGB."""
        x = self._tokens(torch.from_numpy(pixels).to(self._patch_weight.device))
        for block in self._blocks:
            x = block.feed_forward(block.attention(x))
        return functional.normalize(self._pool(x).float()).cpu().numpy()

    def _tokens(self, pixels: Tensor) -> Tensor:
        side, patch = self._side, self._patch
        cells = pixels.reshape(-1, side, patch, side, patch * 3)
        patches = cells.transpose(2, 3).reshape(len(pixels), side * side, -1)
        scaled = (patches[:, self._positions.patches] / 127.5 - 1).to(self._patch_weight.dtype)
        # Photo by photo: a float product's last bit depends on its shape, and int8 magnifies that.
        tokens = [functional.linear(one, self._patch_weight, self._patch_bias) for one in scaled]
        return torch.stack(tokens).add_(self._positions.embeddings)


class _Pool:
    """One learned query reads all the tokens.

    The query is fixed, so the keys' matrix folds into it, and the values' matrix is applied after
    the tokens are mixed. Neither then runs on every token.
    """

    def __init__(self, tower: Weights, config: TowerConfig) -> None:
        head, heads = tower / "head", config.num_attention_heads
        queries, keys, values = head["attention.in_proj_weight"].chunk(3)
        query_bias, _, self._value_bias = head["attention.in_proj_bias"].chunk(3)
        width = values.shape[1]
        query = functional.linear(head["probe"], queries, query_bias).view(heads, 1, -1)
        self._reader = (query @ keys.view(heads, -1, width))[:, 0] / math.sqrt(width / heads)
        self._values = values.view(heads, -1, width)
        self._norm = tower.norm("post_layernorm", config.layer_norm_eps)
        self._output = head.pair("attention.out_proj")
        self._feed_forward = FeedForward(
            head, head.norm("layernorm", config.layer_norm_eps), "float"
        )

    def __call__(self, x: Tensor) -> Tensor:
        tokens = self._norm(x)
        mixed = functional.linear(tokens, self._reader).softmax(1).transpose(1, 2) @ tokens
        read = torch.einsum("phw,hvw->phv", mixed, self._values).flatten(1) + self._value_bias
        return self._feed_forward(functional.linear(read, *self._output))
