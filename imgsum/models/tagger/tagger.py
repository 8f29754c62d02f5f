"""Runs the tagger on a CPU."""

import threading
from collections.abc import Sequence
from dataclasses import replace

import torch
from cachetools import LRUCache

from imgsum.models.hub import model_files, read_json
from imgsum.models.linear import has_int8
from imgsum.models.tagger.decoding import decoded
from imgsum.models.tagger.head import Batch, Head
from imgsum.models.tagger.pieces import Pieces, Splitter
from imgsum.models.tagger.roberta import Roberta
from imgsum.models.tagger.stored import StoredTagger
from imgsum.models.weights import Weights
from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings.text import LanguageSettings
from imgsum.schemas.text import ShopText, Tagging

_REMEMBERED = 10_000
_CPU = torch.device("cpu")


def precision_of(settings: LanguageSettings) -> str:
    """The precision that is really used, never "auto"."""
    if settings.precision == "int8" and not has_int8(_CPU):
        raise UsageError("language.precision 'int8' needs an x86-64 machine")
    return "int8" if settings.precision != "fp32" and has_int8(_CPU) else "fp32"


class Tagger:
    def __init__(self, settings: LanguageSettings) -> None:
        torch.set_num_threads(1)  # The pipeline runs one calling thread a core.
        stored = StoredTagger.read(settings.tagger)
        folder = model_files(stored.encoder).folder
        config = read_json(folder / "config.json")
        weights = Weights.open(folder, "encode texts", _CPU, precision_of(settings))
        weights = replace(weights, change=stored.change) / "roberta"
        self._encode = Roberta(weights, config, stored.layers, stored.inputs)
        self._head = Head(config["hidden_size"])
        self._head.load_state_dict(stored.head)
        self._split = Splitter(folder)
        self._batch_size = settings.batch_size
        # A product's name is often its photo's alt text too, and is then read only once.
        self._recent = LRUCache[tuple[str, bytes], Tagging](_REMEMBERED)
        self._lock = threading.Lock()

    def tag(self, texts: Sequence[ShopText]) -> list[Tagging]:
        """A text's marks do not depend on the other texts."""
        torch.set_num_threads(1)
        pieces = list(map(self._split, texts))
        keys = [(text.text, text.hints.tobytes()) for text in pieces]
        with self._lock:
            found = {key: self._recent[key] for key in keys if key in self._recent}
        new = {key: text for key, text in zip(keys, pieces, strict=True) if key not in found}
        order = sorted(new, key=lambda key: len(new[key].ids))
        for start in range(0, len(order), self._batch_size):
            some = order[start : start + self._batch_size]
            found.update(zip(some, self._tag([new[key] for key in some]), strict=True))
        with self._lock:
            self._recent.update(found)
        return [found[key] for key in keys]

    @torch.inference_mode()
    def _tag(self, texts: Sequence[Pieces]) -> list[Tagging]:
        # Only the encoder takes the texts together. In int8 its sums are exact, while a float's
        # last digits depend on the size of the batch.
        alone = [Batch.of([text]) for text in texts]
        hints = torch.cat([self._head.hints_of_pieces(one)[0] for one in alone])
        encoded = self._encode([text.ids for text in texts], hints)
        parts = torch.split(encoded, [len(text.ids) for text in texts])
        taggings = []
        for text, part, one in zip(texts, parts, alone, strict=True):
            marks, has_goods = self._head(part[None], one)
            chances = marks[0].softmax(1).numpy()
            taggings.append(decoded(text.text, chances, has_goods.sigmoid().item()))
        return taggings
