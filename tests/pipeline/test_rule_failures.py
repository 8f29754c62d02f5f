"""No record ends a job, and none vanishes."""

import sys

import numpy as np
import pytest

import imgsum
from imgsum.cli.main import main
from imgsum.filters.grounding import Claim, GroundingSettings, ground_all
from imgsum.schemas.text import TextKind
from imgsum.schemas.vision import PhotoFacts
from tests.support import scripted
from tests.support.crawls import Crawl, contents, photo, rows

HATS = "https://birch.example/hats"


def build(small, out, workers=1, **sections):
    return imgsum.build(small / "crawl", out, scripted.settings(**sections), workers=workers)


def failing(monkeypatch, path, error=IndexError, when=lambda shown: "birch" in shown):
    """Makes a rule raise on the records of one shop."""
    module, _, name = f"imgsum.{path}".rpartition(".")
    rule = getattr(sys.modules[module], name)

    def replaced(*args):
        if when(repr([list(a) if hasattr(a, "tagged") else a for a in args])):
            raise error("out of range")
        return rule(*args)

    monkeypatch.setattr(sys.modules[module], name, replaced)


def assert_only_the_hats_failed(out, kinds):
    failed = [row for row in rows(out, "audit") if row["reason"] == "rule_failed"]
    assert {row["kind"] for row in failed} == kinds
    assert {row["page_url"] or row["url"] for row in failed} == {HATS}
    assert all(row["detail"].startswith("IndexError: out of range (") for row in failed)
    assert {"boots", "sofas"} <= {group["summary"] for group in rows(out, "groups")}
    assert main(["verify", str(out)]) == 0


@pytest.mark.parametrize(
    ("rule", "kinds"),
    [
        ("filters.captures.age_rank", {"page"}),
        ("transforms.propose.placements", {"pair"}),
        ("transforms.propose.unrepeated", {"pair"}),
        ("transforms.choose_photos.choose_photos", {"group", "pair"}),
        ("transforms.safety.safe_photos", {"group", "pair"}),
        ("transforms.splits.split_of", {"group", "pair"}),
        ("transforms.splits.verdicts", {"group", "pair"}),
        ("transforms.same_sets.outlines_by_bucket", {"group"}),
        ("transforms.listings.one_group_a_listing", {"group"}),
    ],
)
def test_a_rule_that_raises_costs_only_its_records(small, tmp_path, monkeypatch, rule, kinds):
    failing(monkeypatch, rule)
    build(small, tmp_path)
    assert_only_the_hats_failed(tmp_path, kinds)


# These alt texts are the products' names, and so are tagged as names.
@pytest.mark.parametrize(
    ("text", "kinds"), [(TextKind.TITLE, {"page"}), (TextKind.NAME, {"group", "pair"})]
)
def test_a_text_that_fails_the_tagger_costs_no_row_of_its_batch(
    small, tmp_path, monkeypatch, text, kinds
):
    def holds_such_a_text(shown):
        return f"kind={text!r}, evidence=Evidence(host='birch" in shown

    failing(monkeypatch, "models.tagger.pieces.hints_of", when=holds_such_a_text)
    build(small, tmp_path)
    assert_only_the_hats_failed(tmp_path, kinds)


@pytest.mark.parametrize("rule", ["filters.grounding.matches_label", "filters.grounding.cosines"])
def test_a_grounding_rule_that_raises_costs_only_its_records(tmp_path, monkeypatch, rule):
    with Crawl(tmp_path / "crawl/a.warc.gz") as crawl:
        crawl.shop("https://alder.example/boots", "boots")
        crawl.shop(HATS, "hats", photos=[photo("rugs", seed) for seed in range(6)])
    failing(monkeypatch, rule, when=lambda shown: "hats" in shown or "array" in shown)
    build(tmp_path, tmp_path / "out")
    failed = [row for row in rows(tmp_path / "out", "audit") if row["reason"] == "rule_failed"]
    assert {(row["kind"], row["page_url"] or row["url"]) for row in failed} == {
        ("group", HATS),
        ("pair", HATS),
    }
    assert all(row["detail"].startswith("IndexError: out of range (") for row in failed)
    assert [group["summary"] for group in rows(tmp_path / "out", "groups")] == ["boots"]


@pytest.mark.parametrize(
    ("embed", "error"),
    [
        (lambda texts: [][0], IndexError),
        (lambda texts: np.ones((len(texts), 3)), imgsum.ImgsumError),
    ],
)
def test_a_back_ends_fault_in_grounding_is_no_records(embed, error):
    claim = Claim("hats", [PhotoFacts(scripted.vector("rugs"), ["rugs"], [0.9])])
    with pytest.raises(error):
        ground_all([claim], embed, GroundingSettings())


@pytest.mark.parametrize(("error", "line"), [(OSError, "out of range"), (SystemExit, "exit")])
def test_what_is_no_records_fault_stops_the_build(small, tmp_path, monkeypatch, error, line):
    failing(monkeypatch, "transforms.safety.safe_photos", error)
    with pytest.raises(imgsum.ImgsumError, match=line):
        build(small, tmp_path)
    assert not (tmp_path / "manifest.json").exists()


@pytest.mark.parametrize(
    ("rule", "line"),
    [
        ("transforms.newest_captures._compared", "the pages job accounts for"),
        ("transforms.common.outcomes.judged", r"the \w+ job accounts for"),
        ("transforms.common.outcomes.judged_together", "the publish job accounts for"),
        ("transforms.tables._tasks", "accounts for 0 of .* rows of pages/"),
    ],
)
def test_a_build_that_loses_rows_publishes_nothing(small, tmp_path, monkeypatch, rule, line):
    with monkeypatch.context() as patch:
        patch.setattr(f"imgsum.{rule}", lambda *_: [])
        with pytest.raises(imgsum.ImgsumError, match=line):
            build(small, tmp_path)
    assert not (tmp_path / "manifest.json").exists()
    build(small, tmp_path)
    assert contents(tmp_path) == contents(small / "out")
