"""A program that follows the docs of the last release still runs."""

import inspect
import json
import re
from operator import attrgetter
from pathlib import Path
from urllib.parse import urlsplit

import apache_beam as beam
import pytest
from apache_beam.testing.util import assert_that, equal_to

import imgsum
from imgsum import transforms as t
from tests.released.own_pipeline_0_1_0 import build_groups
from tests.support import scripted
from tests.support.crawls import Crawl, photo, rows
from tools.freeze_interface import interface

RELEASES = sorted(Path(__file__).parent.glob("interface-*.json"))
CALLS = [
    line
    for path in sorted(Path(__file__).parent.glob("calls-*.txt"))
    for line in path.read_text().splitlines()
    if not line.startswith("#")
]

# The changelog tells users of each.
NO_LONGER_GIVEN = {"caption_garbled"}


@pytest.fixture(scope="module")
def now():
    return interface()


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def released(request):
    return json.loads(request.param.read_text())


@pytest.mark.parametrize("call", CALLS)
def test_a_documented_call_is_still_accepted(call):
    name, is_called, arguments = call.partition("(")
    value = attrgetter(name)(imgsum)
    if is_called:
        arguments = re.findall(r"\w+=?", arguments)
        by_place = [argument for argument in arguments if not argument.endswith("=")]
        by_keyword = {argument[:-1]: None for argument in arguments if argument.endswith("=")}
        signature = inspect.signature(value)
        signature.bind(*by_place, **by_keyword)
        for shown, parameter in zip(by_place, signature.parameters, strict=False):
            assert shown in ("_", parameter)


def test_every_flag_stays_and_none_becomes_required(released, now):
    for command, before in released["flags"].items():
        flags = now["flags"][command]
        assert before.keys() <= flags.keys(), command
        assert all(before.get(name) for name, required in flags.items() if required), command


def test_every_setting_column_and_reason_stays(released, now):
    assert set(released["settings"]) <= set(now["settings"])
    assert released["columns"].items() <= now["columns"].items()
    assert set(released["reasons"]) <= {*now["reasons"], *NO_LONGER_GIVEN}


def test_the_first_releases_example_runs_unchanged(tmp_path):
    with Crawl(tmp_path / "crawl.warc.gz") as crawl:
        urls = crawl.shop("https://alder.example/boots", "boots")
        crawl.shop("https://alder.example/hats", "hats")
    settings = imgsum.Settings.model_validate(scripted.settings())
    with beam.Pipeline("FnApiRunner") as pipeline:
        build_groups(pipeline, [str(crawl.path)], str(tmp_path / "out"), settings)
    groups = rows(tmp_path / "out", "groups")
    assert [(group["summary"], group["image_urls"]) for group in groups] == [("boots", urls)]


def every_transform(pipeline, inputs, root, block, settings):
    """Gives the rows that each part of the chain drops."""
    language, vision = t.language_backend(settings), t.vision_backend(settings)
    parts = pipeline | beam.Create(t.find_parts(inputs, settings.input))
    scanned = parts | t.ScanParts(root, settings)
    pages, other_pages, captures, aliases = (
        scanned | t.ReadUnits(root, table)
        for table in (t.SHOP_PAGES, t.OTHER_PAGES, t.CAPTURES, t.ALIASES)
    )
    dropped = {"other pages": other_pages, "scan": scanned | t.ReadUnits(root, t.AUDIT)}

    def kept(inputs, transform):
        outcomes = inputs | transform
        dropped[type(transform).__name__] = outcomes["dropped"]
        return outcomes["kept"]

    titles = pages | beam.FlatMap(t.title_questions) | "Titles" >> t.Annotate(root, language)
    samples = kept((pages, titles) | t.SummarizeTitles(settings), t.ProposeSamples(settings))
    located = (samples, captures, aliases) | t.LocateImages(2)
    probes = (located, parts) | t.ProbeImages(root, settings) | t.ReadUnits(root, t.PROBES)
    samples = kept((samples, probes, located), t.ChoosePhotos(settings))
    alts = samples | beam.FlatMap(t.caption_questions) | "Alts" >> t.Annotate(root, language)
    samples = kept((samples, alts), t.CleanCaptions(settings))
    seen = samples | beam.FlatMap(t.photo_questions) | "Photos" >> t.Annotate(root, vision)
    grounded = (
        kept((samples, seen), t.KeepSafe(settings))
        | t.WriteUnits(root, "work/safe", t.SAMPLES)
        | t.KeepGrounded(root, "work/grounded", settings, None)
    )
    dropped["KeepGrounded"] = grounded | "Ungrounded" >> t.ReadUnits(root, t.AUDIT)
    samples = kept(
        (grounded | t.ReadUnits(root, t.SAMPLES), probes), t.RemoveBlocked(block, settings)
    )
    for transform in t.Deduplicate(), t.CapSites(1), t.SplitBySite(settings):
        samples = kept(samples, transform)
    _ = samples | t.WriteShards(root, settings)
    return dropped


