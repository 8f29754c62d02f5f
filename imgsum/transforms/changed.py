"""Checks again the rows that were changed after their models had seen them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import apache_beam as beam

from imgsum.engine.cache import AnnotatedEach, AnnotatedOnce
from imgsum.filters.samples import safe_photos
from imgsum.models.backends import Backend, embedder_like
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.work import AnnotationRequest, GroundingAnnotation, GroundingRequest
from imgsum.storage.work_tables import UNGROUNDED
from imgsum.transforms.common.annotate import BackendCache
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.outcomes import ApplyRule
from imgsum.transforms.common.step import Step
from imgsum.transforms.grounding import (
    KeepGrounded,
    grounding_requests,
    if_grounded,
    with_grounding,
)

_CHANGED = "changed rows"


def count_changed(flow: Flow, label: str) -> None:
    """Tells the next job whether any row must be checked again."""
    flow.plan.count(f"Changed({label})", flow.rows, lambda s: [(_CHANGED, s.grounding is None)])


class GroundChangedRows(Step):
    """Grounds again each row whose text a custom step rewrote, or whose photos it removed."""

    reads: Sequence[str] = "grounding", "strict", "vision"

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [cls(build.settings)] * any(step.sees_rows for step in build.custom_steps)

    def run(self, flow: Flow) -> None:
        # An export in which nothing was changed needs no model.
        if flow.build.done[-1].counts[_CHANGED]:
            self.check(flow, _embedder(flow.build))

    def check(self, flow: Flow, embedder: Backend) -> None:
        grounding, export = KeepGrounded(flow.root, "", self.settings, embedder), flow.build.export
        top_labels, gives_fits = grounding.options.top_labels, not export or export.has_new_fits

        def grounded(sample: Sample, found: GroundingAnnotation) -> Sample:
            result = (
                found.grounding if gives_fits else replace(found.grounding, fits=[], short_fits=[])
            )
            return with_grounding(sample, result, top_labels)

        def judge(joined: tuple[Sample, GroundingAnnotation | None]) -> Iterable[Outcome]:
            sample, found = joined
            return if_grounded(grounded(sample, found)) if found else [sample]

        def if_ungrounded(sample: Sample, found: GroundingAnnotation | None) -> list[Sample]:
            if found is None or found.grounding.holds or found.grounding.error:
                return []
            return [grounded(sample, found)]

        found = flow.rows | "GroundAgain" >> AnnotatedOnce(grounding.cache(), _if_changed)
        flow.take(found | "GroundedAgain" >> ApplyRule(judge))
        # The report shows these with their photos, but an export shows no row that it has dropped.
        if not export:
            flow.write(UNGROUNDED, found | "UngroundedAgain" >> beam.FlatMapTuple(if_ungrounded))


class CheckEditedPhotos(GroundChangedRows):
    """Embeds and checks each photo that the export blurred or replaced, and grounds its rows."""

    reads = *GroundChangedRows.reads, "safety", "groups.min_images"

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [cls(build.settings)] if build.export and build.export.edits_photos else []

    def check(self, flow: Flow, embedder: Backend) -> None:
        cache, settings = BackendCache(flow.root, embedder, flow.build.retry), self.settings
        found = flow.rows | "Embed" >> AnnotatedEach(cache, _edited_photos)
        rule = ApplyRule(lambda j: safe_photos(j[0], j[1], settings, only_edited=True))
        flow.take(found | "Embedded" >> rule)
        super().check(flow, embedder)

    def key(self, build: Build) -> object:
        return build.retries


def _embedder(build: Build) -> Backend:
    if build.export:
        return embedder_like(build.export.embedding, build.settings)
    return build.backends.get("google-vision") or build.backends["vision"]


def _if_changed(sample: Sample) -> list[GroundingRequest]:
    return [] if sample.grounding else grounding_requests(sample)


def _edited_photos(sample: Sample) -> list[AnnotationRequest]:
    return [AnnotationRequest(p.unstripped, jpeg=p.jpeg) for p in sample.photos if p.is_edited]
