import re
from pathlib import Path

import pytest

import imgsum
from imgsum import recipe, transforms
from imgsum.schemas.arrow import schema_of
from imgsum.schemas.drops import Drop, Dropped
from imgsum.schemas.pages import Page
from tests.pipeline.test_new_step import STEP
from tools.reference_docs import PAGE, updated

ROOT = Path(__file__).parents[1]
REFERENCE = PAGE.read_text()


def test_the_generated_tables_are_current():
    assert updated(REFERENCE) == REFERENCE, "run `make docs`"


def test_each_step_is_described_by_a_whole_sentence():
    """Only the first line of a step's docstring reaches the reference and the manifest."""
    first_lines = [step.__doc__.partition("\n")[0] for step in recipe.STEPS]
    assert [line for line in first_lines if not line.endswith(".")] == []


def test_every_reason_that_a_rule_can_give_is_documented():
    assert [reason for reason in Drop if f"\n| `{reason}` |" not in REFERENCE] == []


@pytest.mark.parametrize(("table", "record"), [("pages", Page), ("audit", Dropped)])
def test_the_tables_written_by_hand_list_every_column(table, record):
    section = REFERENCE.partition(f"### `{table}/`")[2].partition("\n#")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    assert set(re.findall(r"\w+", first_cells)) == set(schema_of(record).names)


def test_every_public_name_exists_and_is_documented():
    text = (ROOT / "docs/python.md").read_text()
    for module in (imgsum, transforms):
        for name in module.__all__:
            assert getattr(module, name) is not None
            assert re.search(rf"\b{name}\b", text), name


def test_the_example_of_a_built_in_step_is_the_tested_one():
    assert f"```python{STEP}```" in (ROOT / "docs/architecture.md").read_text()


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors_of(page):
    """As GitHub makes them. A repeated heading gets a number."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    names = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    return {*names, *(f"{name}-{n}" for name in names for n in range(1, names.count(name)))}


def test_links_lead_to_a_file_and_a_heading():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors_of(target), f"{page.name}: {path}#{anchor}"
