from collections import Counter
from contextlib import closing

from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from imgsum.engine.jobs import Checkpoint, run_job
from imgsum.engine.runners import choose_runner
from imgsum.engine.tables import Generate
from imgsum.engine.transform import Spread
from imgsum.report.examples import pieces
from imgsum.schemas.drops import Kind
from imgsum.schemas.samples import Photo, Sample, Span, Split
from imgsum.schemas.text import Removal
from imgsum.transforms.common.advice import DEFAULTS
from imgsum.transforms.survey.findings import (
    COMMONEST_SHOWN,
    MOST_EXAMPLES,
    Example,
    Findings,
    random_key,
)
from imgsum.transforms.survey.folds import Scope
from imgsum.transforms.survey.statistics import Histogram
from imgsum.transforms.survey.step import GatherFindings, read_findings


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 3))))
def test_the_examples_are_the_same_however_the_work_is_divided(offers):
    parts = [Findings() for _ in range(4)]
    for number, part in offers:
        parts[part].offer("near", (0, random_key(str(number))), lambda n=number: Example(str(n)))
    merged = Findings()
    for part in parts:
        merged.merge(part)
    expected = sorted({str(number) for number, _ in offers}, key=random_key)[
        : MOST_EXAMPLES["near"]
    ]
    assert [shown.url for shown in merged.listed("near")] == expected


def test_counts_across_many_units_are_exact_and_the_result_is_bounded(tmp_path):
    summaries = [f"boots {n * n % 211}" for n in range(900)]
    photos = [Photo("https://a.example/1.jpg", "0", 200, 100, Span("", 0, 0))]
    pages = [f"https://shop{n % 300}.example/" for n in range(900)]
    groups = [
        Sample(Kind.GROUP, str(n), "", pages[n], "", summaries[n], photos=photos, split=Split.TRAIN)
        for n in range(900)
    ]
    root = str(tmp_path)

    def lay_out(plan):
        kept = plan.pipeline | Generate(lambda: groups) | Spread()
        plan.keep(
            (plan.units_of("none"), kept)
            | GatherFindings(Scope(root, None, DEFAULTS, {}, []), plan.checkpoint.folder)
        )

    with closing(choose_runner([], workers=2)) as runner:
        job = run_job(runner, Checkpoint.fresh(root, "survey"), "Surveying", lay_out)

    found = TypeAdapter(Findings).dump_python(read_findings(root, job.units()), mode="json")
    commonest = sorted(Counter(summaries).items(), key=lambda item: (-item[1], item[0]))
    assert found["commonest"]["group/texts"] == list(map(list, commonest[:COMMONEST_SHOWN]))
    assert found["sums"]["distinct/groups/train/words"] == len(commonest) + 1
    assert found["sums"]["distinct/sites"] == 300
    assert len(found["examples"]["groups"]) == MOST_EXAMPLES["groups"]


@given(st.text("ab <", max_size=30), st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40))))
def test_striking_out_never_loses_or_repeats_a_letter(title, spans):
    removed = [Removal(start, end, "", "name") for start, end in spans]
    assert "".join(text for text, _ in pieces(Example("", source=title, removed=removed))) == title


def test_a_histograms_bins_hold_what_their_names_say():
    histogram = Histogram("words", (1, 2, 5), whole=True)
    sums = Counter(map(histogram.key, [1, 2, 4, 5, 90]))
    assert histogram.bars(sums) == [("1", 1), ("2–4", 2), ("5+", 2)]
