"""A program written against any release still runs."""

import json
from pathlib import Path

import apache_beam as beam
import pytest

import imgsum
from tests.released.own_pipeline_0_1_0 import build_groups
from tests.support import scripted
from tests.support.crawls import Crawl, rows
from tools.freeze_interface import interface

RELEASES = sorted(Path(__file__).parent.glob("interface-*.json"))


@pytest.fixture(scope="module")
def now():
    return interface()


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def released(request):
    return json.loads(request.param.read_text())


def test_every_call_takes_what_it_took(released, now):
    for name, before in released["calls"].items():
        parameters = now["calls"][name]
        in_order = [p[0] for p in before if p[1] == "POSITIONAL_OR_KEYWORD"]
        by_place = [p[0] for p in parameters if p[1] == "POSITIONAL_OR_KEYWORD"]
        assert by_place[: len(in_order)] == in_order, name
        assert {p[0] for p in before} <= {p[0] for p in parameters}, name
        assert {p[0] for p in parameters if not p[2]} <= {p[0] for p in before if not p[2]}, name


def test_every_flag_stays_and_none_becomes_required(released, now):
    for command, before in released["flags"].items():
        flags = now["flags"][command]
        assert before.keys() <= flags.keys(), command
        assert all(before.get(name) for name, required in flags.items() if required), command


def test_every_setting_column_and_reason_stays(released, now):
    assert set(released["settings"]) <= set(now["settings"])
    assert released["columns"].items() <= now["columns"].items()
    assert set(released["reasons"]) <= set(now["reasons"])


def test_the_first_releases_example_runs_unchanged(tmp_path):
    with Crawl(tmp_path / "crawl.warc.gz") as crawl:
        urls = crawl.shop("https://alder.example/boots", "boots")
        crawl.shop("https://alder.example/hats", "hats")
    settings = imgsum.Settings.model_validate(scripted.settings())
    with beam.Pipeline("FnApiRunner") as pipeline:
        build_groups(pipeline, [str(crawl.path)], str(tmp_path / "out"), settings)
    groups = rows(tmp_path / "out", "groups")
    assert [(group["summary"], group["image_urls"]) for group in groups] == [("boots", urls)]
