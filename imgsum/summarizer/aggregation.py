"""The paper's ways to make one vector of a group's embeddings (its section 4.2).

Each takes `photos` (group, photo, dimension), zero where `present` (group, photo) is false.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from imgsum.summarizer.settings import FeatureSettings


def mean(photos: Tensor, present: Tensor) -> Tensor:
    return (photos * present[..., None]).sum(dim=1) / present.sum(dim=1, keepdim=True)


class Deviation(nn.Module):
    def forward(self, photos: Tensor, present: Tensor) -> Tensor:
        return mean((photos - mean(photos, present)[:, None]).square(), present).sqrt()


class FixedAverage(nn.Module):
    def forward(self, photos: Tensor, present: Tensor) -> Tensor:
        return mean(photos, present)


class DenseAverage(nn.Module):
    """One layer reads the first photos side by side, and gives each a weight."""

    def __init__(self, dimensions: int, places: int) -> None:
        super().__init__()
        self.places = places
        self.weigh = nn.Linear(places * dimensions, places, bias=False)

    def forward(self, photos: Tensor, present: Tensor) -> Tensor:
        photos, present = photos[:, : self.places], present[:, : self.places]
        count = photos.shape[1]
        side_by_side = pad(photos, (0, 0, 0, self.places - count)).flatten(1)
        scores = self.weigh(side_by_side)[:, :count].masked_fill(~present, -math.inf)
        return torch.einsum("gp,gpd->gd", scores.softmax(dim=1), photos)


class SelfAttentionAverage(nn.Module):
    """Each photo attends to all, and the results are averaged.

    The paper's formula also multiplies each result by its photo. On centred embeddings that is
    close to squaring them, which loses their signs and a quarter of the CIDEr.
    """

    def __init__(self, dimensions: int, size: int) -> None:
        super().__init__()
        self.query = nn.Linear(dimensions, size, bias=False)
        self.key = nn.Linear(dimensions, size, bias=False)

    def forward(self, photos: Tensor, present: Tensor) -> Tensor:
        attended = nn.functional.scaled_dot_product_attention(
            self.query(photos), self.key(photos), photos, attn_mask=present[:, None]
        )
        return mean(attended, present)


def aggregations(settings: FeatureSettings, dimensions: int) -> list[nn.Module]:
    chosen: list[nn.Module] = []
    match settings.averaging:
        case "fixed":
            chosen.append(FixedAverage())
        case "dense":
            chosen.append(DenseAverage(dimensions, settings.dense_photos))
        case "self-attention":
            chosen.append(SelfAttentionAverage(dimensions, settings.attention_size))
    if settings.deviation:
        chosen.append(Deviation())
    return chosen
