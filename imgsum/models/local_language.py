"""The local Language back end: the entity model that `language.model` names, if any."""

import hashlib
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from imgsum.models.entity_models import SpacyPipeline, TokenClassifier
from imgsum.models.hub import model_files
from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings.text import MAX_TEXT_CHARS, LanguageSettings
from imgsum.schemas.text import TextFacts

_SPACY = "spacy:"


def language_identity(settings: LanguageSettings) -> dict[str, str]:
    """All that decides the annotations, and nothing else. Loads no weights."""
    if settings.model is None:
        return {}
    if settings.model.startswith(_SPACY):
        return {"model": _spacy_revision(settings.model.removeprefix(_SPACY))}
    return {"model": model_files(settings.model).fingerprint}


class LocalLanguage:
    def __init__(self, settings: LanguageSettings) -> None:
        name, size = settings.model, settings.batch_size
        self._model: SpacyPipeline | TokenClassifier | None = None
        if name and name.startswith(_SPACY):
            self._model = SpacyPipeline(name.removeprefix(_SPACY), size)
        elif name:
            self._model = TokenClassifier(model_files(name).folder, size)

    def annotate(self, texts: Sequence[str]) -> list[TextFacts]:
        if self._model is None:
            return [TextFacts() for _ in texts]
        # A lone surrogate becomes one "?", so offsets hold.
        readable = [text[:MAX_TEXT_CHARS].encode(errors="replace").decode() for text in texts]
        return list(map(TextFacts, self._model.entities(readable)))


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
