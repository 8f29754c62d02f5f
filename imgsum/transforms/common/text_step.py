"""What the steps that clean titles, alt texts and product names have in common."""

from collections.abc import Iterator, Sequence
from typing import Any

import apache_beam as beam

from imgsum.filters.rule_failures import attempt
from imgsum.filters.text.cleaning import Dirty, cleaned, part_to_read, refusal
from imgsum.filters.text.profanity import profanity_revision
from imgsum.filters.text.screening import screen_alt
from imgsum.models.backends import tagger_backend
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import Cleaned, Tagging, TextFacts
from imgsum.schemas.work import Failure, TextAnnotation
from imgsum.transforms.common.annotate import text_facts
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.step import ModelStep

_ROWS_AT_ONCE = 32


class TextStep(ModelStep):
    """A step that runs the tagger, and asks the Language back end too if the settings name one."""

    role = "language"
    reads = "summary", "alt_text", "google.profanity"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._tagger = tagger_backend(settings)

    def texts_of(self, row: Any, annotations: Any) -> list[Dirty]:
        """The texts of a row to clean."""
        raise NotImplementedError

    def key(self, build: Build) -> object:
        return super().key(build), self._tagger.identity, profanity_revision()

    def cleaning(self, annotated: Any) -> Any:
        """Takes each row with its annotations, and gives it with its cleaned `texts_of`, or with a
        `Failure`. The tagger is faster on the texts of several rows at once."""
        batches = annotated | beam.BatchElements(_ROWS_AT_ONCE, _ROWS_AT_ONCE)
        return batches | "Clean" >> beam.FlatMap(self.clean_rows)

    def clean_rows(self, rows: Sequence[Any]) -> list[tuple[Any, list[Cleaned] | Failure]]:
        found = attempt(lambda: list(self._clean_together(rows)))
        if not isinstance(found, Failure):
            return list(found)
        if len(rows) == 1:
            return [(rows[0][0], found)]
        return [result for row in rows for result in self.clean_rows([row])]

    def facts_from(self, annotation: TextAnnotation | None) -> TextFacts | None:
        return text_facts(annotation, self.settings) if self.settings.language.is_asked else None

    def asks_about(self, alt: str) -> bool:
        is_asked = self.settings.language.is_asked
        return is_asked and attempt(screen_alt, alt, self.settings.alt_text) is None

    def _clean_together(self, rows: Sequence[Any]) -> Iterator[tuple[Any, list[Cleaned]]]:
        texts = [self.texts_of(*row) for row in rows]
        results = iter(self._clean([text for some in texts for text in some]))
        for (row, _), some in zip(rows, texts, strict=True):
            yield row, [next(results) for _ in some]

    def _clean(self, texts: Sequence[Dirty]) -> list[Cleaned]:
        settings = self.settings
        refusals = [refusal(text, settings) for text in texts]
        usable = [text for text, refused in zip(texts, refusals, strict=True) if not refused]
        parts = [part_to_read(text.text, settings) for text in usable]
        taggings: list[Tagging] = self._tagger.open().tag(parts) if parts else []
        results = (cleaned(*pair, settings) for pair in zip(usable, taggings, strict=True))
        return [refused or next(results) for refused in refusals]
