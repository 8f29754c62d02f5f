"""What the steps declare, and that keys follow from just that."""

import pytest

import imgsum
from imgsum import recipe
from imgsum.pipeline import publishing
from imgsum.schemas.drops import Drop
from tests.pipeline.test_reruns import markers
from tests.support import scripted
from tests.support.crawls import contents


def test_every_reason_of_the_rules_has_a_meaning():
    assert set(Drop) <= recipe.REASONS.keys()


@pytest.mark.parametrize(
    "changed", [{"input": {"timeout": 5.0, "retries": 1}}, {"vision": {"batch_size": 3}}]
)
def test_a_new_release_or_a_patient_setting_redoes_nothing(small, built, changed, monkeypatch):
    monkeypatch.setattr(publishing, "VERSION", "99.0.0")
    before = markers(built)
    manifest = imgsum.build(small / "crawl", built, scripted.settings(**changed), workers=1)
    assert (manifest.tool_version, markers(built)) == ("99.0.0", before)
    assert contents(built) == contents(small / "out")


def test_scans_under_other_rules_are_removed(small, built):
    (old,) = (built / "work/scan").iterdir()
    imgsum.build(small / "crawl", built, scripted.settings(pages={"min_cards": 3}), workers=1)
    (new,) = (built / "work/scan").iterdir()
    assert new != old


def test_dir_lists_the_interface():
    assert {"build", "export", "PhotoStep", "Summarizer"} <= set(dir(imgsum))
