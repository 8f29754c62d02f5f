"""What grounding keeps of real shops' texts, and of texts moved to another shop's photos.

    python -m benchmarks.grounding ../shared

The texts and the photos are the labelled ones, so that no other rule has a part in the figures.
"""

import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean

from fastwarc.warc import ArchiveIterator, WarcRecordType

from benchmarks.page_quality import Row, is_held_out, load_lines, load_scorer
from imgsum import Settings
from imgsum.filters.grounding import Claim, ground_all
from imgsum.filters.urls import site_of
from imgsum.models.local_vision import LocalVision
from imgsum.schemas.vision import PhotoFacts

CAPTIONS_A_PHOTO = 10
# None of these is among the phrases that the rule knows.
NO_GOODS = [
    "beast originals",
    "circulation",
    "migraine",
    "summer vibes",
    "dragon fire",
    "meat shed",
]


@dataclass(frozen=True)
class Example:
    page_url: str
    claim: Claim


def labelled_claim(row: Row, photos: list[PhotoFacts]) -> Claim:
    """The claim of a labelled text, such as `[light] running *shoes*`."""
    label = row["label"].lower()
    text, goods = re.sub(r"[][*]", "", label), re.findall(r"\*(.+?)\*", label)
    return Claim(text, photos, goods=goods, language=row["language"])


def with_text_of(other: Claim, claim: Claim) -> Claim:
    return replace(claim, text=other.text, goods=other.goods, language=other.language)


class Shops:
    def __init__(self, shared: Path, vision: LocalVision, name: str = "shops") -> None:
        self._folder, self._vision = shared / "data" / name, vision
        self._same_form = load_scorer(shared).same_form
        with (self._folder / "photos.warc.gz").open("rb") as stream:
            self.files = {
                self._same_form(record.headers["WARC-Target-URI"]): record.reader.read()
                for record in ArchiveIterator(stream, record_types=WarcRecordType.response)
            }
        self._facts: dict[bytes, PhotoFacts] = {}

    def annotated(self, files: list[bytes]) -> list[PhotoFacts]:
        new = [file for file in dict.fromkeys(files) if file not in self._facts]
        self._facts.update(zip(new, self._vision.annotate(new), strict=True))
        return [self._facts[file] for file in files]

    def groups(self) -> Iterator[Example]:
        labels = {label["url"]: label for label in load_lines(self._folder / "labels.jsonl")}
        texts = load_lines(self._folder.parent / "corpus/texts-of-shops-and-pages.jsonl")
        titles = {row["url"]: row["label"] or "" for row in texts if row["kind"] == "title"}
        for page in load_lines(self._folder / "expected.jsonl"):
            if page["keep"] and page["language"] == "en":
                label = labels[page["url"]]
                cards = zip(map(self.file, label["products"]), label["cards"], strict=True)
                names = {file: card["name"] for file, card in cards if file}
                photos = self.annotated(list(names))
                goods = re.findall(r"\*(.+?)\*", titles[page["url"]])
                claim = Claim(page["summaries"][0], photos, False, list(names.values()), goods)
                yield Example(page["url"], claim)

    def pairs(self) -> Iterator[Example]:
        for label in load_lines(self._folder / "captions.jsonl"):
            if label["usable"] and not label["unsure"] and (file := self.file(label["urls"])):
                text = label["alt"].lower()
                for name in label["names"]:
                    text = text.replace(name.lower(), " ")
                text = " ".join(re.findall(r"[a-z][a-z'-]*|&", text))
                goods = [phrase for phrase in label["goods"] if phrase in text]
                claim = Claim(text, self.annotated([file]), True, goods=goods)
                yield Example(label["page_url"], claim)

    def false_alarms(self) -> str:
        scores = [photo.unsafe for photo in self.annotated(list(set(self.files.values())))]
        alarms = sum(score >= Settings().safety.threshold for score in scores)
        return f"{alarms} of {len(scores):,}; the highest score is {max(scores):.2f}"

    def file(self, urls: list[str]) -> bytes | None:
        return next(filter(None, (self.files.get(self._same_form(url)) for url in urls)), None)


def cases(shops: Shops) -> Iterator[tuple[str, Example]]:
    chance = random.Random(0)
    # As if the tagger had wrongly marked them as goods.
    no_goods = [Claim(text, [], goods=[text]) for text in NO_GOODS]
    for kind, examples in (("groups", list(shops.groups())), ("pairs", list(shops.pairs()))):
        for own in examples:
            yield f"{kind} with their own text", own
            site = site_of(own.page_url)
            texts = [other.claim for other in examples if site_of(other.page_url) != site]
            wrong = {"another shop's text": texts, "a text that names no goods": no_goods}
            if kind == "pairs":
                wrong["another shop's text"] = chance.sample(texts, CAPTIONS_A_PHOTO)
            for case, texts in wrong.items():
                for text in texts:
                    yield f"{kind} with {case}", replace(own, claim=with_text_of(text, own.claim))


def kept(shops: Shops, vision: LocalVision) -> dict[tuple[str, bool], list[bool]]:
    """By case, and by whether the photos' site is held out."""
    tried = list(cases(shops))
    claims = [example.claim for _, example in tried]
    found = ground_all(claims, vision.embed_texts, Settings().grounding, vision.rivals)
    held = defaultdict(list)
    for (case, example), grounding in zip(tried, found, strict=True):
        held[case, is_held_out(example.page_url)].append(grounding.holds)
    return held


def run(shared: Path) -> list[tuple[str, str]]:
    settings = Settings()
    vision = LocalVision(settings.vision, settings.safety)
    shops = Shops(shared, vision)
    rows = [
        (f"Kept: {case}, {'held out' if held else 'tuned on'}", f"{mean(v):.1%} of {len(v):,}")
        for (case, held), v in sorted(kept(shops, vision).items())
    ]
    return [*rows, ("Safety false alarms", shops.false_alarms())]


if __name__ == "__main__":
    for label, figure in run(Path(sys.argv[1])):
        print(f"{label:<62} {figure}")
