"""What grounding keeps in other languages than English, with the model that such a build uses.

    python -m benchmarks.grounding_languages ../shared

The texts and their goods are the labelled ones, so the tagger has no part in the figures. Few real
listings have photos, so model-written translations of kinds of goods are tried on Photos too.
"""

import csv
import hashlib
import random
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mean

from fastwarc.warc import ArchiveIterator, WarcRecordType

from benchmarks.grounding import Example, Shops, labelled_claim, with_text_of
from benchmarks.page_quality import Row, load_lines
from imgsum import Settings
from imgsum.extract.html.page import read_page
from imgsum.filters.grounding import Claim, ground_all
from imgsum.filters.urls import site_of
from imgsum.models.local_vision import LocalVision
from imgsum.schemas.pages import Page
from imgsum.sources.compression import zstd

WRONG_TEXTS = 10
GROUP_SIZE = 6
SETTINGS = Settings(languages=["all"]).with_vision_model()
LABELLED_TEXTS = {"corpus": "texts.jsonl", "shops": "texts-of-shops-and-pages.jsonl"}


def is_set_aside(url: str) -> bool:
    """A fifth of the sites, which no threshold was chosen on."""
    return int(hashlib.sha256(site_of(url).encode()).hexdigest(), 16) % 5 == 0


def pages_of(folder: Path, urls: set[str]) -> Iterator[Page]:
    for path in sorted(folder.glob("pages*.warc.*")):
        with zstd.open(path) if path.suffix == ".zst" else path.open("rb") as stream:
            for record in ArchiveIterator(stream, record_types=WarcRecordType.response):
                if (url := record.headers["WARC-Target-URI"]) in urls:
                    headers = [(k.lower(), v) for k, v in record.http_headers.astuples()]
                    yield read_page(url, record.reader.read(), headers, SETTINGS.pages, ["all"])


def examples_of(page: Page, labels: dict[str, Row], shops: Shops) -> Iterator[Example]:
    """The page's group and pairs, as far as they have photos and a label that names goods."""
    files = map(shops.file, page.products)
    names = {file: name for file, name in zip(files, page.product_names, strict=True) if file}
    if len(names) >= SETTINGS.groups.min_images and "title" in labels:
        group = labelled_claim(labels["title"], shops.annotated(list(names)))
        yield Example(page.url, replace(group, names=list(names.values())))
    alts = {file: image.alt for image in page.alt_images if (file := shops.file(image.urls))}
    for file, text in dict.fromkeys([*names.items(), *alts.items()]):
        if text in labels:
            pair = labelled_claim(labels[text], shops.annotated([file]))
            yield Example(page.url, replace(pair, is_caption=True))


def real_examples(shared: Path, vision: LocalVision) -> Iterator[Example]:
    for name, texts in LABELLED_TEXTS.items():
        shops, labels = Shops(shared, vision, name), defaultdict(dict)
        for row in load_lines(shared / "data/corpus" / texts):
            if row["language"] != "en" and row["label"]:
                labels[row["url"]]["title" if row["kind"] == "title" else row["text"]] = row
        for page in pages_of(shared / "data" / name, set(labels)):
            yield from examples_of(page, labels[page.url], shops)


def real_cases(examples: list[Example]) -> Iterator[tuple[str, Claim]]:
    chance = random.Random(0)
    for own in examples:
        kind = "captions" if own.claim.is_caption else "summaries"
        sites = "sites set aside" if is_set_aside(own.page_url) else "sites tuned on"
        yield f"Own {kind}, {sites}", own.claim
        others = [
            other.claim
            for other in examples
            if other.claim.is_caption == own.claim.is_caption
            and site_of(other.page_url) != site_of(own.page_url)
            and not is_set_aside(other.page_url)
        ]
        for other in chance.sample(others, WRONG_TEXTS):
            yield f"Another shop's {kind}, {sites}", with_text_of(other, own.claim)


def translated_cases(shared: Path, vision: LocalVision) -> Iterator[tuple[str, Claim]]:
    with Path(__file__).with_name("translated_kinds.csv").open(encoding="utf-8") as file:
        kinds = list(csv.DictReader(file))
    for kind in kinds:
        paths = sorted((shared / "data/photos" / kind["en"].replace(" ", "-")).iterdir())
        photos = vision.annotate([path.read_bytes() for path in paths[:GROUP_SIZE]])
        for named in kinds:
            case = "its own kind" if named is kind else "another kind"
            for language, text in named.items():
                claim = Claim(text, photos, goods=[text], language=language)
                yield f"Photos under {case}, {language}", claim


def kept(cases: list[tuple[str, Claim]], vision: LocalVision) -> dict[str, list[bool]]:
    claims = [claim for _, claim in cases]
    found = ground_all(claims, vision.embed_texts, SETTINGS.grounding, vision.rivals)
    held = defaultdict(list)
    for (case, _), grounding in zip(cases, found, strict=True):
        held[case].append(grounding.holds)
    return held


def run(shared: Path) -> list[tuple[str, str]]:
    vision = LocalVision(SETTINGS.vision, SETTINGS.safety)
    cases = [*real_cases(list(real_examples(shared, vision))), *translated_cases(shared, vision)]
    held = sorted(kept(cases, vision).items())
    rows = [(f"Kept: {case}", f"{mean(holds):.1%} of {len(holds):,}") for case, holds in held]
    for name in LABELLED_TEXTS:
        rows.append((f"Safety false alarms, {name}", Shops(shared, vision, name).false_alarms()))
    return rows


if __name__ == "__main__":
    for label, figure in run(Path(sys.argv[1])):
        print(f"{label:<55} {figure}")
