"""What an export's card may promise."""

import json

import pytest

from imgsum.schemas.manifest import Manifest
from tests.export.test_export import export

PROMISE = "nor a resized copy, is in training"


def promises(folder):
    card = (folder / "README.md").read_text()
    limits = json.loads((folder / "croissant.json").read_text())["rai:dataLimitations"]
    assert (PROMISE in card) != any("without comparing pixels" in limit for limit in limits)
    return PROMISE in card


def test_leak_free_splits_are_promised_only_if_made_with_pixels(months, tmp_path):
    bare = export(months.may, months.june, "--no-pixels", tmp_path / "bare")
    again = export(bare, tmp_path / "again")
    assert promises(months.may) and promises(bare) and promises(again)
    blind = export(again, months.june, "--no-pixels", tmp_path / "blind")
    assert not promises(blind)
    assert not promises(export(blind, tmp_path / "blind-again"))


@pytest.mark.parametrize(
    ("version", "sources", "pixels", "is_free"),
    [(1, [], True, False), (2, [], False, True), (2, ["a"], True, True), (2, ["a"], False, False)],
)
def test_what_earlier_releases_promised(version, sources, pixels, is_free):
    settings = {"output": {"pixels": pixels}}
    manifest = Manifest(format_version=version, sources=sources, settings=settings)
    assert manifest.is_free_of_copies == is_free
