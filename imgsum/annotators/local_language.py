"""The Language back end that needs no account: an entity model and a profanity list."""

import hashlib
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Protocol

from imgsum.annotators.hub import model_files
from imgsum.filters.text.profanity import is_profane, profanity_revision
from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings.text import MAX_TEXT_CHARS, LanguageSettings
from imgsum.schemas.text import Entity, TextFacts

_SPACY = "spacy:"


class _EntityModel(Protocol):
    def entities(self, texts: Sequence[str]) -> list[list[Entity]]: ...


def language_revision(settings: LanguageSettings) -> str:
    """Changes whenever the answers could. Loads no weights."""
    if settings.model.startswith(_SPACY):
        model = _spacy_revision(settings.model.removeprefix(_SPACY))
    else:
        model = model_files(settings.model).revision
    return f"{model}+{profanity_revision()}"


class LocalLanguage:
    def __init__(self, settings: LanguageSettings) -> None:
        language_revision(settings)  # refuses a missing model before the slow imports
        from imgsum.annotators.entity_models import SpacyPipeline, TokenClassifier

        self._model: _EntityModel = (
            SpacyPipeline(settings.model.removeprefix(_SPACY), settings.batch_size)
            if settings.model.startswith(_SPACY)
            else TokenClassifier(model_files(settings.model).folder, settings)
        )

    def annotate(self, texts: Sequence[str]) -> list[TextFacts]:
        distinct = list(dict.fromkeys(texts))
        # A lone surrogate becomes one "?", so offsets hold.
        readable = [text[:MAX_TEXT_CHARS].encode(errors="replace").decode() for text in distinct]
        facts = {
            text: TextFacts(entities, is_profane(text))
            for text, entities in zip(distinct, self._model.entities(readable), strict=True)
        }
        return [facts[text] for text in texts]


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
