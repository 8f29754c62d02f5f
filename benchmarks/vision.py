"""Image annotation on one core, decoding included, beside transformers' own fp32 SigLIP.

python benchmarks/vision.py PHOTOS [--accuracy] [--input-size N] [--precision P]

PHOTOS is a folder whose index.csv has the columns `file`, `goods`, `broader` and `name`. --accuracy
runs both sides on every photo, which takes a quarter of an hour for a thousand.
"""

import argparse
import csv
import itertools
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoTokenizer, SiglipImageProcessorPil, SiglipModel
from transformers.utils import logging

from imgsum.filters.grounding import Claim, GroundingSettings, ground_all
from imgsum.models.hub import model_files
from imgsum.models.local_vision import LocalVision
from imgsum.models.siglip.hardware import choose_hardware
from imgsum.models.siglip.prompts import sentence
from imgsum.schemas.settings.vision import SafetySettings, VisionSettings
from imgsum.schemas.vision import PhotoFacts, Vector

BATCH = 8
ROUNDS = 6
GROUP_SIZES = (5, 8, 12, 24)
ON_CPU = VisionSettings(device="cpu")


class Peer:
    def __init__(self, model: str) -> None:
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        folder = model_files(model).folder
        self._model = SiglipModel.from_pretrained(folder, dtype=torch.float32)
        self._prepare = SiglipImageProcessorPil.from_pretrained(folder)
        self._tokenize = AutoTokenizer.from_pretrained(folder)

    @torch.inference_mode()
    def embed_photos(self, photos: Sequence[bytes]) -> Vector:
        images = [Image.open(BytesIO(photo)).convert("RGB") for photo in photos]
        pooled = self._model.vision_model(**self._prepare(images, return_tensors="pt"))
        return torch.nn.functional.normalize(pooled.pooler_output).numpy()

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> Vector:
        sentences = [sentence(text) for text in texts]
        ids = self._tokenize(sentences, padding="max_length", return_tensors="pt").input_ids
        return torch.nn.functional.normalize(self._model.text_model(ids).pooler_output).numpy()


def run(
    photos: Path, accuracy: bool = False, settings: VisionSettings = ON_CPU
) -> list[tuple[str, str]]:
    torch.set_num_threads(1)
    with (photos / "index.csv").open(encoding="utf-8", newline="") as file:
        index = list(csv.DictReader(file))
    files = [(photos / row["file"]).read_bytes() for row in index]
    ours, peer = LocalVision(settings, SafetySettings()), Peer(settings.model)
    rows = _speed(ours, peer, files, settings)
    if accuracy:
        facts = ours.annotate(files)
        rows += _accuracy(ours, peer, files, facts, [row["goods"] for row in index])
        rows += _grounding(facts, index, ours)
    return rows


def _speed(
    ours: LocalVision, peer: Peer, files: list[bytes], settings: VisionSettings
) -> list[tuple[str, str]]:
    """The two take turns, so that a busy machine slows both alike."""
    chance = random.Random(0)
    batches = [chance.choices(files, k=BATCH) for _ in range(1 + ROUNDS)]
    rates = [(_rate(ours.annotate, b), _rate(peer.embed_photos, b)) for b in batches][1:]
    our_rate, peer_rate = (statistics.median(side) for side in zip(*rates, strict=True))
    ratio = statistics.median(ours_now / peer_now for ours_now, peer_now in rates)
    path = f"{choose_hardware(settings).precision} at {settings.input_size} px"
    return [
        (f"Image annotation, {path}", f"{our_rate:.1f} photos/s a core"),
        ("transformers' fp32 SigLIP", f"{peer_rate:.1f} photos/s a core"),
        ("Image annotation beside transformers", f"{ratio:.1f}×"),
    ]


def _rate(work: Callable[[Sequence[bytes]], object], batch: list[bytes]) -> float:
    start = time.process_time()
    work(batch)
    return len(batch) / (time.process_time() - start)


def _accuracy(
    ours: LocalVision, peer: Peer, files: list[bytes], facts: list[PhotoFacts], goods: list[str]
) -> list[tuple[str, str]]:
    kinds = sorted(set(goods))
    our_photos = np.stack([photo.embedding for photo in facts])
    starts = range(0, len(files), BATCH)
    peer_photos = np.concatenate([peer.embed_photos(files[at : at + BATCH]) for at in starts])

    def right(embeddings: Vector, labels: Vector) -> str:
        return f"{np.mean(np.array(kinds)[(embeddings @ labels.T).argmax(1)] == goods):.1%}"

    alarms = sum(photo.unsafe >= SafetySettings().threshold for photo in facts)
    own_kinds = (ours.embed_texts(goods) * our_photos).sum(1)
    return [
        (f"{len(kinds)}-way accuracy", right(our_photos, ours.embed_texts(kinds))),
        (f"{len(kinds)}-way accuracy of transformers", right(peer_photos, peer.embed_texts(kinds))),
        ("Mean cosine between the two", f"{(our_photos * peer_photos).sum(1).mean():.2f}"),
        ("Safety false alarms", f"{alarms} of {len(files):,}"),
        ("Own kind over safety's floor", f"{np.mean(own_kinds > ours.safety_floor):.1%}"),
    ]


def _grounding(
    facts: list[PhotoFacts], index: list[dict[str, str]], vision: LocalVision
) -> list[tuple[str, str]]:
    """Groups of one kind of goods, each tried under the name of every kind."""
    broader = {row["goods"]: row["broader"] for row in index}
    chance, settings = random.Random(0), GroundingSettings()
    embed, rivals = vision.embed_texts, vision.rivals
    held = defaultdict(list)

    def holds(claim: Claim) -> bool:
        return ground_all([claim], embed, settings, rivals)[0].holds

    for kind, size in itertools.product(sorted(broader), GROUP_SIZES):
        photos = [photo for photo, row in zip(facts, index, strict=True) if row["goods"] == kind]
        group = chance.sample(photos, min(size, len(photos)))
        cases = dict.fromkeys(broader, "an unrelated kind")
        if family := broader[kind]:
            cases |= {other: "a related kind" for other in broader if broader[other] == family}
            cases[family] = "a broader kind"
        for summary, case in (cases | {kind: "their own kind"}).items():
            held[case].append(holds(Claim(summary, group, goods=[summary])))
    held["their product's name"] = [
        holds(Claim(row["name"] or row["goods"], [photo], is_caption=True))
        for photo, row in zip(facts[::4], index[::4], strict=True)
    ]
    return [
        (f"Photos kept under {case}", f"{np.mean(kept):.1%} of {len(kept):,}")
        for case, kept in sorted(held.items())
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--accuracy", action="store_true")
    parser.add_argument("--input-size", type=int, default=ON_CPU.input_size)
    parser.add_argument("--precision", default=ON_CPU.precision)
    args = parser.parse_args()
    settings = VisionSettings(device="cpu", input_size=args.input_size, precision=args.precision)
    for label, figure in run(args.photos, args.accuracy, settings):
        print(f"{label:<42} {figure}")


if __name__ == "__main__":
    main()
