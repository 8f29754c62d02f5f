"""The two kinds of named-entity model that the local Language back end can run."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings.text import LanguageSettings
from imgsum.schemas.text import Entity

# OntoNotes pipelines tag these too, but they are no names.
_AMOUNTS = frozenset({"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"})
_MOST_TOKENS = 512
_LENGTH_STEP = 4


class SpacyPipeline:
    def __init__(self, name: str, batch_size: int) -> None:
        import spacy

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

    def __init__(self, folder: Path, settings: LanguageSettings) -> None:
        import torch
        from transformers import AutoModelForTokenClassification, AutoTokenizer
        from transformers.utils import logging

        from imgsum.annotators.linear import convert_to_int8, has_int8

        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            model, loading = AutoModelForTokenClassification.from_pretrained(
                folder, output_loading_info=True, dtype=torch.float32
            )
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
        except (OSError, ValueError) as error:
            raise UsageError(f"{folder} holds no token classifier: {_line(error)}") from None
        if loading["missing_keys"]:
            raise UsageError(f"the model in {folder} was not trained to classify tokens")
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._model = model.to(self._device).eval()
        is_bert = model.config.model_type == "bert"
        if settings.precision == "auto" and is_bert and has_int8(self._device):
            convert_to_int8(model.base_model)
            for parameter in model.parameters():  # copied, so that the fp32 file is unmapped
                parameter.data = parameter.data.clone()
        self._tags: dict[int, str] = model.config.id2label
        self._most_tokens = min(
            _MOST_TOKENS,
            self._tokenizer.model_max_length,
            getattr(model.config, "max_position_embeddings", _MOST_TOKENS),
        )
        self._batch_size = settings.batch_size
        self._lock = threading.Lock()

    def entities(self, texts: Sequence[str]) -> list[list[Entity]]:
        if not texts:
            return []
        with self._lock:  # the tokenizer sets its own truncation on each call
            pieces = self._tokenizer(
                list(texts),
                truncation=True,
                max_length=self._most_tokens,
                return_offsets_mapping=True,
            )
        ids = pieces["input_ids"]
        found: list[list[Entity]] = [[] for _ in texts]
        for length, batch in self._batches(ids):
            for index, tags in zip(batch, self._tag([ids[i] for i in batch], length), strict=True):
                found[index] = _join(pieces.word_ids(index), pieces["offset_mapping"][index], tags)
        return found

    def _batches(self, rows: list[list[int]]) -> Iterator[tuple[int, list[int]]]:
        """A text is padded by its own length alone: padding moves the last bits of a float, which
        int8 would magnify into answers that depend on the text's batch mates."""
        by_length = defaultdict(list)
        for index, row in enumerate(rows):
            by_length[min(len(row) + -len(row) % _LENGTH_STEP, self._most_tokens)].append(index)
        for length, same in by_length.items():
            for start in range(0, len(same), self._batch_size):
                yield length, same[start : start + self._batch_size]

    def _tag(self, rows: list[list[int]], length: int) -> list[list[tuple[str, float]]]:
        import torch

        torch.set_num_threads(1)  # the pipeline runs one calling thread a core
        pad = [self._tokenizer.pad_token_id or 0]
        ids = torch.tensor([row + pad * (length - len(row)) for row in rows], device=self._device)
        mask = torch.tensor([[at < len(row) for at in range(length)] for row in rows]).to(ids)
        with torch.inference_mode():
            scores, best = self._model(input_ids=ids, attention_mask=mask).logits.softmax(2).max(2)
        return [
            [(self._tags[tag], score) for tag, score in zip(*row, strict=True)]
            for row in zip(best.tolist(), scores.tolist(), strict=True)
        ]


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
        score = round(score, 2)  # batch mates move the last digits of a float
        if label and label == previous and not tag.startswith(("B-", "S-", "U-")):
            begun = entities.pop()
            start, score = begun.start, min(score, begun.score)
        if label:
            entities.append(Entity(start, end, label, score))
        previous = label
    return [entity for entity in entities if entity.label not in _AMOUNTS]


def _line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
