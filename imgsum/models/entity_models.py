"""The two kinds of named-entity model that the local Language back end can run."""

import threading
from collections.abc import Callable, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imgsum.models.gpu import has_gpu
from imgsum.models.hub import has_tokenizer, read_json
from imgsum.schemas.errors import UsageError
from imgsum.schemas.text import Entity

if TYPE_CHECKING:
    import torch
    from torch import Tensor

# OntoNotes pipelines tag these too, but they are no names.
_AMOUNTS = frozenset({"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"})
_MOST_TOKENS = 512


class SpacyPipeline:
    def __init__(self, name: str, batch_size: int) -> None:
        try:
            import spacy
        except ImportError:
            raise UsageError("a spaCy pipeline needs spaCy: pip install 'imgsum[spacy]'") from None
        try:
            self._nlp = spacy.load(str(Path(name).expanduser()))
        except (OSError, ValueError, AttributeError, ImportError) as error:
            raise UsageError(f"cannot load the spaCy pipeline {name!r}: {_line(error)}") from None
        if not any("doc.ents" in self._nlp.get_pipe_meta(p).assigns for p in self._nlp.pipe_names):
            raise UsageError(f"the spaCy pipeline {name!r} has no component that finds entities")
        self._batch_size = batch_size
        self._lock = threading.Lock()

    def entities(self, texts: Sequence[str]) -> list[list[Entity]]:
        # The zone frees the new words, which would otherwise stay in the vocabulary for good.
        with self._lock, self._nlp.memory_zone():
            return [
                [
                    Entity(span.start_char, span.end_char, span.label_)
                    for span in doc.ents
                    if span.label_ not in _AMOUNTS
                ]
                for doc in self._nlp.pipe(texts, batch_size=self._batch_size)
            ]


class TokenClassifier:
    """A Transformers model with BIO tags. A word takes the tag of its first piece."""

    def __init__(self, folder: Path, batch_size: int) -> None:
        import torch

        config = read_json(folder / "config.json")
        if not has_tokenizer(folder):
            raise UsageError(f"the model in {folder} has no tokenizer: copy all of its files")
        self._logits = _network(folder, torch.device("cuda" if has_gpu() else "cpu"))
        self._tokenizer = _tokenizer(folder, config)
        self._tags = {int(number): tag for number, tag in config.get("id2label", {}).items()}
        if not self._tags:
            raise UsageError(f"the model in {folder} names no tags in its config.json")
        self._batch_size = batch_size

    def entities(self, texts: Sequence[str]) -> list[list[Entity]]:
        import torch

        torch.set_num_threads(1)  # the pipeline runs one calling thread a core
        pieces = [self._tokenizer.encode(text) for text in texts]
        order = sorted(range(len(texts)), key=lambda index: len(pieces[index]))
        found: list[list[Entity]] = [[] for _ in texts]
        for start in range(0, len(order), self._batch_size):
            batch = order[start : start + self._batch_size]
            with torch.inference_mode():
                scores, best = self._logits([pieces[i].ids for i in batch]).softmax(1).max(1)
            tags = zip(map(self._tags.__getitem__, best.tolist()), scores.tolist(), strict=True)
            for index in batch:
                text = pieces[index]
                found[index] = _join(text.word_ids, text.offsets, list(islice(tags, len(text))))
        return found


def _network(folder: Path, device: "torch.device") -> Callable[[list[list[int]]], "Tensor"]:
    import torch
    from transformers import AutoModelForTokenClassification
    from transformers.utils import logging

    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        model, loading = AutoModelForTokenClassification.from_pretrained(
            folder, output_loading_info=True, dtype=torch.float32
        )
    except (OSError, ValueError) as error:
        raise UsageError(f"{folder} holds no token classifier: {_line(error)}") from None
    if loading["missing_keys"]:
        raise UsageError(f"the model in {folder} was not trained to classify tokens")
    model.to(device).eval()

    def logits(rows: list[list[int]]) -> "Tensor":
        runs = (torch.tensor(list(same), device=device) for _, same in groupby(rows, key=len))
        return torch.cat([model(input_ids=ids).logits.flatten(0, 1) for ids in runs])

    return logits


def _tokenizer(folder: Path, config: dict[str, Any]) -> Any:
    from transformers import AutoTokenizer

    options = read_json(folder / "tokenizer_config.json")
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder).backend_tokenizer
    except (OSError, ValueError, AttributeError) as error:
        raise UsageError(f"cannot read the tokenizer in {folder}: {_line(error)}") from None
    limits = (config.get("max_position_embeddings"), options.get("model_max_length"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(int(min([_MOST_TOKENS, *filter(None, limits)])))
    return tokenizer


def _join(
    word_ids: list[int | None], offsets: list[tuple[int, int]], tags: list[tuple[str, float]]
) -> list[Entity]:
    entities: list[Entity] = []
    previous = ""
    for word, group in groupby(range(len(word_ids)), key=word_ids.__getitem__):
        pieces = list(group)
        tag, score = tags[pieces[0]]
        label = "" if word is None or tag == "O" else tag.split("-", 1)[-1]
        start, end = offsets[pieces[0]][0], offsets[pieces[-1]][1]
        score = round(score, 2)  # The other texts in a batch change a float's last digits.
        if label and label == previous and not tag.startswith(("B-", "S-", "U-")):
            begun = entities.pop()
            start, score = begun.start, min(score, begun.score)
        if label:
            entities.append(Entity(start, end, label, score))
        previous = label
    return [entity for entity in entities if entity.label not in _AMOUNTS]


def _line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
