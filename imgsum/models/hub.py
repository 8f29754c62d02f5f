"""Finds a model's files: a folder as it is, a hub name downloaded once per machine."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError

from imgsum.schemas.errors import ImgsumError, UsageError

_DESCRIPTIONS = ["*.json", "*.txt", "*.model"]
_VOCABULARIES = ["tokenizer.json", "vocab.txt", "vocab.json", "*.model"]
_WEIGHTS = "model.safetensors"
_WEIGHTS_INDEX = "model.safetensors.index.json"
# What a tokenizer or an image processor may read. Each model has a few of these files.
_OPTIONAL_FILES = """
    tokenizer_config.json tokenizer.json special_tokens_map.json added_tokens.json
    vocab.txt vocab.json merges.txt spiece.model spm.model sentencepiece.bpe.model tokenizer.model
    preprocessor_config.json processor_config.json
"""


@dataclass(frozen=True, slots=True)
class ModelFiles:
    folder: Path
    revision: str
    """The hub's commit, or a hash of a folder's weights. Datasets and trained models store it."""
    fingerprint: str
    """For cache keys: the hub's commit, or a hash of a folder's weights, config and tokenizer."""
    names: list[str]
    """The ways to name these files in the settings, the given one first."""


@cache
def model_files(model: str) -> ModelFiles:
    """`model` is a folder, a hub name, or `NAME@REVISION`."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        revision = _revision_of(folder)
        fingerprint = revision if _is_snapshot(folder) else _fingerprint(folder, revision)
        return ModelFiles(folder, revision, fingerprint, [model])
    name, _, wanted = model.partition("@")
    try:
        folder = _snapshot(name, wanted or None)
    except HFValidationError:
        raise UsageError(f"the model {model!r} is neither a folder nor a hub name") from None
    except (HfHubHTTPError, OSError) as error:
        cause = str(error).strip().splitlines()[0]
        raise ImgsumError(f"cannot download the model {model!r}: {cause}") from error
    commit = _revision_of(folder)
    if missing := _missing(folder):
        raise ImgsumError(f"the model {model!r} has no {missing} in {folder}, and none downloads")
    return ModelFiles(folder, commit, commit, [*dict.fromkeys([model, name, f"{name}@{commit}"])])


def has_tokenizer(folder: Path) -> bool:
    """Whether the tokenizer's files are there. Without them Transformers silently makes a bad
    one."""
    has_words = any(any(folder.glob(pattern)) for pattern in _VOCABULARIES)
    return has_words and any(folder.glob("tokenizer*.json"))


def read_json(path: Path) -> dict[str, Any]:
    """Empty where there is no such file."""
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (OSError, ValueError, TypeError) as error:
        raise UsageError(f"cannot read {path}: {error}") from None


def _snapshot(name: str, revision: str | None) -> Path:
    """The model's folder, downloaded if needed. A complete one is used as it is, with no
    network."""
    cached = try_to_load_from_cache(name, "config.json", revision=revision)
    if isinstance(cached, str):
        folder = Path(cached).parent
    else:
        folder = Path(hf_hub_download(name, "config.json", revision=revision)).parent
    if _missing(folder):
        _complete(name, folder)
    return folder


def _complete(name: str, folder: Path) -> None:
    """Asks for each file by name, since a mirror of the hub may be unable to list them."""
    download = partial(_download_if_there, name, folder.name)
    for file in _OPTIONAL_FILES.split():
        download(file)
    # The weights come last, so that a download that was stopped does not look whole.
    if not download(_WEIGHTS) and download(_WEIGHTS_INDEX):
        for shard in _shards(folder):
            hf_hub_download(name, shard, revision=folder.name)


def _download_if_there(name: str, commit: str, file: str) -> bool:
    try:
        hf_hub_download(name, file, revision=commit)
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        # The library wraps a mirror's 404, which lacks the hub's own error header.
        refusal = error if isinstance(error, HfHubHTTPError) else error.__cause__
        if isinstance(refusal, HfHubHTTPError) and refusal.response.status_code == 404:
            return False
        raise
    return True


def _shards(folder: Path) -> list[str]:
    return sorted(set(read_json(folder / _WEIGHTS_INDEX).get("weight_map", {}).values()))


def _missing(folder: Path) -> str | None:
    """What the folder lacks, or None. Another program may have fetched only some of the files."""
    config = read_json(folder / "config.json")
    shards = _shards(folder)
    if not config:
        return "config.json"
    if not any(folder.glob("*.safetensors")) or not all((folder / s).is_file() for s in shards):
        return "weights"
    if "text_config" in config and not all(
        (folder / name).is_file() for name in ("tokenizer.json", "tokenizer_config.json")
    ):
        return "tokenizer"
    # The tagger reads this file, which Transformers does not fetch if there is a tokenizer.json.
    if config.get("architectures") == ["XLMRobertaForMaskedLM"]:
        return None if (folder / "sentencepiece.bpe.model").is_file() else "tokenizer"
    return "tokenizer" if "vocab_size" in config and not has_tokenizer(folder) else None


def _is_snapshot(folder: Path) -> bool:
    return folder.parent.name == "snapshots"


def _revision_of(folder: Path) -> str:
    weights = sorted(folder.glob("*.safetensors"))
    if not weights:
        raise UsageError(f"the model in {folder} has no .safetensors weights")
    if _is_snapshot(folder):
        return folder.name
    return hashlib.sha256(b"".join(map(_digest, weights))).hexdigest()[:40]


def _fingerprint(folder: Path, revision: str) -> str:
    paths = sorted(path for pattern in _DESCRIPTIONS for path in folder.glob(pattern))
    parts = (path.name.encode(errors="replace") + _digest(path) for path in paths if path.is_file())
    return hashlib.sha256(revision.encode() + b"".join(parts)).hexdigest()[:40]


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
