"""What the local Vision back end's results depend on, for cache keys. Loads no weights."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from itertools import product

from imgsum.models.hub import model_files
from imgsum.models.siglip import prompts
from imgsum.models.siglip.config import read_config
from imgsum.models.siglip.precision import with_precision
from imgsum.schemas.settings.vision import SafetySettings, VisionSettings
from imgsum.schemas.vision import EmbeddingModel

# Raise the first when a change to the code moves embeddings by more than int8's rounding, and the
# second when it changes the labels or the safety that follow from them.
_METHOD = "2"
_LABELLING = "2"

_FORMAT_1_METHOD = "2"
_FORMAT_1_VOCABULARY = "38d73512ed2f26d3"
_FORMAT_1_PROMPTS = "1f68b53b0fef932d"


def embedding_model(settings: VisionSettings) -> EmbeddingModel:
    revision = model_files(settings.model).revision
    return EmbeddingModel(_unpinned(settings.model), revision, settings.input_size)


def vision_identity(settings: VisionSettings, safety: SafetySettings) -> dict[str, str]:
    """All that changes an embedding, or a safety classifier's score."""
    model = model_files(settings.model)
    config = read_config(model.folder)  # a wrong model is refused before work starts
    identity = {
        "method": _METHOD,
        "model": _hub_name(settings.model),
        "revision": model.fingerprint,
        "input_size": str(config.vision.side(settings.input_size)),
        "precision": with_precision(settings).precision,
    }
    if safety.classifier is None:
        return identity
    return identity | {
        "safety_model": _hub_name(safety.classifier),
        "safety_revision": model_files(safety.classifier).fingerprint,
        "unsafe_labels": _unsafe_labels(safety),
    }


def labelling_identity(settings: VisionSettings, safety: SafetySettings) -> str:
    """All that changes an embedding's labels and zero-shot safety, and the rivals of grounding."""
    labels = map(prompts.sentence, prompts.vocabulary(settings.vocabulary))
    judges = [] if safety.classifier else prompts.safety_sentences()
    rivals = *prompts.rival_sentences(), *prompts.chart_sentences()
    return _digest([_LABELLING, *labels, "", *judges, "", *rivals])


def released_identities(settings: VisionSettings, safety: SafetySettings) -> list[dict[str, str]]:
    """The identities under which format 1 stored the same embeddings, the likeliest first."""
    precision = with_precision(settings).precision
    automatic = with_precision(settings.model_copy(update={"precision": "auto"})).precision
    precisions = [settings.precision, precision, *(["auto"] if precision == automatic else [])]
    vocabularies = [_digest(prompts.vocabulary(settings.vocabulary)), _FORMAT_1_VOCABULARY]
    if settings.vocabulary is None:
        vocabularies = [_FORMAT_1_VOCABULARY]
    judges = [{"safety_prompts": _FORMAT_1_PROMPTS}]
    if safety.classifier is not None:
        judges = [
            {
                "safety_model": name,
                "safety_revision": model_files(safety.classifier).revision,
                "unsafe_labels": _unsafe_labels(safety),
            }
            for name in model_files(safety.classifier).names
        ]
    model = model_files(settings.model)
    choices = model.names, _distinct(precisions), _distinct(vocabularies), judges
    return [
        {
            "method": _FORMAT_1_METHOD,
            "model": name,
            "revision": model.revision,
            "input_size": str(settings.input_size),
            "precision": precision,
            "vocabulary": vocabulary,
            **judge,
        }
        for name, precision, vocabulary, judge in product(*choices)
    ]


def _unpinned(model: str) -> str:
    return model if _is_folder(model) else model.partition("@")[0]


def _hub_name(model: str) -> str:
    """The model's name in a cache key. A folder's path is left out, so that it can be moved."""
    return "folder" if _is_folder(model) else _unpinned(model)


def _is_folder(model: str) -> bool:
    return os.path.isdir(os.path.expanduser(model))


def _unsafe_labels(safety: SafetySettings) -> str:
    return ",".join(sorted({label.lower() for label in safety.unsafe_labels}))


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def _digest(texts: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]
