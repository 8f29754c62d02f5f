"""How close two texts are in meaning, so that "couches" earns credit for "sofas"."""

from collections.abc import Sequence

import torch
from transformers import AutoModel, AutoTokenizer, logging

from imgsum.models.hub import model_files

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
_MAX_TOKENS = 128
_PAIRS_AT_ONCE = 64


class SentenceEncoder:
    def __init__(self) -> None:
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        folder = model_files(f"{MODEL}@{_REVISION}").folder
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = AutoModel.from_pretrained(folder)

    def similarity(self, texts: Sequence[str], references: Sequence[str]) -> float:
        """The mean cosine of each text with its reference. An empty text scores 0."""
        pairs = [pair for pair in zip(texts, references, strict=True) if pair[0]]
        total = 0.0
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            ours, theirs = map(
                self._embed, zip(*pairs[start : start + _PAIRS_AT_ONCE], strict=True)
            )
            total += torch.cosine_similarity(ours, theirs).clamp(0, 1).sum().item()
        return total / len(texts)

    @torch.inference_mode()
    def _embed(self, texts: Sequence[str]) -> torch.Tensor:
        lowered = [text.lower() for text in texts]
        batch = self._tokenizer(
            lowered, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
        )
        tokens: torch.Tensor = self._model(**batch).last_hidden_state
        return torch.sum(tokens * batch["attention_mask"][..., None], dim=1)
