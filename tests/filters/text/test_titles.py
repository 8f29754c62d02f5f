"""Tables of invented titles, through the real entity model, with the host as the only evidence."""

from pathlib import Path

import pytest
from imgsum.filters.text.summary import summarize

from imgsum.schemas.settings.text import SummarySettings
from imgsum.schemas.text import Evidence


def read_table(name):
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return [line.split(" => ") for line in lines if line and not line.startswith("#")]


def wrong_summaries(rows, language):
    answers = language.annotate([title for _, title, _ in rows])
    for (host, title, right), facts in zip(rows, answers, strict=True):
        summary = summarize(title, Evidence(host=f"www.{host}"), facts, SummarySettings()).text
        if (summary or "-") not in right.split(" ;; "):
            yield title, summary


def test_each_title_gives_its_summary(language):
    rows = read_table("titles.txt")
    assert len(rows) > 400
    assert list(wrong_summaries(rows, language)) == []


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="a known miss")
@pytest.mark.parametrize("row", read_table("titles_missed.txt"), ids=lambda row: row[1])
def test_a_hard_title_gives_its_summary(row, language):
    assert list(wrong_summaries([row], language)) == []
