"""What a model keeps of its training data, to judge its summaries and its test data by."""

import json
from dataclasses import dataclass
from itertools import chain, islice

import torch

from imgsum.schemas.errors import UsageError
from imgsum.summarizer.calibration import MAX_GROUPS, MAX_PHOTOS, Calibration, Curve, calibrate
from imgsum.summarizer.dataset import Dataset
from imgsum.summarizer.decoding import decode
from imgsum.summarizer.folder import RECORD, ModelFolder
from imgsum.summarizer.network import Network
from imgsum.summarizer.overlap import TrainedOn
from imgsum.summarizer.prototypes import Prototypes
from imgsum.summarizer.vocabulary import Vocabulary

VERSION = 1


@dataclass(frozen=True, slots=True)
class TrainingRecord:
    calibration: Calibration
    trained_on: TrainedOn


def make_record(dataset: Dataset, network: Network, vocabulary: Vocabulary) -> TrainingRecord:
    settings, groups = network.settings.training, dataset.groups("train")
    # Copied, or each would keep the whole batch that it was read in.
    sample = [g._replace(photos=g.photos[:MAX_PHOTOS].copy()) for g in islice(groups, MAX_GROUPS)]
    calibration = calibrate(sample)
    if validation := list(islice(dataset.groups("validation"), settings.max_validation)):
        decoded = decode(network, vocabulary, [group.photos for group in validation])
        calibration = calibration.tuned(validation, decoded)
    pairs = dataset.pairs("train") if settings.pretrain else ()
    return TrainingRecord(calibration, TrainedOn.of(chain(groups, pairs)))


def save_record(folder: ModelFolder, record: TrainingRecord) -> None:
    calibration = record.calibration
    tensors = {
        "means": torch.from_numpy(calibration.prototypes.means),
        "counts": torch.from_numpy(calibration.prototypes.counts),
        "trained_on": torch.from_numpy(record.trained_on.hashes),
    }
    fields = ("rows", "curves", "new_texts", "powers")
    notes = {name: json.dumps(getattr(calibration, name)) for name in fields}
    folder.save(RECORD, tensors, {"version": str(VERSION), **notes})


def load_record(folder: ModelFolder) -> TrainingRecord | None:
    if not folder.has(RECORD):
        return None
    tensors, notes = folder.load(RECORD)
    with folder.reading(RECORD):
        if int(notes["version"]) <= VERSION:
            calibration = Calibration(
                json.loads(notes["rows"]),
                Prototypes(tensors["means"].numpy(), tensors["counts"].numpy()),
                [Curve(*curve) for curve in json.loads(notes["curves"])],
                json.loads(notes["new_texts"]),
                tuple(json.loads(notes["powers"])),
            )
            return TrainingRecord(calibration, TrainedOn(tensors["trained_on"].numpy()))
    raise UsageError(f"{folder.path} was written by a newer imgsum: upgrade to read it")
