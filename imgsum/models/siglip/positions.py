"""Position embeddings for a grid of patches other than the one the model was trained on.

SigLIP sets a few positions aside as attention sinks: their embeddings are up to ten times the
usual length. Plain interpolation smears them over their neighbours and costs accuracy. So they
are taken out of the grid before it is resized, and come back as tokens of their own.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

_SINK_LENGTH = 3.0  # times the median


@dataclass(frozen=True, slots=True)
class Positions:
    embeddings: Tensor
    """A row for each token."""
    patches: Tensor
    """For each token, the patch that it shows."""


def positions(trained: Tensor, side: int) -> Positions:
    grid = torch.arange(side * side, device=trained.device)
    trained_side = math.isqrt(len(trained))
    if side == trained_side:
        return Positions(trained, grid)
    lengths = trained.float().norm(dim=1)
    is_sink = lengths > _SINK_LENGTH * lengths.median()
    smooth = _fill(trained.float(), is_sink).T.reshape(1, -1, trained_side, trained_side)
    resized = functional.interpolate(smooth, (side, side), mode="bicubic").flatten(2)[0].T
    sinks = is_sink.nonzero()[:, 0]
    rows, columns = (
        ((at + 0.5) * side / trained_side).long()
        for at in (sinks // trained_side, sinks % trained_side)
    )
    return Positions(
        torch.cat([resized.to(trained.dtype), trained[sinks]]),
        torch.cat([grid, rows * side + columns]),
    )


def _fill(embeddings: Tensor, is_sink: Tensor) -> Tensor:
    """Replaces each sink with an ordinary embedding: a fitted part for its row plus one for its
    column."""
    side = math.isqrt(len(embeddings))
    eye = torch.eye(side, device=embeddings.device)
    row_and_column = torch.cat([eye.repeat_interleave(side, 0), eye.repeat(side, 1)], dim=1)
    parts = torch.linalg.pinv(row_and_column[~is_sink]) @ embeddings[~is_sink]
    return torch.where(is_sink[:, None], row_and_column @ parts, embeddings)
