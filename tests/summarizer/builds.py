"""Small builds of made-up embeddings: each kind of goods is a cluster."""

import numpy as np

from benchmarks.summarizer_data import write_build
from imgsum.schemas.vision import EmbeddingModel

EMBEDDING = EmbeddingModel("made-up", "1" * 40, 160)
SIZE = 24
KINDS = ["boots", "men's t-shirts", "wedding bands", "lamps & shades"]
_CENTRES = np.random.default_rng(0).normal(size=(len(KINDS), SIZE))


def photos_of(kind, count, chance):
    photos = _CENTRES[KINDS.index(kind)] + 0.4 * chance.normal(size=(count, SIZE))
    return (photos / np.linalg.norm(photos, axis=1, keepdims=True)).astype(np.float32)


def make_build(folder, train=40, validation=0, test=12, pairs=20, seed=0, embedding=EMBEDDING):
    chance = np.random.default_rng(seed)

    def kinds(count):
        return enumerate(KINDS[i % len(KINDS)] for i in range(count))

    tables = {
        ("groups", split): [
            {
                "id": f"{split}-{i}",
                "summary": kind,
                "embeddings": list(photos_of(kind, chance.integers(5, 9), chance)),
            }
            for i, kind in kinds(count)
        ]
        for split, count in {"train": train, "validation": validation, "test": test}.items()
    }
    tables["alt_text", "train"] = [
        {"id": f"pair-{i}", "caption": f"new {kind}", "embedding": photos_of(kind, 1, chance)[0]}
        for i, kind in kinds(pairs)
    ]
    write_build(folder, tables, embedding, shard_rows=7)
    return str(folder)


def tiny(**training):
    """Settings that train in under a second."""
    return {
        "features": {"dimensions": 8},
        "network": {"width": 16, "feedforward": 16, "heads": 2},
        "text": {"max_tokens": 6},
        "training": {"steps": 80, "pretrain_steps": 10, "batch_size": 8, "learning_rate": 0.02}
        | training,
    }
