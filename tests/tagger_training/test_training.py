import json
import random

import pyarrow.parquet as pq
import pytest

import imgsum
from imgsum.cli.main import main
from imgsum.filters.text.splitting import words_of
from imgsum.schemas.errors import UsageError
from imgsum.schemas.text import TextKind
from imgsum.tagger_training.composing import Composer
from imgsum.tagger_training.crawled import shop_pages, texts_of
from imgsum.tagger_training.label_files import crawled_examples, users_examples, written_examples
from tests.support.crawls import Crawl, listing

LABELS = """# pike.example | Pike | en
T {Blue Enamel} *Mugs* | {Pike}
N {Blue Enamel} Tall *Jug*
"""


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    path = tmp_path_factory.mktemp("crawl") / "crawl.warc.gz"
    names = ["Red Ceramic Mug", "Glass Cup", "Tall Vase", "Oak Tray", "Tin Jug", "White Plate"]
    page = listing("mugs", [f"/{n}.jpg" for n in range(6)], "Blue Enamel Mugs | Pike", names)
    with Crawl(path) as archive:
        archive.page("https://pike.example/mugs", page)
    return str(path)


def test_a_users_labels_change_what_a_scan_gives(crawl, tmp_path):
    def scanned(name, **language):
        settings = {"language": language, "output": {"captions": True}}
        imgsum.scan(crawl, str(tmp_path / name), settings, workers=1)
        (page,) = pq.read_table(tmp_path / name / "pages").to_pylist()
        return page["summary"], page["alt_captions"][0]

    (labels := tmp_path / "labels.txt").write_text(LABELS)
    tagger = str(tmp_path / "new" / "tagger")
    assert main(["train-tagger", "--labels", str(labels), "--out", tagger]) == 0
    assert scanned("before") == ("blue enamel mugs", "red ceramic mug")
    summary, caption = scanned("after", tagger=tagger)
    assert (summary, caption.split()[-1]) == ("mugs", "mug")


@pytest.mark.parametrize(
    "saved",
    [
        LABELS.replace("\n", "\r\n").encode("utf-8-sig"),
        LABELS.encode("utf-16"),
        f"\n{LABELS}".replace("\nT ", "\n\n  t\t").encode(),
    ],
)
def test_labels_are_read_however_they_were_saved(tmp_path, saved):
    (path := tmp_path / "labels.txt").write_bytes(saved)
    found = [(e.text.kind, e.text.text, e.marks) for e in users_examples(str(path), {})]
    assert found == [
        (TextKind.TITLE, "Blue Enamel Mugs | Pike", "nngn"),
        (TextKind.NAME, "Blue Enamel Tall Jug", "nnkg"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n# pike.example\n", "holds no label"),
        ("T *Mugs*\nRed *Mug*", "line 2: a line should be T, N or A"),
        ("N {Pike *Mug*", "line 1: a { has no partner"),
        (f"N {'mug ' * 300}", "longer than 1,000"),
        ('{"text": "Red Mug"}', "line 1: label: Field required"),
        ('{"text": "Red Mug", "label": "*cup*"}', "holds no label"),
    ],
)
def test_a_wrong_file_gets_its_cause(tmp_path, content, cause):
    (path := tmp_path / "labels.txt").write_text(content)
    with pytest.raises(UsageError, match=cause):
        users_examples(str(path), {})


def test_a_json_label_takes_its_pages_evidence_from_the_crawl(crawl, tmp_path, capsys):
    row = {"url": "https://pike.example/mugs", "kind": "title", "text": "Blue Enamel Mugs | Pike"}
    rows = [row | {"label": "enamel *mugs*", "names": ["pike"]}, row | {"label": "*cups*"}]
    (path := tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (example,) = users_examples(str(path), texts_of(shop_pages([crawl])))
    assert (example.marks, example.text.evidence.usage.titles) == ("dkgn", 1)
    assert "Left out 1 of" in capsys.readouterr().err


def test_a_call_with_nothing_to_learn_or_nowhere_to_write_is_refused(tmp_path, capsys):
    assert main(["train-tagger", "--out", str(tmp_path / "tagger")]) == 2
    assert main(["train-tagger", "--start", "encoder", "--out", str(tmp_path)]) == 2
    nothing, folder = capsys.readouterr().err.splitlines()
    assert "nothing new to learn" in nothing
    assert "is a folder" in folder
    assert list(tmp_path.iterdir()) == []


def test_composed_examples_keep_a_mark_for_each_word():
    written, chance = written_examples(), random.Random(0)
    compose, some = Composer(written, chance), chance.sample(written, 3000)
    composed = list(map(compose, some))
    assert all(len(e.marks) == len(words_of(e.text.text)) for e in composed)
    assert [e.names_goods for e in composed] == [e.names_goods for e in some]
    assert len({e.text.text for e in composed} - {e.text.text for e in some}) > 1000


def test_the_stored_hashes_find_their_texts(shared):
    archives = sorted(map(str, shared.glob("data/shops/pages-*")))
    found = crawled_examples(texts_of(shop_pages(archives)))
    assert len(found) > 800
    assert all(len(e.marks) == len(words_of(e.text.text)) for e in found)
