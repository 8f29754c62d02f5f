"""How well faces and banners are found in the shops' photos, and what that costs.

python -m benchmarks.detectors SHARED
"""

import hashlib
import sys
import time
import tomllib
from pathlib import Path

import numpy as np
from fastwarc.warc import ArchiveIterator, WarcRecordType

from benchmarks.page_quality import is_set_aside, load_lines
from imgsum.extract.images import writing
from imgsum.extract.images.faces import blurred, count_faces
from imgsum.extract.images.image import CheckedPhoto, read_photo
from imgsum.extract.images.jpeg import Jpeg
from imgsum.schemas.settings.images import ImageLimits

# In the order of their hashes, the first photos were used to tune, and the next ones are scored.
TUNED, LABELLED = 600, 1200
LABELS = tomllib.loads(Path(__file__).with_name("photo_labels.toml").read_text())


def shop_photos(shared: Path) -> dict[str, bytes]:
    """The usable photos of shops/ and corpus/ as JPEGs, in the order of their files' hashes."""
    pages = load_lines(shared / "data/corpus/labels.jsonl")
    sites = {url: page["site"] for page in pages for url in page.get("files") or ()}
    photos = {}
    for folder in ("shops", "corpus"):
        with (shared / "data" / folder / "photos.warc.gz").open("rb") as file:
            for record in ArchiveIterator(file, record_types=WarcRecordType.response):
                site = sites.get(record.headers["WARC-Target-URI"].strip("<>"))
                if folder == "corpus" and (not site or is_set_aside(site)):
                    continue
                photo = read_photo(data := record.reader.read(), ImageLimits(convert=True))
                if isinstance(photo, CheckedPhoto):
                    photos[hashlib.sha256(data).hexdigest()[:8]] = photo.jpeg
    return dict(sorted(photos.items()))


def timed(name, measure, inputs):
    began = time.process_time()
    results = {key: measure(value) for key, value in inputs.items()}
    print(f"{name}: {1000 * (time.process_time() - began) / len(inputs):.1f} ms of CPU a photo")
    return results


def by_label(results, label):
    """The results of the photos that have the label, and of those that surely do not."""
    have, unsure = (set(LABELS[name].split()) for name in (label, f"{label}_unsure"))
    others = [result for key, result in results.items() if key not in have | unsure]
    return np.array([results[key] for key in have & results.keys()]), np.array(others)


def print_rates(name, found, label):
    right, wrong = by_label(found, label)
    print(f"{name}: finds {right.sum()} of {len(right)}, and {wrong.sum()} of {len(wrong)} others")


def main(shared: Path) -> None:
    jpegs = dict(list(shop_photos(shared).items())[TUNED:LABELLED])
    images = timed("decoding", lambda jpeg: Jpeg(jpeg).preview(writing.SIDE), jpegs)
    print_rates("faces > 0", timed("faces", lambda i: count_faces(i) > 0, images), "faces")
    changed = timed("blurring", lambda jpeg: blurred(jpeg).jpeg != jpeg, jpegs)
    print_rates("--blur-faces", changed, "faces")
    shares = timed("text", writing.text_share, images)
    for least in (0.01, 0.02, 0.05):
        print_rates(f"text_share > {least}", {k: v > least for k, v in shares.items()}, "banners")
    banners, others = by_label(shares, "banners")
    print(f"AUC: {(np.sign(banners[:, None] - others).mean() + 1) / 2:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
