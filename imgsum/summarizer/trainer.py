"""The training loop: steps, validation, early stopping and checkpoints."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.vision import Vector
from imgsum.summarizer.dataset import Example, Examples
from imgsum.summarizer.decoding import decode
from imgsum.summarizer.folder import CHECKPOINT, ModelFolder, Saved
from imgsum.summarizer.metrics import score
from imgsum.summarizer.network import Network
from imgsum.summarizer.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True)
class Phase:
    name: str
    examples: Examples
    validation: Sequence[Example]
    """Empty when the last step is to be kept."""
    max_steps: int
    """0 for no limit."""


@dataclass(slots=True)
class Position:
    phase: int = 0
    step: int = 0
    best_step: int = 0
    best_cider: float | None = None


class Trainer:
    """All chance comes from the seed and the position, so a resumed run equals an unbroken one."""

    def __init__(
        self, network: Network, vocabulary: Vocabulary, folder: ModelFolder, progress: bool
    ) -> None:
        self._network, self._vocabulary, self._folder = network, vocabulary, folder
        self._settings = network.settings.training
        self._progress = progress
        self._best: dict[str, Tensor]
        self._begin(phase=0)

    def restore(self, checkpoint: Saved) -> None:
        self.at = Position(**json.loads(checkpoint.notes["position"]))
        self._network.load_state_dict(_below("network", checkpoint.tensors))
        self._best = _below("best", checkpoint.tensors)
        adam = self._optimizer.state_dict()
        for key, tensor in _below("adam", checkpoint.tensors).items():
            parameter, _, name = key.partition("/")
            adam["state"].setdefault(int(parameter), {})[name] = tensor
        self._optimizer.load_state_dict(adam)

    def run(self, phases: Sequence[Phase]) -> None:
        """Leaves the network with the best weights of the last phase."""
        for number in range(self.at.phase, len(phases)):
            if number != self.at.phase:
                self._begin(number)
            self._run_phase(phases[number])
            if self._best:
                self._network.load_state_dict(self._best)

    def _begin(self, phase: int) -> None:
        self.at = Position(phase)
        self._best = {}
        self._optimizer = torch.optim.Adam(
            self._network.parameters(), self._settings.learning_rate, fused=True
        )

    def _run_phase(self, phase: Phase) -> None:
        settings, at = self._settings, self.at
        stream = phase.examples.shuffled(
            settings.seed, settings.shuffle_rows, start=at.step * settings.batch_size
        )
        with tqdm(
            desc=phase.name,
            total=phase.max_steps or None,
            initial=at.step,
            unit="step",
            mininterval=1,
            disable=not self._progress,
        ) as bar:
            while not self._finished(phase):
                if settings.decay and phase.max_steps:
                    left = 1 - at.step / phase.max_steps
                    self._optimizer.param_groups[0]["lr"] = settings.learning_rate * left
                loss = self._step(list(islice(stream, settings.batch_size)))
                at.step += 1
                if at.step % settings.validate_every == 0 or at.step == phase.max_steps:
                    self._check(loss)
                    self._validate(phase)
                    self._save()
                    best = f", best CIDEr {at.best_cider:.3f}" if phase.validation else ""
                    bar.set_postfix_str(f"loss {loss:.3f}{best}", refresh=False)
                bar.update()

    def _finished(self, phase: Phase) -> bool:
        at, settings = self.at, self._settings
        just_validated = at.step % settings.validate_every == 0
        stalled = just_validated and at.step - at.best_step >= settings.patience
        return stalled or 0 < phase.max_steps <= at.step

    def _step(self, batch: Sequence[Example]) -> float:
        """One update. Returns the loss a token."""
        chance = np.random.default_rng([self._settings.seed, self.at.phase, self.at.step, 1])
        torch.manual_seed(int(chance.integers(2**63)))
        max_tokens = self._network.settings.text.max_tokens
        texts = [self._vocabulary.encode(example.text)[:max_tokens] for example in batch]
        groups = [_thinned(e.photos, self._settings.photo_dropout, chance) for e in batch]
        tokens = sum(len(text) + 1 for text in texts)

        if not self._network.training:
            self._network.train()
        self._optimizer.zero_grad()
        total, size = 0.0, self._settings.micro_batch_size
        for i in range(0, len(batch), size):
            loss = self._network.loss(groups[i : i + size], texts[i : i + size]) / tokens
            torch.autograd.backward(loss)
            total += loss.item()
        self._optimizer.step()
        return total

    def _check(self, loss: float) -> None:
        if not np.isfinite(loss):
            raise ImgsumError(
                f"the loss is {loss} at step {self.at.step}: lower training.learning_rate"
            )

    def _validate(self, phase: Phase) -> None:
        at = self.at
        if not phase.validation:
            at.best_step = at.step
            return
        groups = [example.photos for example in phase.validation]
        summaries = [decoded.text for decoded in decode(self._network, self._vocabulary, groups)]
        cider = score(summaries, [example.text for example in phase.validation]).cider
        if at.best_cider is None or cider > at.best_cider:
            at.best_step, at.best_cider = at.step, cider
            weights = self._network.state_dict()
            self._best = {name: weight.to("cpu", copy=True) for name, weight in weights.items()}

    def _save(self) -> None:
        tensors = {f"network/{name}": w for name, w in self._network.state_dict().items()}
        tensors |= {f"best/{name}": weight for name, weight in self._best.items()}
        for parameter, state in self._optimizer.state_dict()["state"].items():
            tensors |= {f"adam/{parameter}/{name}": tensor for name, tensor in state.items()}
        notes = {
            "position": json.dumps(asdict(self.at)),
            "tokens": json.dumps(self._vocabulary.tokens),
        }
        self._folder.save(CHECKPOINT, tensors, notes)


def _thinned(photos: Vector, dropout: float, chance: np.random.Generator) -> Vector:
    """Some of the photos, at least one: a part of a group has the group's summary too."""
    if not dropout or len(photos) == 1:
        return photos
    draws = chance.random(len(photos))
    return photos[draws >= min(dropout, draws.max())]


def _below(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {key.partition("/")[2]: t for key, t in tensors.items() if key.startswith(f"{prefix}/")}
