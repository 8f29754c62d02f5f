"""The local runner, held to what Beam's own gives."""

import itertools
import json
import os
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import apache_beam as beam
import pytest

from imgsum.engine import local_runner
from imgsum.engine.joins import Collect, Join
from imgsum.engine.local_runner import _shrinking, raise_if_stopped
from imgsum.engine.runners import choose_runner
from imgsum.engine.tables import Generate, WriteUnits
from imgsum.engine.transform import MapUnits, Spread
from imgsum.schemas.errors import UsageError
from imgsum.schemas.work import Visit
from imgsum.storage.work_tables import VISITS


def run(folder, lay_out, *flags):
    result = folder / "result.json"
    with closing(choose_runner(flags, workers=2)) as runner:
        pipeline = runner.pipeline("test", str(folder))
        _ = lay_out(pipeline) | Collect(lambda rows: [result.write_text(json.dumps(sorted(rows)))])
        runner.run(pipeline)
    return json.loads(result.read_text())


def every_kind_of_step(pipeline):
    def parted(n):
        # Past the spill buffer, so that a key's values lie in several chunks and "hot" is lazy.
        yield f"key{n % 70}", (n, str(n) * 250)
        yield "hot", (n, "x" * 600)
        if n % 1000 == 0:
            yield beam.pvalue.TaggedOutput("round", n)

    numbers = pipeline | Generate(lambda: range(9000)) | Spread()
    parts = numbers | beam.FlatMap(parted).with_outputs("round", main="keyed")
    more = parts.round | beam.Map(lambda n: ("key0", (-n, "")))
    sums = (parts.keyed, more) | Join(
        lambda key, one, other: [(key, sum(n for n, _ in one), len(list(one)), len(list(other)))]
    )
    return sums | beam.Map(lambda row, side: [*row, sorted(side)], beam.pvalue.AsList(parts.round))


def test_it_gives_what_beams_own_runner_gives(tmp_path):
    ours = run(tmp_path, every_kind_of_step)
    assert len(ours) == 71
    assert ours == run(tmp_path, every_kind_of_step, "--runner=DirectRunner")
    assert not list((tmp_path / "work/spill").iterdir())


def test_rows_that_wait_for_a_side_input_are_still_shared_among_the_workers(tmp_path):
    class FirstOfBundle(beam.DoFn):
        def start_bundle(self):
            self.is_first = True

        def process(self, row, side):
            yield self.is_first
            self.is_first = False

    def firsts(pipeline):
        # So few rows that each is a bundle of its own.
        rows = pipeline | Generate(lambda: range(40)) | Spread()
        return rows | beam.ParDo(FirstOfBundle(), beam.pvalue.AsList(rows))

    assert sum(run(tmp_path, firsts)) > 2


def test_a_bundle_may_fill_several_files(tmp_path):
    def written(pipeline):
        visits = pipeline | Generate(lambda: (Visit(str(n), None, False) for n in range(25)))
        units = visits | WriteUnits(str(tmp_path), "work/visits", VISITS, rows_per_file=10)
        return units | beam.Map(lambda unit: unit.counts[VISITS.name])

    assert run(tmp_path, written) == [5, 10, 10]


def test_bundles_hold_each_share_once_and_the_larger_come_first():
    for shares in range(1, 260):
        for count in {1, min(8, shares), min(64, shares), shares}:
            bundles = list(_shrinking(list(range(shares)), count))
            assert [share for bundle in bundles for share in bundle] == list(range(shares))
            sizes = list(map(len, bundles))
            assert len(sizes) == count
            assert sizes == sorted(sizes, reverse=True)
            assert sizes[-1]


def test_long_work_reaches_a_second_process(tmp_path):
    def meet(_):
        Path(tmp_path, f"pid{os.getpid()}").touch()
        deadline = time.monotonic() + 120
        while len(list(tmp_path.glob("pid*"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        return os.getpid()

    assert len(set(run(tmp_path, lambda p: p | Generate(lambda: range(4)) | MapUnits(meet)))) == 2


def test_an_error_in_any_thread_ends_the_job(tmp_path):
    work = MapUnits(lambda n: 1 // (n - 5), threads=3)
    with pytest.raises(ZeroDivisionError):
        run(tmp_path, lambda pipeline: pipeline | Generate(lambda: range(9)) | work)


def test_an_error_stops_long_work_in_the_other_threads(tmp_path):
    def work(n):
        (tmp_path / f"began{n}").touch()
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            if n == 0 and (tmp_path / "began1").exists():
                raise KeyError
            raise_if_stopped()
            time.sleep(0.01)
        (tmp_path / "never stopped").touch()

    with pytest.raises(KeyError):
        run(tmp_path, lambda p: p | Generate(lambda: range(2)) | MapUnits(work, threads=2))
    assert not (tmp_path / "never stopped").exists()


def test_direct_runner_is_beams_own(tmp_path):
    def summed(pipeline):
        return pipeline | beam.Create([1, 2, 3]) | beam.CombineGlobally(sum)

    assert run(tmp_path, summed, "--runner=DirectRunner") == [6]


class WithSetup(beam.DoFn):
    def setup(self):
        self.more = 1

    def process(self, n):
        yield n + self.more


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (lambda rows: rows | beam.ParDo(WithSetup()), "WithSetup.*DoFn.setup"),
        (lambda rows: rows | beam.Map(lambda n, more=0: n + more, 1), "extra arguments"),
        (lambda rows: rows | beam.WindowInto(beam.window.FixedWindows(1)), "WindowInto"),
        (lambda rows: rows | beam.Map(lambda n, at=beam.DoFn.TimestampParam: at), "timestamps"),
        (lambda rows: rows | beam.Map(lambda n, d: n, beam.pvalue.AsDict(rows)), "side inputs"),
        (lambda rows: rows | beam.Map(lambda n: (n, n)) | beam.GroupByKey(), "keys are int"),
    ],
)
def test_what_it_cannot_run_is_refused_in_one_line(tmp_path, step, cause):
    line = f"^the local runner cannot run .*{cause}.*: pass --runner=DirectRunner$"
    with pytest.raises(UsageError, match=line):
        run(tmp_path, lambda pipeline: step(pipeline | Generate(lambda: range(3))))


def test_a_resumed_stage_gets_a_second_process_for_its_few_slow_shares(monkeypatch):
    seconds = itertools.count()
    monkeypatch.setattr(local_runner, "time", SimpleNamespace(monotonic=lambda: next(seconds)))
    stage = local_runner._Stage([SimpleNamespace(shares=[n]) for n in range(10_000)], None)
    for _ in range(9_990):  # These were done by an earlier run.
        stage.bundles.popleft()
    assert stage.lasts(0.001)
    assert next(seconds) < 10
