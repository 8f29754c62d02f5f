"""The PCA that reduces stored embeddings to the model's dimensions."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from imgsum.schemas.vision import Vector

_GROUPS_AT_ONCE = 256


class Projection(nn.Module):
    """Centres, rotates and scales embeddings to a mean variance of 1. Training leaves it be."""

    mean: Tensor
    axes: Tensor

    def __init__(self, embedding_size: int, dimensions: int) -> None:
        super().__init__()
        self.dimensions = min(dimensions or embedding_size, embedding_size)
        self.register_buffer("mean", torch.zeros(embedding_size))
        self.register_buffer("axes", torch.eye(embedding_size, self.dimensions))

    def forward(self, embeddings: Tensor) -> Tensor:
        return (embeddings - self.mean) @ self.axes

    def fit(self, groups: Iterable[Vector]) -> None:
        """One pass, in memory that does not grow with the data."""
        size = len(self.mean)
        count, total, products = 0, np.zeros(size), np.zeros((size, size))
        remaining = iter(groups)
        while some := list(islice(remaining, _GROUPS_AT_ONCE)):
            photos = np.concatenate(some, dtype=np.float64)
            count += len(photos)
            total += photos.sum(axis=0)
            products += photos.T @ photos
        mean = total / count
        variances, axes = np.linalg.eigh(products / count - np.outer(mean, mean))
        variances, axes = variances[::-1][: self.dimensions], axes[:, ::-1][:, : self.dimensions]
        # An axis's sign is arbitrary, and differs between linear algebra libraries.
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(self.dimensions)])
        # One scale for all axes keeps distances as they were. The floor is for identical photos.
        scale = np.sqrt(max(variances.mean(), 1e-8))
        self.mean.copy_(torch.from_numpy(mean))
        self.axes.copy_(torch.from_numpy(axes / scale))
