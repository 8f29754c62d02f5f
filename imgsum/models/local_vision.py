"""The Vision back end that needs no account: one SigLIP embedding gives labels and safety."""

import math
import threading
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from cachetools import LRUCache

from imgsum.filters.rivals import Rivals, cosines
from imgsum.models.hub import model_files
from imgsum.models.siglip import prompts
from imgsum.models.siglip.identity import (
    embedding_model,
    labelling_identity,
    released_identities,
    vision_identity,
)
from imgsum.models.siglip.pixels import UnreadablePhotoError, square
from imgsum.models.siglip.precision import with_precision
from imgsum.models.siglip.stored import stored_embeddings
from imgsum.schemas.settings.vision import SafetySettings, VisionSettings
from imgsum.schemas.vision import CHARTS, LABELS_PER_PHOTO, PhotoFacts, Vector

__all__ = [
    "LocalVision",
    "embedding_model",
    "labelling_identity",
    "released_identities",
    "vision_identity",
    "with_precision",
]

_REMEMBERED_TEXTS = 20_000
# SigLIP's logit below which a sentence does not fit. On a photo that nothing fits, such as a page
# of text, an unsafe sentence can come first by chance.
_NO_MATCH = -7.6
# A chart's label must beat every kind of goods by this cosine, as printed boxes look like charts.
_CHART_MARGIN = 0.011


class LocalVision:
    """Threads share one instance, and each call uses one core."""

    def __init__(self, settings: VisionSettings, safety: SafetySettings) -> None:
        from imgsum.models.siglip.model import Siglip  # torch takes seconds to import

        self._settings = settings
        self._labels = prompts.vocabulary(settings.vocabulary)
        self._model = Siglip(model_files(settings.model).folder, settings)
        self._classifier = None
        if safety.classifier is not None:
            from imgsum.models.siglip.classifier import SafetyClassifier

            self._classifier = SafetyClassifier(
                safety.classifier, safety.unsafe_labels, self._model.hardware.device
            )
        self._stored = self._stored_embeddings(prompts.built_in_sentences())
        if settings.vocabulary is not None:
            self._stored |= self._stored_embeddings(list(map(prompts.sentence, self._labels)))
        self._safety_vectors = np.stack([self._stored[s] for s in prompts.safety_sentences()])
        self.safety_floor = (_NO_MATCH - self._model.logit_bias) / self._model.logit_scale
        self._label_vectors = self._rows(self._labels)
        self._chart_vectors = self._rows(CHARTS)
        texts = prompts.goods(), prompts.goods_phrases(), prompts.not_goods()
        self.rivals = Rivals(prompts.goods(), *map(self._rows, texts))
        self._recent: LRUCache[str, Vector] = LRUCache(_REMEMBERED_TEXTS)
        self._recent_lock = threading.Lock()

    def warm(self) -> None:
        """Loads now what the first photo and the first new text would."""
        self._model.warm()

    def annotate(self, photos: Sequence[bytes]) -> list[PhotoFacts]:
        size = self._settings.batch_size
        batches = (photos[start : start + size] for start in range(0, len(photos), size))
        return [facts for batch in batches for facts in self._annotate_batch(batch)]

    def relabel(self, facts: PhotoFacts) -> PhotoFacts:
        """Recomputes labels and zero-shot safety from the embedding. A classifier's score stays."""
        if (embedding := facts.embedding) is None:
            return facts
        scores = cosines(self._label_vectors, embedding)
        best = np.argsort(-scores, kind="stable")[:LABELS_PER_PHOTO]
        labels, label_scores = [self._labels[index] for index in best], scores[best].tolist()
        charts = cosines(self._chart_vectors, embedding)
        goods = max(label_scores[0], cosines(self.rivals.kinds, embedding).max())
        if charts.max() > goods + _CHART_MARGIN:
            labels = [CHARTS[charts.argmax()], *labels[:-1]]
            label_scores = [float(charts.max()), *label_scores[:-1]]
        return replace(
            facts,
            labels=labels,
            label_scores=label_scores,
            unsafe=facts.unsafe if self._classifier else self._zero_shot_unsafe(embedding),
        )

    def embed_texts(self, texts: Sequence[str]) -> Vector:
        sentences = [prompts.sentence(" ".join(text.lower().split())) for text in texts]
        with self._recent_lock:
            found = {s: self._stored.get(s, self._recent.get(s)) for s in sentences}
        if new := [sentence for sentence, vector in found.items() if vector is None]:
            rows = self._model.embed_sentences(new)
            embedded = {sentence: row.copy() for sentence, row in zip(new, rows, strict=True)}
            found.update(embedded)
            with self._recent_lock:
                self._recent.update(embedded)
        width = self._label_vectors.shape[1]
        return np.array([found[s] for s in sentences], np.float32).reshape(len(texts), width)

    def _stored_embeddings(self, sentences: Sequence[str]) -> dict[str, Vector]:
        model = self._model
        rows = stored_embeddings(sentences, model.text_fingerprint, model.embed_sentences)
        return dict(zip(sentences, rows, strict=True))

    def _rows(self, texts: Sequence[str]) -> Vector:
        return np.stack([self._stored[prompts.sentence(text)] for text in texts])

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
        unsafe, benign = np.split(cosines(self._safety_vectors, embedding), [len(prompts.UNSAFE)])
        ahead = float(unsafe.max()) - max(float(benign.max()), self.safety_floor)
        return 1 / (1 + math.exp(-ahead * self._model.logit_scale))
