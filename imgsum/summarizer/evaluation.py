"""Scores a summarizer on a split, beside its baselines."""

import os
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np
from tqdm import tqdm

from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.vision import EmbeddingModel
from imgsum.summarizer import baselines
from imgsum.summarizer.dataset import Dataset
from imgsum.summarizer.folder import describe
from imgsum.summarizer.metrics import Scores, score
from imgsum.summarizer.overlap import TrainedOn
from imgsum.summarizer.photo_folders import Embedder
from imgsum.summarizer.summarizer import Summarizer
from imgsum.summarizer.zero_shot import ZeroShotNamer

_SPLITS = ("train", "validation", "test")
_GROUPS_AT_ONCE = 1024


@dataclass(frozen=True, slots=True)
class Evaluation:
    scores: dict[str, Scores]
    """Of `model`, of `commonest` and `nearest` if the build has training groups, and of
    `zero_shot` if a SigLIP model embedded it. All are on the groups of `predictions`."""
    predictions: list[dict[str, str]]
    """For each scored group its `id`, its `reference`, and a summary under each key of `scores`."""
    trained_on: list[str] | None = None
    """The ids of the groups that the model has trained on, which are scored only in the train
    split. None when that cannot be told."""
    unseen_scores: Scores | None = None
    """The model's scores on the other groups, when some were trained on and some not."""
    notes: list[str] = field(default_factory=list)
    """What a reader of the scores must know."""


def evaluate(
    model: Summarizer | str | os.PathLike[str],
    data: str | os.PathLike[str],
    *,
    split: str = "test",
    shuffle: bool = False,
    progress: bool = True,
) -> Evaluation:
    """Score a model on one split of the build in `data`. `shuffle` reorders each group's photos.

    Groups that the model has trained on are left out, unless the split is "train".
    """
    summarizer = model if isinstance(model, Summarizer) else Summarizer(model)
    dataset = Dataset(os.fspath(data))
    _check(summarizer, dataset, split)
    groups = dataset.groups(split)

    notes: list[str] = []
    training_photos = _training_photos(summarizer, dataset, notes)
    namer = _zero_shot(dataset.embedding, notes)
    chance = np.random.default_rng(0)
    ids, references, directions, zero_shot = [], [], [], []
    seen: dict[str, None] = {}
    summaries: dict[str, list[str]] = {"model": []}
    remaining = iter(tqdm(groups, desc="summarizing", unit="group", delay=2, disable=not progress))
    while some := list(islice(remaining, _GROUPS_AT_ONCE)):
        seen |= {g.id: None for g in some if training_photos and training_photos.holds(g)}
        some = [group for group in some if split == "train" or group.id not in seen]
        ids += [group.id for group in some]
        references += [group.text for group in some]
        directions += [baselines.direction(group.photos) for group in some]
        zero_shot += [namer.name(group.photos).text for group in some] if namer else []
        summaries["model"] += summarizer.summarize_embeddings(
            chance.permutation(group.photos) if shuffle else group.photos for group in some
        )
    if not ids:
        raise UsageError(
            f"the model has trained on all {len(seen):,} {split} groups of {dataset.folder}, so "
            "there is nothing to score: choose another --split or another build"
        )

    if training := dataset.groups("train"):
        summaries["commonest"] = [baselines.commonest(training.texts())] * len(ids)
        searched = tqdm(training, desc="baselines", unit="group", delay=2, disable=not progress)
        summaries["nearest"] = baselines.nearest(np.stack(directions), searched)
    if namer:
        summaries["zero_shot"] = zero_shot

    unseen = [number for number, name in enumerate(ids) if name not in seen]
    unseen_scores = None
    if seen:
        notes.append(_overlap_note(len(seen), len(groups), split))
    if seen and unseen:
        texts = [summaries["model"][number] for number in unseen]
        unseen_scores = score(texts, [references[number] for number in unseen])
    columns = {"id": ids, "reference": references, **summaries}
    return Evaluation(
        scores={name: score(texts, references) for name, texts in summaries.items()},
        predictions=[
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ],
        trained_on=list(seen) if training_photos else None,
        unseen_scores=unseen_scores,
        notes=notes,
    )


def _training_photos(
    summarizer: Summarizer, dataset: Dataset, notes: list[str]
) -> TrainedOn | None:
    model = summarizer._trained
    if model is None:
        return None
    if model.record:
        return model.record.trained_on
    if model.card.data == dataset.training_fingerprint():
        pairs = dataset.pairs("train") if model.card.settings.training.pretrain else ()
        return TrainedOn.of(chain(dataset.groups("train"), pairs))
    notes.append(
        "the model was trained on another build or split, and may have trained on these groups: "
        "to have that checked, run the `imgsum train` that made it once more"
    )
    return None


def _overlap_note(seen: int, total: int, split: str) -> str:
    effect = "its scores overstate what it does on new photos"
    return (
        f"the model has trained on {seen:,} of the {total:,} {split} groups (half or more of their "
        f"photos), so {effect if split == 'train' else 'only the others are scored'}"
    )


def _zero_shot(embedding: EmbeddingModel, notes: list[str]) -> ZeroShotNamer | None:
    # A hub name or a folder. A back end of the user's own is "module:factory", with no revision.
    if not (embedding.revision and ("/" in embedding.name or os.path.isdir(embedding.name))):
        return None
    try:
        return ZeroShotNamer(Embedder(embedding).embed_texts)
    except ImgsumError as error:
        notes.append(f"no zero-shot baseline: {error}")
        return None


def _check(summarizer: Summarizer, dataset: Dataset, split: str) -> None:
    if split not in _SPLITS:
        raise UsageError(f"unknown split {split!r}: choose one of {', '.join(_SPLITS)}")
    if dataset.embedding != summarizer.embedding:
        raise UsageError(
            f"{dataset.folder} was embedded with {describe(dataset.embedding)}, "
            f"but the model was trained on embeddings by {describe(summarizer.embedding)}"
        )
    if not dataset.groups(split):
        sizes = ", ".join(f"{name} has {len(dataset.groups(name)):,}" for name in _SPLITS)
        raise UsageError(
            f"the {split} split of {dataset.folder} is empty, so there is nothing to score "
            f"({sizes} groups): choose another --split, or build with a larger [split] share"
        )
