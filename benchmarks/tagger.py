"""The tagger's quality on shops that it was not trained on.

    python -m benchmarks.tagger ../shared --work DIR

A fifth of the corpus's sites is set aside. The others are split in two halves, and a tagger is
trained without each half and without the fifth. `imgsum scan` then cleans the texts that it has not
seen. This takes about 40 CPU minutes, and a second run reuses the taggers in DIR.
"""

import argparse
import hashlib
from collections import Counter
from pathlib import Path
from types import ModuleType

import imgsum
from benchmarks.page_quality import Row, load_lines, load_scorer
from imgsum.filters.urls import site_of
from imgsum.models.tagger.stored import StoredTagger
from imgsum.schemas.settings.text import SummarySettings
from imgsum.tagger_training.crawled import shop_pages, texts_of
from imgsum.tagger_training.label_files import crawled_examples, users_examples, written_examples
from imgsum.tagger_training.training import learn_real, learn_written, new_network

SET_ASIDE = 0
HALVES = (1, 2), (3, 4)
_FEWEST_TEXTS_OF_A_LANGUAGE = 25


def fifth_of(site: str) -> int:
    return int(hashlib.sha256(site.encode()).hexdigest(), 16) % 5


def train(data: Path, work: Path, unseen: set[str], out: Path) -> None:
    written, first = written_examples(), work / "written.safetensors"
    if not first.exists():
        learn_written(network := new_network(None, 0), written, 0)
        network.stored().write(str(first))
    archives = [path for name in ("corpus", "shops", "pages") for path in crawl(data / name)]
    crawled = texts_of(shop_pages(archives))
    real = crawled_examples(crawled)
    for labels in sorted((data / "corpus").glob("texts*.jsonl")):
        real += users_examples(str(labels), crawled)
    real = [e for e in real if site_of(f"http://{e.text.evidence.host}/") not in unseen]
    learn_real(network := new_network(StoredTagger.read(str(first)), 0), real, written, 0)
    network.stored().write(str(out))


def crawl(folder: Path) -> list[str]:
    return sorted(map(str, folder.glob("pages-*")))


def show(name: str, scored: list[tuple[Row, str | None]], scorer: ModuleType) -> None:
    figures = scorer.figures(*zip(*scored, strict=True))
    sites = len({row["site"] for row, _ in scored})
    print(f"{name} ({sites} sites): recall / precision / exact")
    for kind in dict.fromkeys(key.rpartition("_")[0] for key in figures):
        three = (figures[f"{kind}_{figure}"] for figure in ("recall", "precision", "exact"))
        print(f"  {kind}: {' / '.join(f'{value:.3f}' for value in three)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--min-confidence", type=float, default=SummarySettings().min_confidence)
    args = parser.parse_args()
    data, scorer = args.shared / "data", load_scorer(args.shared, "score_texts")
    rows, pages = (load_lines(data / "corpus" / name) for name in ("texts.jsonl", "labels.jsonl"))
    scored: list[tuple[Row, str | None]] = []
    for number, half in enumerate(HALVES):
        fifths = {SET_ASIDE, *half}
        unseen = {site_of(page["url"]) for page in pages if fifth_of(page["site"]) in fifths}
        tagger, out = args.work / f"half-{number}.safetensors", args.work / f"scan-{number}"
        if not tagger.exists():
            train(data, args.work, unseen, tagger)
        settings = {
            "languages": ["all"],
            "language": {"tagger": str(tagger)},
            "summary": {"min_confidence": args.min_confidence},
            "output": {"captions": True},
            "sites": {"domains": sorted(unseen)},
        }
        imgsum.scan(crawl(data / "corpus"), str(out), settings, overwrite=True)
        tested = [row for row in rows if fifth_of(row["site"]) in fifths]
        scored += zip(tested, scorer.results_of(out, tested), strict=True)
    validated = [pair for pair in scored if fifth_of(pair[0]["site"]) != SET_ASIDE]
    show("Cross-validated", validated, scorer)
    aside = [pair for pair in scored if fifth_of(pair[0]["site"]) == SET_ASIDE]
    show("Set aside, by both taggers", aside, scorer)
    counts = Counter(row["language"] for row, _ in validated if row["kind"] != "title")
    for language, count in counts.most_common():
        if count >= _FEWEST_TEXTS_OF_A_LANGUAGE:
            its = [p for p in validated if p[0]["language"] == language]
            show(language, [pair for pair in its if pair[0]["kind"] != "title"], scorer)


if __name__ == "__main__":
    main()
