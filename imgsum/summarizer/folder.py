"""A MODEL folder: its card, weights and training record and, while it trains, a checkpoint."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Literal, NamedTuple

import safetensors.torch
from pydantic import BaseModel
from safetensors import SafetensorError
from torch import Tensor

from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.vision import EmbeddingModel
from imgsum.storage import files
from imgsum.storage.lock import locked
from imgsum.summarizer.settings import ModelSettings

FORMAT_VERSION = 1
CARD = "model.json"
WEIGHTS = "model.safetensors"
RECORD = "training.safetensors"
CHECKPOINT = "checkpoint.safetensors"
_LOCK_FOLDER = ".lock"


class Card(BaseModel):
    """What a model is. Written first; its format version stands for the whole folder."""

    tool: Literal["imgsum"] = "imgsum"
    format_version: int = FORMAT_VERSION
    embedding: EmbeddingModel
    embedding_size: int
    data: str
    """A fingerprint of the training and validation shards."""
    settings: ModelSettings


class Saved(NamedTuple):
    tensors: dict[str, Tensor]
    notes: dict[str, str]


class ModelFolder:
    def __init__(self, path: str) -> None:
        if not path or os.path.isfile(path):
            raise UsageError(f"a model is a folder, and {path!r} is not one")
        self.path = path
        self._check_lock: Callable[[], None] = lambda: None

    def has(self, name: str) -> bool:
        return files.exists(files.join(self.path, name))

    def check(self, card: Card) -> None:
        """Refuse a folder that holds anything but this card's model."""
        if self.has(CARD):
            if difference := _difference(self.card(), card):
                raise UsageError(
                    f"{self.path} holds a model {difference}: choose another --out, or delete it"
                )
        elif any(
            files.name_of(os.path.dirname(p)) != _LOCK_FOLDER for p, _ in files.walk(self.path)
        ):
            raise UsageError(f"{self.path} holds other files and no model: choose another --out")

    @contextmanager
    def claimed(self, card: Card) -> Iterator[None]:
        """Make this the card's folder, and keep a second training out of it meanwhile."""
        lock_folder = files.join(self.path, _LOCK_FOLDER)
        with ExitStack() as stack:
            with self._writing():
                self._check_lock = stack.enter_context(locked(lock_folder))
            self.check(card)
            if not self.has(CARD):
                self._write(CARD, card.model_dump_json(indent=1).encode())
            files.remove_partial(self.path)
            yield
        # Only now: with the model finished, a latecomer has nothing left to write.
        with suppress(OSError):
            files.remove_folder(lock_folder)

    def card(self) -> Card:
        if not self.has(CARD):
            raise UsageError(f"{self.path} is no model from `imgsum train`: it has no {CARD}")
        with self.reading(CARD):
            stored = files.read(files.join(self.path, CARD))
            newer = json.loads(stored)["format_version"] > FORMAT_VERSION
            card = None if newer else Card.model_validate_json(stored)
        if card is None:
            raise UsageError(f"{self.path} was written by a newer imgsum: upgrade to read it")
        return card

    def save(self, name: str, tensors: Mapping[str, Tensor], notes: Mapping[str, str]) -> None:
        # The card goes along, so a file that is copied alone still says what it is.
        header = {"card": self.card().model_dump_json(), **notes}
        on_cpu = {key: tensor.cpu().contiguous() for key, tensor in tensors.items()}
        if not _all_finite(on_cpu):
            raise ImgsumError("the weights have become NaN: lower training.learning_rate")
        self._write(name, safetensors.torch.save(on_cpu, header))

    def load(self, name: str) -> Saved:
        with self.reading(name):
            stored = files.read(files.join(self.path, name))
            tensors = safetensors.torch.load(stored)
            # The library gives the header only of a local file.
            header_end = 8 + int.from_bytes(stored[:8], "little")
            notes = json.loads(stored[8:header_end])["__metadata__"]
            own_card = Card.model_validate_json(notes["card"])
        if own_card != self.card():
            raise UsageError(f"{CARD} and {name} in {self.path} are of different models")
        if not _all_finite(tensors):
            raise UsageError(
                f"{files.join(self.path, name)} holds NaN or infinite weights: "
                "delete the folder, and train the model anew"
            )
        return Saved(tensors, notes)

    def remove(self, name: str) -> None:
        files.remove(files.join(self.path, name))

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        path = files.join(self.path, name)
        try:
            yield
        except OSError as error:
            raise ImgsumError(f"cannot read {path}: {error.strerror or error}") from error
        except (SafetensorError, ValueError, LookupError, TypeError, RuntimeError):
            raise UsageError(f"{path} is damaged, or was not written by imgsum") from None

    def _write(self, name: str, data: bytes) -> None:
        with self._writing():
            self._check_lock()
            files.write(files.join(self.path, name), data)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ImgsumError(f"cannot write to {self.path}: {error.strerror or error}") from error


def _all_finite(tensors: Mapping[str, Tensor]) -> bool:
    return all(tensor.isfinite().all() for tensor in tensors.values())


def describe(model: EmbeddingModel) -> str:
    return f"{model.name} (revision {model.revision[:12]}, {model.input_size} px)"


def _difference(held: Card, wanted: Card) -> str | None:
    if held.embedding != wanted.embedding:
        return f"of embeddings by {describe(held.embedding)}, not {describe(wanted.embedding)}"
    if held.data != wanted.data:
        return "of other data"
    before = held.settings.model_dump()
    changes = [
        f"{section}.{key} is {before[section][key]!r}, not {value!r}"
        for section, values in wanted.settings.model_dump().items()
        for key, value in values.items()
        if value != before[section][key]
    ]
    more = f", and {len(changes) - 1} more" if len(changes) > 1 else ""
    return f"with other settings ({changes[0]}{more})" if changes else None
