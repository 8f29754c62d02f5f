"""Embeddings of fixed sentences: shipped for the default models, else made once per machine."""

import hashlib
import os
from collections.abc import Callable, Sequence
from importlib import resources
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock
from huggingface_hub import cached_assets_path
from tqdm import tqdm

from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.vision import Vector

VERSION = 1

Embed = Callable[[Sequence[str]], Vector]
_STEP = 64


def stored_embeddings(sentences: Sequence[str], fingerprint: str, embed: Embed) -> Vector:
    """`fingerprint` is that of the text tower behind `embed`."""
    known = load(shipped_path(fingerprint), fingerprint)
    if missing := [s for s in sentences if s not in known]:
        try:
            known |= _cached(missing, fingerprint, embed)
        except OSError as error:
            raise ImgsumError(f"cannot cache the labels (set HF_ASSETS_CACHE): {error}") from error
    return np.stack([known[s] for s in sentences])


def shipped_path(fingerprint: str) -> Path:
    return Path(str(resources.files(__package__) / f"sentences-{fingerprint[:8]}.npz"))


def load(path: Path, fingerprint: str) -> dict[str, Vector]:
    """Empty unless the file is whole, of this version and from this model."""
    try:
        with path.open("rb") as handle, np.load(handle) as file:
            if file["version"] != VERSION or file["fingerprint"] != fingerprint:
                return {}
            rows = file["embeddings"].astype(np.float32)
            return dict(zip(file["sentences"].tolist(), rows, strict=True))
    except (FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError):
        return {}


def save(path: Path, fingerprint: str, embeddings: dict[str, Vector]) -> None:
    partial = path.with_suffix(".partial.npz")
    np.savez_compressed(
        partial,
        version=VERSION,
        fingerprint=fingerprint,
        sentences=list(embeddings),
        embeddings=np.array(list(embeddings.values()), dtype=np.float16),
    )
    os.replace(partial, path)


def embed_with_progress(sentences: Sequence[str], embed: Embed) -> dict[str, Vector]:
    embeddings: dict[str, Vector] = {}
    with tqdm(total=len(sentences), desc="Embedding labels, once", unit="label") as bar:
        for start in range(0, len(sentences), _STEP):
            some = sentences[start : start + _STEP]
            embeddings.update(zip(some, embed(some), strict=True))
            bar.update(len(some))
    return embeddings


def _cached(sentences: list[str], fingerprint: str, embed: Embed) -> dict[str, Vector]:
    key = hashlib.sha256(repr((VERSION, fingerprint, sentences)).encode()).hexdigest()
    path = cached_assets_path("imgsum", subfolder="labels") / f"{key[:32]}.npz"
    if not (found := load(path, fingerprint)):
        with FileLock(path.with_suffix(".lock")):  # other workers wait for the first one's file
            if not load(path, fingerprint):
                save(path, fingerprint, embed_with_progress(sentences, embed))
        found = load(path, fingerprint)
    return found
