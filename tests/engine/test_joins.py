from collections import namedtuple

import apache_beam as beam
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to

from imgsum.engine.joins import Lookup, LookupEach

Row = namedtuple("Row", "id keys")


def test_joins_over_the_lazy_iterables_that_a_cluster_gives_a_hot_key():
    with beam.Pipeline(FnApiRunner(use_state_iterables=True)) as pipeline:
        table = pipeline | "Table" >> beam.Create([("logo", 9), ("logo", 3), ("unasked", 1)])
        rows = pipeline | "Rows" >> beam.Create([*(("logo", n) for n in range(2000)), ("no", -1)])
        many = pipeline | "Many" >> beam.Create([Row("a", ["logo", "logo", "no"]), Row("b", [])])
        assert_that(
            (rows, table) | Lookup(rank=abs),
            equal_to([*((n, 3) for n in range(2000)), (-1, None)]),
            label="One",
        )
        assert_that(
            (many, table)
            | LookupEach(lambda row: row.keys, rank=abs)
            | beam.MapTuple(lambda row, found: (row.id, found)),
            equal_to([("a", {"logo": 3}), ("b", {})]),
            label="Each",
        )
