"""Trains a tagger: first on made-up shops, which are many, and then on real texts."""

import os
import random
from collections.abc import Sequence
from uuid import uuid4

import torch
from transformers.utils import logging

from imgsum.engine.progress import note
from imgsum.models.gpu import takes_gpu
from imgsum.models.tagger.stored import StoredTagger
from imgsum.schemas.errors import UsageError
from imgsum.storage import files
from imgsum.tagger_training.composing import Composer
from imgsum.tagger_training.crawled import shop_pages, texts_of
from imgsum.tagger_training.examples import Example
from imgsum.tagger_training.label_files import (
    crawled_examples,
    hard_examples,
    users_examples,
    written_examples,
)
from imgsum.tagger_training.network import Network
from imgsum.tagger_training.trainer import fit

_FIRST_RATE = 1e-3
_LATER_RATE = 6e-4
# Made-up texts are mixed into the real ones, so that the tagger does not forget their languages.
_WRITTEN_SHARE = 0.35
_FEWEST_WRITTEN = 200
_EPOCHS = 2
# A few labels are repeated until they are this many, since otherwise they would change little.
_FEWEST_REAL = 200


def train_tagger(
    out: str, inputs: Sequence[str], labels: Sequence[str], start: str | None, seed: int
) -> None:
    """`start` is "encoder", a tagger's file, or None for the built-in tagger."""
    _check_writable(out)
    stored = None if start == "encoder" else StoredTagger.read(start)
    crawled = texts_of(shop_pages(inputs))
    known = crawled_examples(crawled)
    own = [example for path in labels for example in users_examples(path, crawled)]
    if stored and not (known or own):
        raise UsageError("there is nothing new to learn: give --labels FILE, or --start encoder")
    written = written_examples()
    note(f"Labels: {len(own):,} of yours, {len(known):,} built in for texts of the crawl.")
    network = new_network(stored, seed)
    if stored is None:
        learn_written(network, written, seed)
    if known or own:
        learn_real(network, [*known, *own], written, seed)
    network.stored().write(out)


def _check_writable(out: str) -> None:
    """Tries now what would otherwise fail only after the training."""
    if files.is_local(out) and os.path.isdir(out):
        raise UsageError(f"{out} is a folder: --out names the tagger's file")
    try:
        files.write(trial := f"{out}.{uuid4().hex}", b"")
        files.remove(trial)
    except OSError as error:
        raise UsageError(f"cannot write {out}: {error.strerror or error}") from None


def new_network(stored: StoredTagger | None, seed: int) -> Network:
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    torch.manual_seed(seed)
    return (Network.of(stored) if stored else Network()).to("cuda" if takes_gpu() else "cpu")


def learn_written(network: Network, written: Sequence[Example], seed: int) -> None:
    compose = Composer(written, random.Random(seed))
    fit(network, [list(map(compose, written))], _FIRST_RATE, seed)


def learn_real(
    network: Network, real: Sequence[Example], written: Sequence[Example], seed: int
) -> None:
    chance, hard = random.Random(seed), hard_examples()
    compose = Composer([*written, *hard, *real], chance)
    real = list(real) * max(1, _FEWEST_REAL // len(real))
    count = min(len(written), max(_FEWEST_WRITTEN, round(_WRITTEN_SHARE * len(real))))
    epochs = [
        [*real, *chance.sample(written, count), *chance.sample(hard, min(len(hard), count // 2))]
        for _ in range(_EPOCHS)
    ]
    fit(network, [list(map(compose, epoch)) for epoch in epochs], _LATER_RATE, seed)
