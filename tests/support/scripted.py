"""Back ends whose answers a test decides: a photo shows what its copyright notice says."""

import hashlib
import io
import os

import numpy as np
from PIL import ExifTags, Image

from imgsum.schemas.text import TextFacts
from imgsum.schemas.vision import PhotoFacts

SETTINGS = {
    "language": {"backend": "tests.support.scripted:Language"},
    "vision": {"backend": "tests.support.scripted:Vision"},
    "split": {"validation": 0.0, "test": 0.0},
}
LANGUAGE_TOML = f'[language]\nbackend = "{SETTINGS["language"]["backend"]}"\n'
VISION_TOML = f'[vision]\nbackend = "{SETTINGS["vision"]["backend"]}"\n'
DIMENSIONS = 768


def settings(**sections):
    merged = {name: dict(values) for name, values in SETTINGS.items()}
    for name, values in sections.items():
        merged[name] = merged.get(name, {}) | values if isinstance(values, dict) else values
    return merged


def vector(text):
    seed = int.from_bytes(hashlib.sha256(text.encode()).digest()[:4])
    values = np.random.default_rng(seed).normal(size=DIMENSIONS).astype(np.float32)
    return values / np.linalg.norm(values)


def _record(kind, items):
    """Notes each question in the file that SCRIPTED_LOG names."""
    if path := os.environ.get("SCRIPTED_LOG"):
        with open(path, "a") as log:
            log.writelines(f"{kind} {item}\n" for item in items)


class Language:
    def __init__(self, settings):
        pass

    def annotate(self, texts):
        _record("text", texts)
        return [TextFacts(error="refused" if "Unanswerable" in text else None) for text in texts]


class Vision:
    def __init__(self, settings):
        pass

    def annotate(self, photos):
        _record("photo", [hashlib.sha256(photo).hexdigest() for photo in photos])
        return [self._facts(photo) for photo in photos]

    def embed_texts(self, texts):
        return np.stack([vector(text) for text in texts])

    def _facts(self, photo):
        notice = Image.open(io.BytesIO(photo)).getexif()[ExifTags.Base.Copyright]
        shows, _, seed = notice.partition("#")
        if shows == "flaky" and not os.environ.get("SCRIPTED_RECOVERED"):
            return PhotoFacts(error="unavailable")
        embedding = vector(shows) + 0.5 * vector(f"{shows}{seed}")
        return PhotoFacts(
            embedding / np.linalg.norm(embedding),
            labels=[shows, *(f"filler{n}" for n in range(9))],
            label_scores=[0.9, *[0.5] * 9],
            unsafe=float(shows == "explicit"),
        )
