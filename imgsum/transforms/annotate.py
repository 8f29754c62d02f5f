"""Asks a back end about texts or photos, each once across all runs."""

import time
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from typing import Any
from uuid import uuid4

import apache_beam as beam

from imgsum.annotators.backends import Backend
from imgsum.annotators.google.meters import Pace
from imgsum.schemas.ids import digest
from imgsum.schemas.samples import Sample
from imgsum.schemas.text import TextFacts
from imgsum.schemas.vision import PhotoFacts
from imgsum.schemas.work import PhotoAnswer, Question, TextAnswer
from imgsum.storage import files
from imgsum.storage.packs import PackReader, PackWriter
from imgsum.storage.tables import read_table, write_table
from imgsum.storage.units import PHOTO_ANSWERS, QUESTIONS, TEXT_ANSWERS, Table, Unit
from imgsum.transforms.base import Rows, Transform
from imgsum.transforms.joins import Lookup, keyed
from imgsum.transforms.pools import NO_POOL, MapUnits, Pool
from imgsum.transforms.tables import ReadFolder

_AT_ONCE = 64
# The most work that a kill loses. Each commit is one more file in the cache.
_FREE_COMMIT_SECONDS = 300
_PAID_COMMIT_SECONDS = 10


def text_question(text: str) -> Question:
    return Question(digest(text), text=text)


def photo_questions(sample: Sample) -> list[Question]:
    return [Question(photo.sha256, jpeg=photo.jpeg) for photo in sample.photos]


def answer_rank(answer: TextAnswer | PhotoAnswer) -> tuple[bool, str]:
    """A retry's answer replaces an error."""
    return answer.error is not None, repr(answer)


def cache_folder(backend: Backend) -> str:
    return f"work/cache/{backend.role}-{digest(backend.identity)[:12]}"


def answer_table(backend: Backend) -> Table[Any]:
    return PHOTO_ANSWERS if backend.role.endswith("vision") else TEXT_ANSWERS


class ReadAnswers(Transform):
    """All that a back end has answered in this output folder."""

    def __init__(self, root: str, backend: Backend) -> None:
        super().__init__()
        self._read = ReadFolder(files.join(root, cache_folder(backend)), answer_table(backend))

    def expand(self, start: Rows) -> Rows:
        return start | self._read


class Unanswered(Transform):
    """From `Question`s and answers: each question that has no answer yet, once."""

    def __init__(self, retry_errors: bool = False) -> None:
        super().__init__()
        self._retry_errors = retry_errors

    def expand(self, questions_and_answers: tuple[Rows, Rows]) -> Rows:
        questions, answers = questions_and_answers
        retry_errors = self._retry_errors
        distinct = keyed(questions, "KeyQuestions") | "Once" >> beam.CombinePerKey(_any_one)
        known = (
            answers
            | "Settled" >> beam.Filter(lambda answer: not (retry_errors and answer.error))
            | "Keys" >> beam.Map(lambda answer: (answer.key, True))
        )
        return (
            (distinct, known)
            | Lookup()
            | "Open" >> beam.FlatMapTuple(lambda question, known: [] if known else [question])
        )


def _any_one(questions: Iterable[Question | None]) -> Question | None:
    return next((question for question in questions if question), None)


class Ask(Transform):
    """From `Unit`s of questions: their answers are added to the back end's cache.

    Beam has no rate limit that workers share. So a metered back end's units are dealt into a fixed
    number of lanes, each with its share of the rate, and more workers cannot raise the total.
    """

    def __init__(self, root: str, backend: Backend, *, pool: Pool = NO_POOL) -> None:
        super().__init__()
        self._root, self._backend, self._pool = root, backend, pool

    def expand(self, units: Rows) -> Rows:
        root, backend = self._root, self._backend
        if backend.meter is None:
            return units | MapUnits(partial(_ask_freely, root, backend), self._pool)
        most, per_minute = backend.settings.google.lanes, backend.meter.per_minute

        def deal(units: list[Unit]) -> list[tuple[list[Unit], float]]:
            lanes = min(most, len(units))
            return [(units[lane::lanes], per_minute / lanes) for lane in range(lanes)]

        return (
            units
            | beam.combiners.ToList()
            | "Lanes" >> beam.FlatMap(deal).with_output_types(Any)
            | MapUnits(partial(_ask_in_lane, root, backend), self._pool)
        )


def answers_cached(root: str, backend: Backend) -> int:
    """A file's name holds its length, so that progress needs only a listing."""
    suffix = answer_table(backend).suffix
    paths = files.listing(files.join(root, cache_folder(backend)), suffix=suffix)
    return sum(int(path.removesuffix(suffix).rpartition("-")[2]) for path in paths)


def _ask_freely(root: str, backend: Backend, unit: Unit) -> Unit:
    _ask(root, backend, backend.open(), unit)
    return Unit("", {})


def _ask_in_lane(root: str, backend: Backend, lane: tuple[list[Unit], float]) -> Unit:
    units, per_minute = lane
    service = backend.open().paced(Pace(per_minute))
    for unit in units:
        _ask(root, backend, service, unit)
    return Unit("", {})


def _ask(root: str, backend: Backend, answerer: Any, unit: Unit) -> None:
    # A folder for each unit, so that a retried bundle finds what its last attempt was told.
    folder = f"{cache_folder(backend)}/{digest(unit.prefix)[:16]}"
    table = answer_table(backend)
    earlier = files.listing(files.join(root, folder), suffix=table.suffix)
    known = {answer.key for path in earlier for answer in read_table(path, table.record)}
    questions = [question for question in unit.rows(root, QUESTIONS) if question.key not in known]
    at_once = backend.meter.at_once if backend.meter else _AT_ONCE
    seconds = _PAID_COMMIT_SECONDS if backend.meter else _FREE_COMMIT_SECONDS
    jpegs, due = PackReader(root), time.monotonic() + seconds
    told: list[tuple[Question, Any]] = []
    with ExitStack() as ending:
        # Also after an error, which must not lose the answers before it.
        ending.callback(lambda: _commit(root, folder, table, told))
        ending.enter_context(jpegs)
        for start in range(0, len(questions), at_once):
            some = questions[start : start + at_once]
            found = answerer.annotate([jpegs.read(q.jpeg) if q.jpeg else q.text for q in some])
            told += zip(some, found, strict=True)
            if time.monotonic() > due:
                _commit(root, folder, table, told)
                told, due = [], time.monotonic() + seconds


def _commit(root: str, folder: str, table: Table[Any], told: list[tuple[Question, Any]]) -> None:
    # A name of its own for each attempt: answers must never point into another attempt's pack.
    prefix = f"{folder}/{uuid4().hex[:16]}-{len(told)}"
    # The pack closes first, since the table is what says that the answers are there.
    with PackWriter(root, f"{prefix}.pack") as vectors:
        answers = [_answer(question.key, facts, vectors) for question, facts in told]
    write_table(files.join(root, prefix + table.suffix), table.record, answers)


def _answer(
    key: str, facts: TextFacts | PhotoFacts, vectors: PackWriter
) -> TextAnswer | PhotoAnswer:
    if isinstance(facts, TextFacts):
        return TextAnswer(key, facts)
    return PhotoAnswer(
        key,
        embedding=None if facts.embedding is None else vectors.add_vector(facts.embedding),
        labels=list(facts.labels),
        label_scores=[float(score) for score in facts.label_scores],
        unsafe=float(facts.unsafe),
        error=facts.error,
    )
