"""A back end's annotations of texts or photos, through its cache."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa

from imgsum.engine.cache import CACHES, Annotated, Cache, annotation_rank
from imgsum.engine.joins import LookupEach, keyed
from imgsum.engine.local_runner import raise_if_stopped
from imgsum.engine.transform import Rows, Transform
from imgsum.filters.categories import moderated
from imgsum.models.backends import Backend, Identity
from imgsum.schemas.errors import DamagedWorkError
from imgsum.schemas.ids import digest
from imgsum.schemas.languages import ENGLISH
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import TextFacts
from imgsum.schemas.vision import PhotoFacts
from imgsum.schemas.work import AnnotationRequest, PhotoAnnotation, TextAnnotation
from imgsum.storage import files
from imgsum.storage.packs import PackWriter, read_span, read_vector
from imgsum.storage.tables import read_table
from imgsum.storage.units import MARKER
from imgsum.storage.work_tables import PHOTO_ANNOTATIONS, TEXT_ANNOTATIONS
from imgsum.transforms.common.paid import PaidAnnotated

_AT_ONCE = 64


def text_request(text: str, language: str | None = None) -> AnnotationRequest:
    if language is None or language == ENGLISH:
        return AnnotationRequest(digest(text), text=text)
    return AnnotationRequest(digest(text, language), text=text, language=language)


def photo_questions(sample: Sample) -> list[AnnotationRequest]:
    return [AnnotationRequest(photo.unstripped, jpeg=photo.jpeg) for photo in sample.photos]


class BackendCache(Cache):
    def __init__(self, root: str, backend: Backend, retry: int = 0) -> None:
        table = PHOTO_ANNOTATIONS if backend.role.endswith("vision") else TEXT_ANNOTATIONS
        super().__init__(root, _cache_name(backend, backend.identity), table, retry)
        self.backend = backend

    def annotated(self, once_a_key: bool = False) -> Annotated:
        return (PaidAnnotated if self.backend.meter else Annotated)(self, once_a_key)

    def annotate(self, requests: Sequence[AnnotationRequest], pack: PackWriter) -> Iterator[Any]:
        for start in range(0, len(requests), _AT_ONCE):
            some = requests[start : start + _AT_ONCE]
            for request, facts in self.facts(self.backend.open(), some):
                yield self.annotation(request.key, facts, pack)

    def facts(self, model: Any, requests: Sequence[AnnotationRequest]) -> list[tuple[Any, Any]]:
        raise_if_stopped()
        items: Sequence[Any] = requests
        if not self.backend.takes_requests:
            items = [read_span(self.root, r.jpeg) if r.jpeg else r.text for r in requests]
        return list(zip(requests, model.annotate(items), strict=True))

    def annotation(self, key: str, facts: TextFacts | PhotoFacts, pack: PackWriter) -> Any:
        if isinstance(facts, TextFacts):
            return TextAnnotation(key, facts)
        embedding = None if facts.embedding is None else pack.add_vector(facts.embedding)
        return self._labelled(PhotoAnnotation(key, embedding, error=facts.error), facts)

    def is_current(self, annotation: Any) -> bool:
        labelling = self.backend.labelling
        return not labelling or not annotation.embedding or annotation.labelling == labelling

    def refreshed(self, annotation: Any) -> Any:
        """Computes new labels from the stored embedding, so the photo is not embedded again."""
        stored = PhotoFacts(read_vector(self.root, annotation.embedding), unsafe=annotation.unsafe)
        return self._labelled(annotation, self.backend.open().relabel(stored))

    def _labelled(self, annotation: PhotoAnnotation, facts: PhotoFacts) -> PhotoAnnotation:
        return replace(
            annotation,
            labels=list(facts.labels),
            label_scores=[float(score) for score in facts.label_scores],
            unsafe=float(facts.unsafe),
            labelling=self.backend.labelling,
        )

    def paths(self) -> list[str]:
        """Also finds the caches that are named after earlier identities of the back end, and those
        of format 1, whose tables have no marker files and lie one folder deeper."""
        backend, paths = self.backend, []
        for name in {_cache_name(backend, i) for i in (backend.identity, *backend.released)}:
            folder = files.join(self.root, CACHES, name, "")
            paths += files.listing(folder, suffix=MARKER)
            tables = files.listing(folder, suffix=self.table.suffix)
            paths += [path for path in tables if "/" in path.removeprefix(folder)]
        return paths

    def read(self, path: str) -> Iterable[Any]:
        if path.endswith(MARKER):
            return super().read(path)
        with suppress(OSError, ValueError, pa.ArrowException, DamagedWorkError):
            return [row for row in read_table(path, self.table.record) if self._is_sound(row)]
        return ()

    def _is_sound(self, annotation: Any) -> bool:
        """Detects a damaged embedding by its length, since format 1 has no checksums."""
        span = getattr(annotation, "embedding", None)
        return not span or abs(np.linalg.norm(read_vector(self.root, span)) - 1) < 1e-4


def _cache_name(backend: Backend, identity: Identity) -> str:
    return f"{backend.role}-{digest(identity)[:12]}"


class Annotate(Transform):
    """An annotation for each distinct request, from the cache under `root` where it has one."""

    def __init__(self, root: str, backend: Backend, *, retry: int = 0) -> None:
        super().__init__()
        self._cache = BackendCache(root, backend, retry)

    def default_label(self) -> str:
        return f"Annotate({self._cache.backend.role})"

    def expand(self, requests: Rows[AnnotationRequest]) -> Rows[Any]:
        by_key = requests | "Key" >> beam.Map(lambda request: (request.key, (None, request)))
        return by_key | self._cache.annotated(once_a_key=True) | beam.Values()


class WithTextAnnotations(Transform):
    """Takes rows with an `id`, and annotations. Gives (row, {key: annotation}) for the row's
    `requests`. Rows without any skip the shuffles."""

    def __init__(self, requests: Callable[[Any], Sequence[AnnotationRequest]]) -> None:
        super().__init__()
        self._requests = requests

    def expand(self, inputs: tuple[Rows[Any], Rows[TextAnnotation]]) -> Any:
        (rows, annotations), requests = inputs, self._requests
        bare = rows | "Bare" >> beam.FlatMap(lambda row: [] if requests(row) else [(row, {})])
        asking = rows | "Asking" >> beam.Filter(lambda row: requests(row))
        look_up = LookupEach(lambda row: [r.key for r in requests(row)], annotation_rank)
        found = (asking, keyed(annotations, "ByKey")) | look_up
        return (bare, found) | beam.Flatten()


def text_facts(annotation: TextAnnotation | None, settings: Settings) -> TextFacts:
    if annotation is None:
        return TextFacts(error="no annotation")
    return moderated(annotation.facts, settings.google)