def test_each_documented_transform_does_its_part_in_one_chain(tmp_path):
    alts = ["Red Boots by Nike", "Nike", *(f"{colour} Boots" for colour in ("Blue", "Grey", "Tan"))]
    with Crawl(tmp_path / "crawl.warc.gz") as crawl:
        boots = [photo("boots", n) for n in range(6)]
        urls = crawl.shop(
            "https://alder.example/boots", "boots", [None, *boots[1:]], alts=[*alts, "Pink Boots"]
        )
        crawl.redirect(urls[0], "https://alder.example/moved.jpg")
        crawl.response("https://alder.example/moved.jpg", boots[0])
        crawl.page("https://news.example/rain", "<title>Rain</title><p>It rained all day.")
        crawl.shop("https://few.example/mugs", "mugs", [photo("mugs", n) for n in range(3)])
        crawl.shop("https://lost.example/lamps", "lamps", [None] * 6)
        crawl.shop("https://unsafe.example/hats", "hats", [photo("explicit", n) for n in range(6)])
        crawl.shop("https://wrong.example/sofas", "sofas", [photo("vases", n) for n in range(6)])
        crawl.shop("https://blocked.example/rugs", "rugs")
        for site in "first", "second":
            crawl.shop(
                f"https://{site}.example/belts", "belts", [photo("belts", n) for n in range(6)]
            )
        for goods in "socks", "gloves":
            crawl.shop(f"https://large.example/{goods}", goods)
    (tmp_path / "block.txt").write_text(f"blocked.example\n{urls[5]}\n")
    settings = imgsum.Settings.model_validate(scripted.settings())
    out, block = str(tmp_path / "out"), str(tmp_path / "block.txt")

    with beam.Pipeline("FnApiRunner") as pipeline:
        dropped = every_transform(pipeline, [str(crawl.path)], out, block, settings)
        other_pages = dropped.pop("other pages") | beam.Map(lambda page: page.title)
        assert_that(other_pages, equal_to(["Rain"]), label="OtherPages")
        named = [
            some | name + "Drops" >> beam.Map(lambda row, name=name: (name, row))
            for name, some in dropped.items()
        ]
        assert_that(named | beam.Flatten() | beam.FlatMapTuple(of_interest), equal_to(DROPS))

    groups = {group["site"]: group for group in rows(out, "groups")}
    assert groups.keys() == {"alder.example", "first.example", "large.example"}
    assert groups["alder.example"]["image_urls"] == urls[:5]
    captions = {p["caption"] for p in rows(out, "alt_text") if p["site"] == "alder.example"}
    assert captions == {"red boots", "blue boots", "grey boots", "tan boots"}


def of_interest(transform, row):
    """Every dropped page and group, and the pairs that have no caption."""
    if row.kind in ("page", "group") or transform == "CleanCaptions":
        yield transform, urlsplit(row.url).hostname.removesuffix(".example"), row.reason


DROPS = [
    ("scan", "news", "not_shopping"),
    ("ProposeSamples", "few", "too_few_images"),
    ("ChoosePhotos", "lost", "too_few_images"),
    ("CleanCaptions", "alder", "no_caption"),
    ("KeepSafe", "unsafe", "unsafe"),
    ("KeepGrounded", "wrong", "ungrounded"),
    ("RemoveBlocked", "blocked", "blocked"),
    ("Deduplicate", "second", "duplicate"),
    ("CapSites", "large", "site_cap"),
]
