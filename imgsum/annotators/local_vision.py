"""The Vision back end that needs no account: one SigLIP embedding gives labels and safety."""

import math
import threading
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from cachetools import LRUCache

from imgsum.annotators.hub import model_files
from imgsum.annotators.siglip import prompts
from imgsum.annotators.siglip.identity import (
    embedding_model,
    labelling_identity,
    released_identities,
    vision_identity,
)
from imgsum.annotators.siglip.pixels import UnreadablePhotoError, square
from imgsum.annotators.siglip.precision import with_precision
from imgsum.annotators.siglip.stored import stored_embeddings
from imgsum.schemas.settings.vision import SafetySettings, VisionSettings
from imgsum.schemas.vision import LABELS_PER_PHOTO, PhotoFacts, Vector

__all__ = [
    "LocalVision",
    "embedding_model",
    "labelling_identity",
    "released_identities",
    "vision_identity",
    "with_precision",
]

_REMEMBERED_TEXTS = 20_000


class LocalVision:
    """Threads share one instance, and each call uses one core."""

    def __init__(self, settings: VisionSettings, safety: SafetySettings) -> None:
        from imgsum.annotators.siglip.model import Siglip  # torch takes seconds to import

        self._settings = settings
        self._labels = prompts.vocabulary(settings.vocabulary)
        self._model = Siglip(model_files(settings.model).folder, settings)
        self._classifier = None
        if safety.classifier is None:
            self._safety_vectors = self._stored(prompts.built_in_sentences())
        else:
            from imgsum.annotators.siglip.classifier import SafetyClassifier

            self._classifier = SafetyClassifier(
                safety.classifier, safety.unsafe_labels, self._model.hardware.device
            )
        self._label_vectors = self._stored([prompts.sentence(label) for label in self._labels])
        self._by_label = dict(zip(self._labels, self._label_vectors, strict=True))
        self._recent: LRUCache[str, Vector] = LRUCache(_REMEMBERED_TEXTS)
        self._recent_lock = threading.Lock()

    def annotate(self, photos: Sequence[bytes]) -> list[PhotoFacts]:
        size = self._settings.batch_size
        batches = (photos[start : start + size] for start in range(0, len(photos), size))
        return [facts for batch in batches for facts in self._annotate_batch(batch)]

    def relabel(self, facts: PhotoFacts) -> PhotoFacts:
        """Labels and zero-shot safety anew from the embedding. A classifier's score stays."""
        if (embedding := facts.embedding) is None:
            return facts
        cosines = _cosines(self._label_vectors, embedding)
        best = np.argsort(-cosines, kind="stable")[:LABELS_PER_PHOTO]
        return replace(
            facts,
            labels=[self._labels[index] for index in best],
            label_scores=cosines[best].tolist(),
            unsafe=facts.unsafe if self._classifier else self._zero_shot_unsafe(embedding),
        )

    def embed_texts(self, texts: Sequence[str]) -> Vector:
        texts = [" ".join(text.lower().split()) for text in texts]
        with self._recent_lock:
            found = {text: self._by_label.get(text, self._recent.get(text)) for text in texts}
        if new := [text for text, vector in found.items() if vector is None]:
            rows = self._model.embed_sentences([prompts.sentence(text) for text in new])
            embedded = {text: row.copy() for text, row in zip(new, rows, strict=True)}
            found.update(embedded)
            with self._recent_lock:
                self._recent.update(embedded)
        width = self._label_vectors.shape[1]
        return np.array([found[text] for text in texts], np.float32).reshape(len(texts), width)

    def _stored(self, sentences: Sequence[str]) -> Vector:
        model = self._model
        return stored_embeddings(sentences, model.text_fingerprint, model.embed_sentences)

    def _annotate_batch(self, photos: Sequence[bytes]) -> list[PhotoFacts]:
        facts, pixels = {}, {}
        for at, photo in enumerate(photos):
            try:
                pixels[at] = np.asarray(square(photo, self._model.side))
            except UnreadablePhotoError as error:
                facts[at] = PhotoFacts(error=str(error))
        if pixels:
            embeddings = self._model.embed_pixels(np.stack(list(pixels.values())))
            readable = [photos[at] for at in pixels]
            scores = self._classifier(readable) if self._classifier else [0.0] * len(readable)
            for at, embedding, unsafe in zip(pixels, embeddings, scores, strict=True):
                facts[at] = self.relabel(PhotoFacts(embedding, unsafe=unsafe))
        return [facts[at] for at in range(len(photos))]

    def _zero_shot_unsafe(self, embedding: Vector) -> float:
        """Over one half when an unsafe sentence fits better than any benign one or any goods."""
        unsafe, benign = np.split(_cosines(self._safety_vectors, embedding), [len(prompts.UNSAFE)])
        lead = float(unsafe.max() - benign.max()) * self._model.logit_scale
        return 1 / (1 + math.exp(-lead))


def _cosines(rows: Vector, embedding: Vector) -> Vector:
    # Not `@`, which would wake the threads of numpy's BLAS.
    cosines: Vector = np.einsum("ij,j->i", rows, embedding)
    return cosines
