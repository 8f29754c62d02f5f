"""What the steps that clean titles, alt texts and product names have in common."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import apache_beam as beam

from imgsum.engine.jobs import Checkpoint
from imgsum.engine.progress import note
from imgsum.engine.transform import ThreadedDoFn, Unfuse
from imgsum.filters.rule_failures import attempt
from imgsum.filters.text.cleaning import (
    Dirty,
    cleaned,
    llm_tagging,
    part_to_read,
    refusal,
    without_translation,
)
from imgsum.filters.text.profanity import profanity_revision
from imgsum.filters.text.screening import screen_alt
from imgsum.models.backends import tagger_backend
from imgsum.schemas.ids import digest
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import Cleaned, ShopText, Tagging, TextKind
from imgsum.schemas.work import AnnotationRequest, Failure, TextAnnotation
from imgsum.transforms.common.annotate import WithTextAnnotations, text_facts, text_request
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.step import ModelStep

TAGGED = "tagged characters"
_ROWS_AT_ONCE = 128


class TextStep(ModelStep):
    """A step that runs the tagger, and asks the Language back end too if the settings name one."""

    role = "language"
    reads: Sequence[str] = "summary", "alt_text", "google.profanity"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._tagger = tagger_backend(settings)

    def texts_of(self, row: Any) -> list[Dirty]:
        """The texts of a row to clean."""
        raise NotImplementedError

    def key(self, build: Build) -> object:
        return super().key(build), self._tagger.identity, profanity_revision()

    def requests(self, row: Any) -> list[AnnotationRequest]:
        if not self.settings.language.is_asked:
            return []
        found = attempt(lambda: [self._request(text) for text in self.texts_of(row)])
        # Cleaning meets the same failure, and drops the row for it.
        return [] if isinstance(found, Failure) else [request for request in found if request]

    def answers(self, flow: Flow) -> Any:
        answers = super().answers(flow)
        if self.settings.language.is_llm:
            flow.plan.count(self.name, answers, lambda answer: [(f"llm/{_verdict(answer)}", 1)])
        else:
            flow.plan.count(self.name, flow.rows, self._characters)
        return answers

    def finish(self, build: Build, job: Checkpoint) -> None:
        # A paid step starts a job, so the job's counts are this step's alone.
        valid, invalid = job.counts["llm/valid"], job.counts["llm/invalid"]
        if invalid > valid:
            note(
                f"Warning: {self.settings.llm.model} gave no valid answer for {invalid:,} of "
                f"{valid + invalid:,} {self.things}, so the tagger cleaned those. Try a larger "
                "model, or raise llm.reasoning_tokens if this one thinks before it answers."
            )

    def cleaning(self, rows_and_annotations: tuple[Any, Any]) -> Any:
        """Gives each row with its cleaned `texts_of`, or with a `Failure`. The tagger is faster on
        the texts of several rows at once."""
        annotated = rows_and_annotations | WithTextAnnotations(self.requests)
        return (
            annotated
            | "Before" >> Unfuse()
            | beam.BatchElements(_ROWS_AT_ONCE, _ROWS_AT_ONCE)
            | "Clean" >> beam.ParDo(_Clean(self))
            | "After" >> Unfuse()
        )

    def clean_rows(self, rows: Sequence[Any]) -> list[tuple[Any, list[Cleaned] | Failure]]:
        self._tagger.open()  # A model that cannot load must stop the job, and not drop every row.
        found = attempt(lambda: list(self._clean_together(rows)))
        if not isinstance(found, Failure):
            return list(found)
        if len(rows) == 1:
            return [(rows[0][0], found)]
        return [result for row in rows for result in self.clean_rows([row])]

    def _characters(self, row: Any) -> Iterator[tuple[str, int]]:
        """How much the tagger has to read, for the estimate of a sampled run."""
        if not isinstance(texts := attempt(self.texts_of, row), Failure):
            yield TAGGED, sum(len(part_to_read(one.text, self.settings).text) for one in texts)

    def _request(self, dirty: Dirty) -> AnnotationRequest | None:
        """What the back end is asked about a text, if anything."""
        text, settings = dirty.text, self.settings
        if not (text.text and settings.language.is_asked):
            return None
        if settings.language.is_llm:
            if refusal(dirty, settings):
                return None
            # Another text of its call may have swayed an answer, so no other site shares it.
            site, part = text.evidence.host, part_to_read(text, settings).text
            return AnnotationRequest(digest(site, part), text=part, site=site)
        is_usable_alt = text.kind is TextKind.ALT and not screen_alt(text.text, settings.alt_text)
        is_asked = is_usable_alt or text.kind is TextKind.TITLE
        return text_request(text.text, dirty.language) if is_asked else None

    def _with_facts(self, dirty: Dirty, annotations: Mapping[str, TextAnnotation]) -> Dirty:
        if (request := self._request(dirty)) is None:
            return dirty
        return replace(dirty, facts=text_facts(annotations.get(request.key), self.settings))

    def _clean_together(self, rows: Sequence[Any]) -> Iterator[tuple[Any, list[Cleaned]]]:
        texts = [
            [self._with_facts(text, known) for text in self.texts_of(row)] for row, known in rows
        ]
        results = iter(self._clean([text for some in texts for text in some]))
        for (row, _), some in zip(rows, texts, strict=True):
            yield row, [next(results) for _ in some]

    def _clean(self, texts: Sequence[Dirty]) -> list[Cleaned]:
        settings = self.settings
        refusals = [refusal(text, settings) for text in texts]
        usable = [text for text, refused in zip(texts, refusals, strict=True) if not refused]
        answered = [llm_tagging(text, settings) for text in usable]
        left = [text for text, answer in zip(usable, answered, strict=True) if not answer]
        parts = [part_to_read(_as_tagged(text), settings) for text in left]
        tagged: Iterator[Tagging] = iter(self._tagger.open().tag(parts) if parts else [])
        taggings = [answer or next(tagged) for answer in answered]
        results = (
            cleaned(text, without_translation(text, tagging), settings)
            for text, tagging in zip(usable, taggings, strict=True)
        )
        return [refused or next(results) for refused in refusals]


class _Clean(ThreadedDoFn):
    """Runs in threads, so that a local run loads the tagger once and not in every process."""

    def __init__(self, step: TextStep) -> None:
        self._step = step

    def process(self, rows: Sequence[Any]) -> Iterator[Any]:
        yield from self._step.clean_rows(rows)


def _as_tagged(dirty: Dirty) -> ShopText:
    return replace(dirty.text, kind=TextKind.NAME) if dirty.is_product_name else dirty.text


def _verdict(answer: TextAnnotation) -> str:
    if answer.error:
        return "failed"
    return "invalid" if answer.facts.marks is None else "valid"
