"""No record ends a job, and none vanishes."""

import sys

import pytest

import imgsum
from imgsum.cli.main import main
from tests.support import scripted
from tests.support.crawls import contents, rows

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


@pytest.mark.parametrize(
    ("rule", "kinds"),
    [
        ("filters.captures.age_rank", {"page"}),
        ("transforms.texts.summarize", {"page"}),
        ("transforms.propose.placements", {"pair"}),
        ("transforms.propose.unrepeated", {"pair"}),
        ("filters.samples.choose_photos", {"group", "pair"}),
        ("transforms.texts.clean_caption", {"pair"}),
        ("transforms.texts.clean_product_name", {"group"}),
        ("pipeline.steps.annotate.safe_photos", {"group", "pair"}),
        ("transforms.duplicates.split_of", {"group", "pair"}),
        ("transforms.duplicates.verdicts", {"group", "pair"}),
        ("transforms.duplicates.one_group_a_listing", {"group", "pair"}),
    ],
)
def test_a_rule_that_raises_costs_only_its_records(small, tmp_path, monkeypatch, rule, kinds):
    failing(monkeypatch, rule)
    build(small, tmp_path)
    failed = [row for row in rows(tmp_path, "audit") if row["reason"] == "rule_failed"]
    assert {row["kind"] for row in failed} == kinds
    assert {row["page_url"] or row["url"] for row in failed} == {HATS}
    assert all(row["detail"].startswith("IndexError: out of range (") for row in failed)
    assert {"boots", "sofas"} <= {group["summary"] for group in rows(tmp_path, "groups")}
    assert main(["verify", str(tmp_path)]) == 0


@pytest.mark.parametrize(("error", "line"), [(OSError, "out of range"), (SystemExit, "exit")])
def test_what_is_no_records_fault_stops_the_build(small, tmp_path, monkeypatch, error, line):
    failing(monkeypatch, "pipeline.steps.annotate.safe_photos", error)
    with pytest.raises(imgsum.ImgsumError, match=line):
        build(small, tmp_path)
    assert not (tmp_path / "manifest.json").exists()


@pytest.mark.parametrize(
    ("rule", "line"),
    [
        ("transforms.captures._compared", "the pages job accounts for"),
        ("transforms.outcomes.judged", r"the \w+ job accounts for"),
        ("transforms.duplicates.judged_together", "the publish job accounts for"),
        ("transforms.merge._tasks", "accounts for 0 of .* rows of pages/"),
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
