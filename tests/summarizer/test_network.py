import itertools

import numpy as np
import pytest
import torch

from imgsum.summarizer.aggregation import (
    DenseAverage,
    Deviation,
    FixedAverage,
    SelfAttentionAverage,
)
from imgsum.summarizer.decoding import beam_search
from imgsum.summarizer.network import Network
from imgsum.summarizer.projection import Projection
from imgsum.summarizer.training import changed_preset
from imgsum.summarizer.vocabulary import END, UNKNOWN
from tests.summarizer.builds import SIZE, tiny

AVERAGINGS = ["none", "fixed", "dense", "self-attention"]
COMBINATIONS = [
    {"individual": individual, "averaging": averaging, "deviation": deviation}
    for individual, averaging, deviation in itertools.product(
        [True, False], AVERAGINGS, [True, False]
    )
    if individual or averaging != "none"
]


def network_of(features, tokens=9, text=None, seed=0):
    changes = tiny() | {"features": {"dimensions": 8, **features}}
    changes["text"] |= text or {}
    torch.manual_seed(seed)
    network = Network(changed_preset("small", changes, "test"), SIZE, tokens)
    # Large weights, so that whatever leaks in shows.
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    network.projection.mean += 0.3
    return network.eval()


def groups_of(*sizes):
    chance = np.random.default_rng(1)
    return [chance.normal(size=(size, SIZE)).astype(np.float32) for size in sizes]


def loss(network, *groups):
    return network.loss(groups, [[4, 5]] * len(groups)).item()


@pytest.mark.parametrize("features", COMBINATIONS, ids=lambda f: "-".join(map(str, f.values())))
def test_padding_changes_no_result_and_every_weight_learns(features):
    network = network_of(features)
    groups, texts = groups_of(1, 5, 40), [[4, 5, 6, 7], [8], [5, 4]]
    together = network.loss(groups, texts)
    apart = sum(network.loss([group], [text]) for group, text in zip(groups, texts, strict=True))
    assert together.item() == pytest.approx(apart.item(), rel=1e-5)
    assert [tokens for tokens, _ in beam_search(network, groups, [END])] == [
        beam_search(network, [group], [END])[0][0] for group in groups
    ]
    together.backward()
    assert all(
        weight.grad.isfinite().all() and weight.grad.any() for weight in network.parameters()
    )


@pytest.mark.parametrize(
    ("features", "matters"),
    [
        ({"averaging": "fixed", "deviation": True}, False),
        ({"averaging": "self-attention"}, False),
        ({"averaging": "dense"}, True),
        ({"averaging": "none", "individual": True}, True),
    ],
)
def test_order_matters_only_to_dense_and_individual_inputs(features, matters):
    network, (group,) = network_of(features), groups_of(6)
    assert (loss(network, group) != pytest.approx(loss(network, group[::-1]), abs=1e-4)) == matters


@pytest.mark.parametrize(("averaging", "read"), [("dense", 32), ("fixed", 64)])
def test_photos_past_the_limit_are_not_read(averaging, read):
    network, (group,) = network_of({"averaging": averaging}), groups_of(70)
    assert loss(network, group) == pytest.approx(loss(network, group[:read]), abs=1e-5)
    assert loss(network, group) != pytest.approx(loss(network, group[: read - 1]), abs=1e-5)


def test_aggregates_follow_their_formulas():
    torch.manual_seed(0)
    photos = torch.randn(3, 4)
    dense, attention = DenseAverage(4, places=3), SelfAttentionAverage(4, size=9)
    queries, keys = attention.query(photos), attention.key(photos)
    formulas = {
        FixedAverage(): photos.mean(0),
        Deviation(): photos.std(0, correction=0),
        dense: (dense.weigh.weight @ photos.flatten()).softmax(0) @ photos,
        attention: ((queries @ keys.T / 3).softmax(1) @ photos).mean(0),
    }
    for aggregate, expected in formulas.items():
        torch.testing.assert_close(
            aggregate(photos[None], torch.ones(1, 3, dtype=bool))[0], expected
        )


def test_the_streamed_pca_equals_an_svd():
    photos = (np.concatenate(groups_of(900)) * np.linspace(0.1, 3, SIZE) + 5).astype(np.float32)
    projection = Projection(SIZE, 4)
    projection.fit(np.split(photos, 300))
    left, values, _ = np.linalg.svd(photos - photos.mean(0), full_matrices=False)
    expected = left[:, :4] * values[:4]
    reduced = projection(torch.from_numpy(photos)).numpy()
    np.testing.assert_allclose(abs(reduced), abs(expected) / expected.std(), atol=1e-3)


def test_a_pca_of_identical_photos_is_finite():
    projection = Projection(SIZE, 64)
    projection.fit([np.ones((5, SIZE), np.float32)])
    assert projection(torch.zeros(1, SIZE)).isfinite().all()


@pytest.mark.parametrize("seed", range(4))
def test_a_wide_beam_finds_the_likeliest_text(seed):
    network = network_of({}, tokens=7, text={"max_tokens": 3, "beam_size": 40}, seed=seed)
    network.output.bias.data[END] -= 1.5
    groups = groups_of(5, 6, 7)
    texts = [t for n in (1, 2, 3) for t in itertools.product(range(UNKNOWN + 1, 7), repeat=n)]

    @torch.no_grad()
    def likelihood(group, text):
        tokens = torch.tensor([1, *text, END])
        states = network.decode(network.encode([group]), tokens[None, :-1])[0]
        each = network.output(states).log_softmax(1)[range(len(text) + 1), tokens[1:]]
        return each[:3].sum()  # a text of the full length is cut, not ended

    best = [list(max(texts, key=lambda text: likelihood(group, text))) for group in groups]
    assert beam_search(network, groups, [END]) == [
        (text, pytest.approx(likelihood(group, text).item(), abs=1e-4))
        for group, text in zip(groups, best, strict=True)
    ]
