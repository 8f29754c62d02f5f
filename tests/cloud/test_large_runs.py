"""The paths that only a large local build takes, taken by a small one."""

import sys
from contextlib import closing

from imgsum.engine import fusion, local_runner
from imgsum.engine.children import Child
from imgsum.engine.jobs import Plan
from imgsum.storage.units import MARKER
from tests.support.crawls import contents

LIMITS = (
    "imgsum.engine.cache._REQUESTS_A_UNIT",
    "imgsum.engine.cache._ROWS_HELD",
    "imgsum.engine.fusion._BUFFER_BYTES",
    "imgsum.transforms.survey.step._COUNTS_HELD",
    "imgsum.storage.tables._BATCH_ROWS",
    "imgsum.storage.tables._ROW_GROUP_BYTES",
)


def has_torch():
    return "torch" in sys.modules


def assert_same(reference, out):
    assert reference.build(out, workers=2).counts == reference.manifest.counts
    assert contents(out) == reference.contents


def test_buffers_that_fill_change_no_row(reference, tmp_path, monkeypatch):
    for limit in LIMITS:
        monkeypatch.setattr(limit, 3)
    monkeypatch.setattr(Plan.write, "__defaults__", (3,))  # the rows of a file
    monkeypatch.setattr(local_runner, "_BUNDLES_A_CORE", 1)
    assert_same(reference, tmp_path / "out")
    assert len(list(tmp_path.glob(f"out/work/cache/*/*-3{MARKER}"))) > 2


def test_another_process_gives_the_same_rows(reference, tmp_path, monkeypatch):
    sent = []

    def run(bundle, check):
        if bundle.graph.threads(bundle.source):
            return fusion.run_bundle(bundle, check)
        sent.append(bundle)
        return child.call(fusion.run_bundle, bundle)

    with closing(Child()) as child:
        monkeypatch.setattr(local_runner, "run_bundle", run)
        # On a busy machine the runner would start a child of its own, which cannot be sent `run`.
        monkeypatch.setattr(local_runner.LocalRunner, "_ready_child", lambda *_: None)
        assert_same(reference, tmp_path / "out")
        assert not child.call(has_torch), "a model was loaded outside the launcher"
    assert sent
