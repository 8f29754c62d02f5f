"""Fine-tunes the encoder and the head on labelled texts."""

import random
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from imgsum.models.tagger.pieces import Pieces, Splitter
from imgsum.schemas.text import Mark
from imgsum.tagger_training.examples import Example
from imgsum.tagger_training.network import Network

_PIECES_A_BATCH = 512
_WARM_UP = 0.06
_TEXTS_TO_MEASURE = 128
_MARKS = list(Mark)
_UNSAID = [mark not in (Mark.GOODS, Mark.NAME) for mark in Mark]


def fit(network: Network, epochs: Sequence[list[Example]], rate: float, seed: int) -> None:
    """Trains on each list of examples in turn, at a learning rate that falls to zero."""
    chance = random.Random(seed)
    batches = [batch for epoch in epochs for batch in _batches(epoch, network.split, chance)]
    trained = [weight for weight in network.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(trained, rate, betas=(0.9, 0.99), weight_decay=0, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda n: min((n + 1) / (_WARM_UP * len(batches)), 1 - n / len(batches))
    )
    network.train()
    for batch in tqdm(batches, "Training", unit="batch", disable=None):
        pieces, examples = zip(*batch, strict=True)
        marks, has_goods = network(pieces)
        torch.autograd.backward(_loss(marks, has_goods, examples))
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    network.eval()
    network.measure_inputs(_typical([pieces for batch in batches for pieces, _ in batch]))


def _typical(texts: list[Pieces]) -> list[Pieces]:
    """Texts of about the median length, so that a batch of them is hardly padded."""
    texts.sort(key=lambda text: len(text.ids))
    return texts[len(texts) // 2 :][:_TEXTS_TO_MEASURE]


def _batches(
    examples: Sequence[Example], split: Splitter, chance: random.Random
) -> Iterator[list[tuple[Pieces, Example]]]:
    """Texts of about one length share a batch, so that little of it is padding."""
    pairs = [(split(example.text), example) for example in examples]
    pairs.sort(key=lambda pair: len(pair[0].ids) * chance.uniform(1, 1.15))
    batches: list[list[tuple[Pieces, Example]]] = [[]]
    for pair in pairs:
        if len(batches[-1]) * len(pair[0].ids) > _PIECES_A_BATCH:
            batches.append([])
        batches[-1].append(pair)
    chance.shuffle(batches)
    yield from batches


def _loss(marks: Tensor, has_goods: Tensor, examples: Sequence[Example]) -> Tensor:
    """Each text counts about the same, however long it is."""
    allowed = torch.ones(marks.shape, dtype=torch.bool)
    for row, example in zip(allowed, examples, strict=True):
        row[: len(example.marks)] = torch.tensor(_allowed(example))
    chances = marks.log_softmax(2).masked_fill(~allowed.to(marks.device), -torch.inf).logsumexp(2)
    weights = marks.new_tensor([len(example.marks) ** -0.5 for example in examples])
    wanted = marks.new_tensor([example.names_goods for example in examples])
    of_texts = functional.binary_cross_entropy_with_logits(has_goods, wanted, reduction="sum")
    return (0.5 * of_texts - chances.sum(1) @ weights) / _PIECES_A_BATCH


def _allowed(example: Example) -> list[list[bool]]:
    """The marks that are right for each word. Of a text with no goods, only the names are known."""
    return [
        [mark == other for other in _MARKS] if example.names_goods or mark == Mark.NAME else _UNSAID
        for mark in example.marks
    ]
