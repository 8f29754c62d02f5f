"""The Language back end that needs no account: an entity model and a profanity list."""

import hashlib
import threading
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Protocol

from imgsum.filters.text.profanity import is_profane, profanity_revision
from imgsum.models.entity_models import SpacyPipeline, TokenClassifier, is_bert
from imgsum.models.gpu import has_gpu
from imgsum.models.hub import model_files, read_json
from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings.text import MAX_TEXT_CHARS, LanguageSettings
from imgsum.schemas.text import Entity, TextFacts

_SPACY = "spacy:"
_FORMAT_1_PROFANITY = "1fd477a7"


class _EntityModel(Protocol):
    def entities(self, texts: Sequence[str]) -> list[list[Entity]]: ...


def language_identity(settings: LanguageSettings) -> dict[str, str]:
    """All that decides the annotations, and nothing else. Loads no weights."""
    if settings.model.startswith(_SPACY):
        model = _spacy_revision(settings.model.removeprefix(_SPACY))
    else:
        model = model_files(settings.model).fingerprint
    return {"model": model, "precision": precision_of(settings), "profanity": profanity_revision()}


def released_identities(settings: LanguageSettings) -> list[dict[str, str]]:
    """The identities under which a work folder of format 1 holds this model's annotations."""
    if profanity_revision() != _FORMAT_1_PROFANITY:
        return []
    if settings.model.startswith(_SPACY):
        names, revision = [settings.model], _spacy_revision(settings.model.removeprefix(_SPACY))
    else:
        files = model_files(settings.model)
        names, revision = files.names, files.revision
    precisions = ["fp32"] if precision_of(settings) == "fp32" else []
    if _fastest(settings.model) == precision_of(settings):
        precisions.append("auto")
    return [
        {"model": name, "revision": f"{revision}+{_FORMAT_1_PROFANITY}", "precision": precision}
        for name in names
        for precision in precisions
    ]


def precision_of(settings: LanguageSettings) -> str:
    """The precision that is really used, never "auto"."""
    return _fastest(settings.model) if settings.precision == "auto" else settings.precision


class LocalLanguage:
    """Loads its model for the first text, or for `warm`."""

    def __init__(self, settings: LanguageSettings) -> None:
        self._settings = settings
        self._precision = language_identity(settings)["precision"]  # refuses a missing model
        self._model: _EntityModel | None = None
        self._loading = threading.Lock()

    def warm(self) -> None:
        self._loaded()

    def annotate(self, texts: Sequence[str]) -> list[TextFacts]:
        distinct = list(dict.fromkeys(texts))
        # A lone surrogate becomes one "?", so offsets hold.
        readable = [text[:MAX_TEXT_CHARS].encode(errors="replace").decode() for text in distinct]
        found = self._loaded().entities(readable) if readable else []
        facts = {
            text: TextFacts(entities, is_profane(text))
            for text, entities in zip(distinct, found, strict=True)
        }
        return [facts[text] for text in texts]

    def _loaded(self) -> _EntityModel:
        with self._loading:
            self._model = self._model or self._load()
            return self._model

    def _load(self) -> _EntityModel:
        model, batch_size = self._settings.model, self._settings.batch_size
        if self._precision == "int8" and not (_is_bert(model) and _has_int8("cpu")):
            raise UsageError("language.precision 'int8' needs a BERT model and an x86-64 machine")
        if model.startswith(_SPACY):
            return SpacyPipeline(model.removeprefix(_SPACY), batch_size)
        return TokenClassifier(model_files(model).folder, self._precision, batch_size)


def _fastest(model: str) -> str:
    if not _is_bert(model):
        return "fp32"
    return "int8" if _has_int8("cuda" if has_gpu() else "cpu") else "fp32"


def _is_bert(model: str) -> bool:
    if model.startswith(_SPACY):
        return False
    return is_bert(read_json(model_files(model).folder / "config.json"))


def _has_int8(device: str) -> bool:
    import torch

    from imgsum.models.linear import has_int8

    return has_int8(torch.device(device))


def _spacy_revision(name: str) -> str:
    folder = Path(name).expanduser()
    if (folder / "config.cfg").is_file():
        digest = hashlib.sha256()
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:40]
    try:
        return f"{name}-{metadata.version(name)}"
    except (metadata.PackageNotFoundError, ValueError):
        raise UsageError(
            f"the spaCy pipeline {name!r} is neither installed nor a pipeline's folder: "
            "install it with `python -m spacy download NAME`"
        ) from None
