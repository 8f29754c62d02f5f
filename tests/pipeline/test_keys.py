"""What the steps declare, and that keys follow from just that."""

import pytest

import imgsum
from imgsum.pipeline import publishing
from imgsum.pipeline.recipe import recipe
from imgsum.schemas.drops import Drop
from imgsum.schemas.shards import TABLES, columns_of
from tests.pipeline.test_reruns import markers
from tests.support import scripted
from tests.support.crawls import contents

STEPS = [step for job in recipe([]) for step in job.steps]


def test_the_steps_declare_every_column_and_reason():
    columns = {name for table in TABLES.values() for name in columns_of(table)}
    assert {name for step in STEPS for name in step.columns} == columns
    of_export = {Drop.FILTERED, Drop.PHOTO_CHANGED, Drop.STEP_FAILED}
    assert {reason for step in STEPS for reason in step.reasons} == set(Drop) - of_export


def test_every_setting_is_declared_or_counts_in_another_way():
    # These choose the inputs, are in a back end's identity, or bear only on how work is done.
    others = ["input", "fetch", "language", "vision", "google", "safety", "steps", "release"]
    declared = [*others, *(key for step in STEPS for key in step.settings)]
    for name, section in imgsum.Settings().model_dump().items():
        for key in section if isinstance(section, dict) else [""]:
            assert name in declared or f"{name}.{key}" in declared, (name, key)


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
