"""The choice of languages, from the command line to the tables, the card and the report."""

import json

import pytest
import yaml

import imgsum
from imgsum.api import as_settings
from imgsum.cli.main import main
from imgsum.report.languages import NOT_GROUNDED
from imgsum.storage.settings_file import overridden
from imgsum.storage.shards import read_shard
from imgsum.transforms.grounding import why_only_english
from tests.support import crawls, scripted
from tests.support.crawls import Crawl, by_url, photo

ABOUT = {
    "de": "Wir fertigen diese seit dreißig Jahren in unserer eigenen Werkstatt. Jede Bestellung "
    "wird von Hand verpackt und verlässt uns am nächsten Morgen, und die Rückgabe ist kostenlos.",
    "sw": "Tumetengeneza hivi katika karakana yetu kwa miaka thelathini. Kila agizo hufungwa kwa "
    "mkono na kutumwa asubuhi inayofuata, na unaweza kurudisha chochote ambacho hupendi.",
    "en": crawls.ABOUT,
}
GOODS = {"de": "boots", "sw": "hats", "en": "mugs"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("languages")
    with Crawl(folder / "crawl.warc.gz") as crawl:
        for code, goods in GOODS.items():
            urls = [f"https://{code}.example/{n}.jpg" for n in range(6)]
            markup = crawls.listing(goods, urls).replace(crawls.ABOUT, ABOUT[code] * 3)
            crawl.page(f"https://{code}.example/{goods}", markup)
            for url in urls:
                crawl.response(url, photo(goods, url))
    settings = scripted.settings(languages="all")
    imgsum.build(crawl.path, folder / "all", settings, workers=1)
    return folder / "all"


@pytest.mark.parametrize(
    ("given", "codes"),
    [
        (" FR , en ", ["en", "fr"]),
        ("de;pt-BR  zh_Hant", ["de", "pt", "zh"]),
        (["nb", "NN", "iw"], ["he", "no"]),
        ("en, All", ["all"]),
    ],
)
def test_languages_are_taken_as_people_type_them(given, codes):
    assert as_settings({"languages": given}).languages == codes


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("en,xx", "'xx' is no ISO 639-1 language code"),
        ("French", "did you mean 'fr'?"),
        ("deu", "did you mean 'de'?"),
        ("jp", "did you mean 'ja'?"),
        (",", "should name a language"),
        ("en, fr", "as in --languages en,fr"),
    ],
)
def test_a_wrong_code_gets_one_line(given, cause, tmp_path, capsys):
    assert (
        main(["scan", "crawl.warc.gz", "--out", str(tmp_path), "--languages", *given.split()]) == 2
    )
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_each_table_has_the_language(built):
    for table, url in (("pages", "url"), ("groups", "url"), ("alt_text", "page_url")):
        found = {(row[url][8:10], row["language"]) for row in crawls.rows(built, table)}
        assert found == {(code, code) for code in GOODS}


@pytest.mark.parametrize("format", ["tfrecord", "webdataset"])
def test_an_export_keeps_the_language_and_can_choose_by_it(built, format, tmp_path):
    settings = {"output": {"format": format}}
    manifest = imgsum.export(built, tmp_path, settings, keep_groups="language = 'de'", workers=1)
    groups = (s for s in manifest.shards if s.table == "groups")
    assert [row["language"] for s in groups for row in read_shard(str(tmp_path), s)] == ["de"]


def test_the_descriptions_name_the_languages_and_the_checks_not_made(built):
    card = (built / "README.md").read_text()
    assert sorted(yaml.safe_load(card.split("---")[1])["language"]) == sorted(GOODS)
    assert sorted(json.loads((built / "croissant.json").read_text())["inLanguage"]) == sorted(GOODS)
    unchecked = [line for line in card.splitlines() if "No profanity list" in line]
    assert unchecked and all("Swahili" in line for line in unchecked)
    assert 'dir="auto" lang="de"' in (built / "report.html").read_text()


def test_a_scan_with_other_languages_in_the_same_folder_reads_the_pages_again(built, tmp_path):
    def reasons(**chosen):
        imgsum.scan(
            built.parent / "crawl.warc.gz", tmp_path, scripted.settings(**chosen), workers=1
        )
        return {row["language"]: row["drop_reason"] for row in by_url(tmp_path, "pages").values()}

    assert reasons() == {"en": None, "de": "not_english", "sw": "not_english"}
    assert reasons(languages="de") == {"en": "other_language", "de": None, "sw": "other_language"}


ENGLISH_MODEL, SIGLIP_2 = "google/siglip-base-patch16-224", "google/siglip2-base-patch16-224"


@pytest.mark.parametrize(
    ("given", "model", "size", "cause"),
    [
        ({"languages": "en"}, ENGLISH_MODEL, 128, None),
        ({}, SIGLIP_2, 160, None),
        ({"vision": {"input_size": 128}}, SIGLIP_2, 128, None),
        ({"vision": {"model": SIGLIP_2}}, SIGLIP_2, 160, None),
        ({"vision": {"model": ENGLISH_MODEL}}, ENGLISH_MODEL, 128, "reads only English"),
        ({"strict": True}, SIGLIP_2, 160, "labels' language"),
    ],
)
def test_other_languages_get_a_model_that_reads_them_unless_one_is_set(given, model, size, cause):
    from_file = as_settings({"languages": "de"} | given)
    settings = overridden(from_file, {"vision.batch_size": 4}).with_vision_model()
    assert (settings.vision.model, settings.vision.input_size) == (model, size)
    found = why_only_english(settings)
    assert cause in found if cause else found is None


def test_a_build_and_its_export_say_that_grounding_may_read_only_english(built, tmp_path):
    imgsum.export(built, tmp_path, keep_groups="language = 'de'", workers=1)
    for folder in (built, tmp_path):
        rows = (folder / "README.md").read_text().splitlines()
        noted = [row for row in rows if row.startswith("|") and NOT_GROUNDED in row]
        assert any("German" in row for row in noted) and not any("`en`" in row for row in noted)
