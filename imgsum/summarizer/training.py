"""Trains a summarizer on a build."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import torch

from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.storage.settings_file import checked
from imgsum.summarizer.dataset import Dataset
from imgsum.summarizer.folder import CARD, CHECKPOINT, RECORD, WEIGHTS, Card, ModelFolder
from imgsum.summarizer.network import Network, best_device
from imgsum.summarizer.settings import ModelSettings, TrainingSettings, preset_settings
from imgsum.summarizer.summarizer import Summarizer
from imgsum.summarizer.trained import TrainedModel
from imgsum.summarizer.trainer import Phase, Trainer
from imgsum.summarizer.training_record import make_record, save_record
from imgsum.summarizer.vocabulary import UNKNOWN, Vocabulary, learn_vocabulary

Say = Callable[[str], None]


def train(
    data: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    preset: str = "small",
    settings: Mapping[str, Any] | None = None,
    progress: bool = True,
) -> Summarizer:
    """Train on the build in `data`, and save the model in the folder `out`.

    `settings` changes the preset, as in `{"features": {"averaging": "dense"}}`. The same call again
    resumes an interrupted run, or loads the finished model and adds any missing training record.
    """

    def say(line: str) -> None:
        if progress:
            print(line, file=sys.stderr)

    chosen = changed_preset(preset, settings or {}, source="settings")
    dataset, folder = Dataset(os.fspath(data)), ModelFolder(os.fspath(out))
    phases = _phases(dataset, chosen.training, say)
    card = Card(
        embedding=dataset.embedding,
        embedding_size=next(iter(dataset.groups("train"))).photos.shape[1],
        data=dataset.training_fingerprint(),
        settings=chosen,
    )
    started = folder.has(CARD)
    vocabulary = None if started else _vocabulary(phases, chosen)
    folder.check(card)
    if was_trained := folder.has(WEIGHTS):
        say(f"{folder.path} is already trained")
    if was_trained and folder.has(RECORD):
        return Summarizer(folder.path)
    try:
        with folder.claimed(card), _own_torch_state(chosen.training):
            if not folder.has(WEIGHTS):
                _fit(card, phases, vocabulary, folder, say, progress)
            folder.remove(CHECKPOINT)
            model = TrainedModel(folder)
            say("calibrating its confidence")
            save_record(folder, make_record(dataset, model.network, model.vocabulary))
    except ImgsumError as error:
        if not was_trained:
            raise
        say(f"it stays without confidences: {error}")  # such as in a read-only folder
    return Summarizer(folder.path)


def changed_preset(preset: str, changes: Mapping[str, Any], source: str) -> ModelSettings:
    values = preset_settings(preset).model_dump()
    for section, keys in changes.items():
        values[section] = {**values.get(section, {}), **keys} if isinstance(keys, Mapping) else keys
    return checked(values, ModelSettings, source)


def _phases(dataset: Dataset, settings: TrainingSettings, say: Say) -> list[Phase]:
    groups, pairs = dataset.groups("train"), dataset.pairs("train")
    if not groups:
        raise UsageError(f"the train split of {dataset.folder} has no groups")
    held_out = dataset.groups("validation")
    validates = len(held_out) >= settings.min_validation
    validation = list(islice(held_out, settings.max_validation)) if validates else []

    phases = [Phase("training", groups, validation, settings.steps)]
    if settings.pretrain and pairs:
        # As in the paper, the validation groups, cut to one photo, choose the pretrained model.
        singles = [group._replace(photos=group.photos[:1]) for group in validation]
        phases.insert(0, Phase("pretraining", pairs, singles, settings.pretrain_steps))
    if not validates and not all(phase.max_steps for phase in phases):
        raise UsageError(
            f"early stopping needs {settings.min_validation} validation groups, and "
            f"{dataset.folder} has {len(held_out)}: set --steps, or use --preset small"
        )
    say(f"{len(groups):,} groups and {len(pairs):,} alt-text pairs to train on")
    if not validates:
        say(f"{len(held_out)} validation groups are too few to stop early: the last step is kept")
    return phases


def _vocabulary(phases: list[Phase], settings: ModelSettings) -> Vocabulary:
    rows = settings.training.fit_rows
    texts = chain.from_iterable(islice(phase.examples.texts(), rows) for phase in phases)
    vocabulary = learn_vocabulary(texts, settings.text)
    if len(vocabulary) - len(vocabulary.inside_word()) <= UNKNOWN + 1:
        raise UsageError(
            f"no word occurs {settings.text.min_count} times in the training text: "
            "lower text.min_count, or use --preset small"
        )
    return vocabulary


@contextmanager
def _own_torch_state(settings: TrainingSettings) -> Iterator[None]:
    """The caller's random numbers and thread count are as they were afterwards."""
    threads = torch.get_num_threads()
    with torch.random.fork_rng():
        torch.manual_seed(settings.seed)
        torch.set_num_threads(settings.threads or threads)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


def _fit(
    card: Card,
    phases: list[Phase],
    vocabulary: Vocabulary | None,
    folder: ModelFolder,
    say: Say,
    progress: bool,
) -> None:
    settings = card.settings
    checkpoint = folder.load(CHECKPOINT) if folder.has(CHECKPOINT) else None
    if checkpoint:
        vocabulary = Vocabulary(json.loads(checkpoint.notes["tokens"]))
    vocabulary = vocabulary or _vocabulary(phases, settings)
    network = Network(settings, card.embedding_size, len(vocabulary)).to(best_device())
    weights = sum(weight.numel() for weight in network.parameters())
    say(f"{weights:,} weights and {len(vocabulary):,} tokens, on {network.device}")

    trainer = Trainer(network, vocabulary, folder, progress)
    if checkpoint:
        trainer.restore(checkpoint)
        say(f"resuming {phases[trainer.at.phase].name} at step {trainer.at.step:,}")
    else:
        groups = islice(phases[-1].examples, settings.training.fit_rows)
        network.projection.fit(group.photos for group in groups)
    del checkpoint
    trainer.run(phases)

    at = trainer.at
    outcome = {"steps": at.step, "kept_step": at.best_step, "validation_cider": at.best_cider}
    notes = {"tokens": json.dumps(vocabulary.tokens), "outcome": json.dumps(outcome)}
    folder.save(WEIGHTS, network.state_dict(), notes)
    say(f"kept step {at.best_step:,} of {at.step:,}")
