"""Rewrites each Flatten into a form that Beam's Flink runner can translate."""

from typing import Any

import apache_beam as beam

from imgsum.engine.transform import Transform


class PortablePipeline(beam.Pipeline):  # type: ignore[misc]
    """Flink refuses a union of different coders, and Beam's fuser loses a Flatten's input that is
    also read elsewhere (apache/beam#34647). So each input and the output get an untyped identity
    step."""

    def apply(self, transform: Any, pvalueish: Any = None, label: str | None = None) -> Any:
        if type(transform) is beam.Flatten:
            transform, label = _EvenFlatten(), label or transform.label
        return super().apply(transform, pvalueish, label)


class _EvenFlatten(Transform):
    def expand(self, inputs: Any) -> Any:
        own = [rows | f"Input{place}" >> beam.Map(_same) for place, rows in enumerate(inputs)]
        return own | _Flatten() | "Output" >> beam.Map(_same)


def _same(row: Any) -> Any:
    return row


class _Flatten(beam.Flatten):  # type: ignore[misc]
    """A Flatten under another type, so that `PortablePipeline` does not replace it again."""
