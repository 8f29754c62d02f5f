"""A model that `train` has finished, loaded from its folder."""

import json
import math
from collections.abc import Sequence

import torch

from imgsum.schemas.errors import UsageError
from imgsum.schemas.vision import Vector
from imgsum.summarizer.decoding import decode
from imgsum.summarizer.folder import WEIGHTS, ModelFolder
from imgsum.summarizer.network import Network, best_device
from imgsum.summarizer.summary import Summary, doubt_at
from imgsum.summarizer.training_record import load_record
from imgsum.summarizer.vocabulary import Vocabulary

UNLIKE = "the photos are unlike the training data, so the summary may be wrong"


class TrainedModel:
    def __init__(self, folder: ModelFolder) -> None:
        self.path = folder.path
        self.card = card = folder.card()
        if not folder.has(WEIGHTS):
            raise UsageError(
                f"the training of {folder.path} has not finished: "
                "run the same `imgsum train` again to resume it"
            )
        saved = folder.load(WEIGHTS)
        with folder.reading(WEIGHTS), torch.random.fork_rng(devices=[]):
            self.vocabulary = Vocabulary(json.loads(saved.notes["tokens"]))
            self.network = Network(card.settings, card.embedding_size, len(self.vocabulary))
            self.network.load_state_dict(saved.tensors)
        self.network.to(best_device())
        self.record = load_record(folder)

    def name(self, groups: Sequence[Vector]) -> list[Summary]:
        summaries = []
        decoded_groups = decode(self.network, self.vocabulary, groups)
        for group, decoded in zip(groups, decoded_groups, strict=True):
            if math.isnan(decoded.likelihood):
                raise UsageError(f"the weights in {self.path} give NaN: train the model anew")
            photos = group[: self.card.settings.features.max_photos]
            confidence, note = None, None
            if self.record:
                confidence, unlike = self.record.calibration.judge(photos, decoded)
                note = UNLIKE if unlike else doubt_at(confidence)
            summaries.append(Summary(decoded.text, confidence, len(photos), note))
        return summaries
