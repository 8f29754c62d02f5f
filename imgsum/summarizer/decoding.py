"""Beam search."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch

from imgsum.schemas.vision import Vector
from imgsum.summarizer.network import Encoded, Network
from imgsum.summarizer.vocabulary import END, PAD, START, UNKNOWN, Vocabulary

_GROUPS_AT_ONCE = 64


class Decoded(NamedTuple):
    text: str
    likelihood: float


def decode(network: Network, vocabulary: Vocabulary, groups: Sequence[Vector]) -> list[Decoded]:
    network.eval()
    not_first = [END, *vocabulary.inside_word()]
    return [
        Decoded(vocabulary.decode(tokens), math.exp(score))
        for start in range(0, len(groups), _GROUPS_AT_ONCE)
        for tokens, score in beam_search(
            network, groups[start : start + _GROUPS_AT_ONCE], not_first
        )
    ]


@torch.no_grad()
def beam_search(
    network: Network, groups: Sequence[Vector], not_first: Sequence[int]
) -> list[tuple[list[int], float]]:
    """For each group, the best tokens found (none of them unknown) and their log likelihood."""
    width, max_tokens = network.settings.text.beam_size, network.settings.text.max_tokens
    encoded = network.encode(groups)
    tokens = torch.full((len(groups), width, 1), START, device=network.device)
    scores = torch.full((len(groups), width), -math.inf, device=network.device)
    scores[:, 0] = 0.0
    rows = torch.arange(len(groups), device=network.device)[:, None]

    for length in range(max_tokens):
        ended = tokens[:, :, -1] == END
        # Scores only fall, so a group is settled once its best text has ended.
        growing = ~ended & ~ended[:, :1]
        if not growing.any():
            break
        owner = rows.expand_as(growing)[growing]
        states = network.decode(Encoded(*(part[owner] for part in encoded)), tokens[growing])
        likely = network.output(states[:, -1]).log_softmax(dim=-1)
        likely[:, [PAD, START, UNKNOWN, *(not_first if length == 0 else ())]] = -math.inf

        choices = likely.shape[1]
        gains = likely.new_full((len(groups), width, choices), -math.inf)
        gains[:, :, END] = 0.0  # what has ended stays as it is
        gains[growing] = likely
        scores, chosen = (scores[..., None] + gains).flatten(1).topk(width)
        tokens = torch.cat([tokens[rows, chosen // choices], chosen[..., None] % choices], dim=2)

    texts = [[token for token in best if token > UNKNOWN] for best in tokens[:, 0].tolist()]
    return list(zip(texts, scores[:, 0].tolist(), strict=True))
