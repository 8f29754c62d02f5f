"""A built-in step with a setting, a reason and a column is one file and a line in the recipe."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import imgsum
from tests.support import scripted
from tests.support.crawls import rows

STEP = '''
from collections.abc import Iterable

from pydantic import PositiveInt

from imgsum.schemas.manifest import AddedColumn
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings.section import Section
from imgsum.transforms.common.step import Step


class LengthSettings(Section):
    min_letters: PositiveInt = 3
    """A shorter summary is dropped."""


class DropShortSummaries(Step):
    """Drops the groups whose summary is too short."""

    section = "length"
    options: LengthSettings
    reasons = {"short_summary": "the summary has too few letters"}
    columns = [AddedColumn(of="group", name="letters", type="int", meaning="The summary's length")]

    def process(self, sample: Sample) -> Iterable[Outcome]:
        letters = len(sample.text or "")
        if sample.kind == "group" and letters < self.options.min_letters:
            return sample.drop("short_summary", value=letters)
        return [sample.with_columns(letters=letters)]
'''
PROGRAM = """
import json, sys, imgsum
from imgsum.cli.main import main

crawl, out, release, settings = sys.argv[1:]
imgsum.build(crawl, out, json.loads(settings), workers=1)
imgsum.export(out, release, workers=1)
sys.exit(main(["verify", release]) or main(["explain", out, "birch.example/hats"]))
"""


def test_it_reaches_the_settings_the_rows_the_audit_the_card_and_an_export(small, built, tmp_path):
    package = shutil.copytree(Path(imgsum.__file__).parent, tmp_path / "source/imgsum")
    (package / "transforms/length.py").write_text(STEP)
    recipe = (package / "recipe.py").read_text()
    recipe = recipe.replace("    SplitBySite,\n", "    DropShortSummaries, SplitBySite,\n")
    imported = "from imgsum.transforms.length import DropShortSummaries\nfrom imgsum."
    (package / "recipe.py").write_text(recipe.replace("from imgsum.", imported, 1))

    settings = json.dumps(scripted.settings(length={"min_letters": 5}))
    said = subprocess.run(
        [sys.executable, "-c", PROGRAM, small / "crawl", built, tmp_path / "release", settings],
        cwd=package.parent,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout

    for folder in (built, tmp_path / "release"):
        assert {g["summary"]: g["letters"] for g in rows(folder, "groups")} == {
            "boots": 5,
            "sofas": 5,
        }
    assert "short_summary: the summary has too few letters" in said
    card = (built / "README.md").read_text()
    assert "`letters`" in card and "min_letters = 5" in card
