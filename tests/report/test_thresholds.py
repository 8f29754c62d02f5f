"""At every stop of every control, an export's condition keeps the rows that the report counted."""

import math
import random
import shlex

import duckdb
import pyarrow as pa
import pytest

from imgsum.report.examples import floored
from imgsum.report.overview import Overview
from imgsum.report.thresholds import controls_of
from imgsum.schemas.drops import Kind
from imgsum.schemas.manifest import FIT_VERSION, AddedColumn, Manifest
from imgsum.schemas.samples import Photo, Sample, Span, Split
from imgsum.schemas.settings import Settings
from imgsum.schemas.shards import TABLES, shard_schema
from imgsum.storage.shards.rows import row_of
from imgsum.transforms.survey.folds import Fold, Scope
from imgsum.transforms.survey.scores import scores_of

ADDED = [
    AddedColumn(of="photo", name="order", type="int"),  # a word of SQL
    AddedColumn(of="photo", name="beauty", type="float"),
    AddedColumn(of="page", name="depth", type="float"),
    AddedColumn(of="page", name="sizes", type="int", is_list=True),
    AddedColumn(of="page", name="colour", type="str"),
]
SHARES = [None, 0.0, 0.0004, 0.1, 0.29, 0.3, 0.499, 0.5, 0.57, 0.7, 0.9, 1.0]
NUMBERS = [*SHARES, -0.0, -0.3, -12.5, 4.35, 1234.0, 1e300, -math.inf, math.nan]
PHOTO_VALUES = SHARES, SHARES, [None, -3, 0, 1, 2, 7, 150, 1999], NUMBERS


def sample(kind, number, photos, depth=None):
    made = [
        Photo(
            "", "", 9, 9, Span("", 0, 0), fit=fit, unsafe=unsafe, faces=n, text_share=unsafe
        ).with_columns(order=n, beauty=b)
        for fit, unsafe, n, b in photos[: 1 if kind is Kind.PAIR else None]
    ]
    row = Sample(kind, str(number), "", "https://a.example/", "", "", photos=made, split=Split.TEST)
    return row.with_columns(depth=depth)


def controls(samples):
    fold = Fold(Scope("", None, Settings(), {}, [], list(scores_of(ADDED))))
    for one in samples:
        fold.kept(one)
    stored = Settings().model_dump(mode="json")
    manifest = Manifest(settings=stored, added_columns=ADDED, fit_version=FIT_VERSION)
    return list(controls_of(Overview("", manifest, fold.findings)))


@pytest.mark.parametrize("kind", TABLES)
def test_a_flag_keeps_as_many_rows_as_its_control_says(kind):
    choose = random.Random(0).choice
    samples = [
        sample(kind, n, [map(choose, PHOTO_VALUES) for _ in range(1 + n % 5)], choose(NUMBERS))
        for n in range(300)
    ]
    schema = shard_schema(TABLES[kind], added=ADDED)
    rows = pa.Table.from_pylist([row_of(one, "", False, ADDED) for one in samples], schema)
    (database := duckdb.connect()).register("shard", rows)
    for control in controls(samples):
        for sign, counts in (
            ("<", control.below),
            (">=", [control.scored - n for n in control.below]),
        ):
            conditions = (shlex.split(control.flag.format(f"{sign} {s}"))[1] for s in control.stops)
            query = ", ".join(f"count(*) FILTER ({condition})" for condition in conditions)
            (kept,) = database.sql(f"SELECT {query} FROM shard").fetchall()
            assert list(kept) == counts, control.flag


def test_every_number_has_a_control_and_its_examples_explain_it():
    photos = [(fit, 0.01, 1, 0.5) for fit in (0.9, 0.1, 0.8, 0.7, 0.6, 0.5, 0.4)]
    found = {c.expression: c for c in controls([sample(Kind.GROUP, 0, photos, depth=2)])}
    assert list(found) == [
        "list_avg(fits)",
        "list_min(fits)",
        "list_max(unsafe_scores)",
        "list_max(faces)",
        "list_max(text_shares)",
        'list_avg("order")',
        "list_avg(beauty)",
        "depth",
    ]
    for name, fits in (("list_avg(fits)", [0.1, 0.5, 0.7, 0.9]), ("list_min(fits)", [0.1])):
        ((_, example),) = found[name].examples
        assert [photo.fit for photo in example.photos] == fits


def test_the_fit_slider_starts_at_the_misfits():
    pairs = [sample(Kind.PAIR, n, [(n / 10, None, None, None)]) for n in range(10)]
    (fit,) = controls(pairs)
    assert (fit.stops[fit.first_stop], fit.below[fit.first_stop]) == ("0.5", 5)


@pytest.mark.parametrize(("score", "shown"), [(0.4999, "0.499"), (0.57, "0.57"), (20, "20")])
def test_a_shown_score_never_crosses_a_threshold(score, shown):
    assert floored(score) == shown
