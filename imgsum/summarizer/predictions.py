"""Scores any model's answers against a dataset's summaries, or against the answers of its tasks."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

from imgsum.schemas.errors import ImgsumError, UsageError, harmless
from imgsum.schemas.manifest import Manifest
from imgsum.schemas.samples import Split
from imgsum.schemas.shards import EMBEDDING_COLUMNS, PIXEL_COLUMNS
from imgsum.schemas.task_names import Task
from imgsum.storage.manifest import read_manifest
from imgsum.storage.shards import read_shard
from imgsum.storage.shards.task_rows import answer_in
from imgsum.summarizer.metrics import Scores, score
from imgsum.summarizer.predictions_file import read_predictions

_IDS_NAMED = 5


@dataclass(frozen=True, slots=True)
class PredictionScores(Scores):
    semantic: float | None
    """The mean cosine between the sentence embeddings of an answer and its reference. None if the
    model for it cannot be had."""


@dataclass(frozen=True, slots=True)
class PredictionsEvaluation:
    scores: dict[str, PredictionScores]
    """The summaries' scores are under `predictions`, and any other task's under its name."""
    predictions: list[dict[str, str]]
    """For each scored row its `id`, `task`, `reference` and `prediction`."""
    missing: list[str]
    """The ids of the rows that have no answer. They are scored as empty answers."""
    unknown: list[str]
    """The ids in the file that the split does not have."""
    notes: list[str]
    """What a reader of the scores must know."""


class _Reference(NamedTuple):
    id: str
    task: str
    text: str


def evaluate_predictions(
    predictions: str | os.PathLike[str], data: str | os.PathLike[str], *, split: str = "test"
) -> PredictionsEvaluation:
    """Score a file of JSON lines, each with an `id` and a `summary`, on one split of `data`."""
    if split not in list(Split):
        raise UsageError(f"unknown split {split!r}: choose one of {', '.join(Split)}")
    path, folder = os.fspath(predictions), os.fspath(data)
    answers, manifest = read_predictions(path), read_manifest(folder)
    every = list(_references(folder, manifest, split))
    known = {reference.id for reference in every}
    unknown = [name for name in answers if name not in known]
    attempted = {reference.task for reference in every if reference.id in answers}
    references = [reference for reference in every if reference.task in attempted]
    missing = [reference.id for reference in references if reference.id not in answers]
    if len(unknown) == len(answers):
        raise UsageError(
            f"none of the ids in {path} is in the {split} split of {folder}: "
            + _where_else(answers, folder, manifest)
        )
    notes = []
    if missing:
        counted = f"{len(missing):,} of {len(references):,}"
        notes.append(f"no answer, and so a score of 0, for {counted} ids: {_some(missing)}")
    if unknown:
        counted = f"{len(unknown):,} of the file's ids"
        notes.append(f"the {split} split lacks {counted}, which are not scored: {_some(unknown)}")
    rows = [
        {"id": name, "task": task, "reference": text, "prediction": answers.get(name, "")}
        for name, task, text in references
    ]
    return PredictionsEvaluation(_scores(rows, notes), rows, missing, unknown, notes)


def _references(folder: str, manifest: Manifest, split: str) -> Iterator[_Reference]:
    for shard in manifest.shards:
        if shard.table in ("groups", "tasks") and shard.split == split:
            for row in read_shard(folder, shard, PIXEL_COLUMNS + EMBEDDING_COLUMNS):
                if shard.table == "tasks":
                    yield _Reference(row["id"], row["task"], answer_in(row))
                else:
                    yield _Reference(row["id"], Task.SUMMARIZE.value, row["summary"])


def _where_else(answers: Mapping[str, str], folder: str, manifest: Manifest) -> str:
    for split in reversed(Split):
        if any(row.id in answers for row in _references(folder, manifest, split)):
            return f"pass --split {split}, which has some"
    return f"no split has any of them, such as {_some(list(answers))}"


def _some(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _IDS_NAMED:,} more" if len(ids) > _IDS_NAMED else ""
    return harmless(", ".join(ids[:_IDS_NAMED])) + more


def _scores(rows: Sequence[Mapping[str, str]], notes: list[str]) -> dict[str, PredictionScores]:
    from imgsum.summarizer.semantic import SentenceEncoder  # It takes seconds to import.

    try:
        encoder = SentenceEncoder()
    except ImgsumError as error:
        encoder = None
        notes.append(f"no semantic score: {error}")
    scores = {}
    for task in Task:
        if not (of_task := [row for row in rows if row["task"] == task]):
            continue
        name = "predictions" if task is Task.SUMMARIZE else task.value
        texts = [_bare(row["prediction"]) for row in of_task]
        references = [_bare(row["reference"]) for row in of_task]
        semantic = encoder.similarity(texts, references) if encoder else None
        scores[name] = PredictionScores(**asdict(score(texts, references)), semantic=semantic)
    return scores


def _bare(text: str) -> str:
    """Without the quotes and the full stop that a chat model puts around its answer."""
    return " ".join(text.encode(errors="replace").decode().split()).strip(' "“”*.!。')
