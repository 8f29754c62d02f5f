from collections import namedtuple

import apache_beam as beam
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to

from imgsum.engine.joins import LookupEach

Row = namedtuple("Row", "id keys")


def test_joins_over_the_lazy_iterables_that_a_cluster_gives_a_hot_key():
    with beam.Pipeline(FnApiRunner(use_state_iterables=True)) as pipeline:
        table = pipeline | "Table" >> beam.Create([("logo", 9), ("logo", 3), ("unasked", 1)])
        hot = [Row(str(n), ["logo"]) for n in range(2000)]
        many = pipeline | beam.Create([Row("a", ["logo", "logo", "no"]), Row("b", []), *hot])
        assert_that(
            (many, table)
            | LookupEach(lambda row: row.keys, rank=abs)
            | beam.MapTuple(lambda row, found: (row.id, found)),
            equal_to([("a", {"logo": 3}), ("b", {}), *((row.id, {"logo": 3}) for row in hot)]),
        )
