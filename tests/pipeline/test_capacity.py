"""The warning before a local run that may not fit in memory."""

from types import SimpleNamespace

import pytest

import imgsum
from imgsum.engine.runners import Runner, choose_runner
from imgsum.pipeline import capacity
from imgsum.schemas.crawl import Part
from imgsum.schemas.settings.input import InputSettings
from imgsum.sources.inputs import find_parts
from tests.support import scripted

LOCAL = choose_runner([], workers=8)


@pytest.fixture
def with_memory(monkeypatch, tmp_path):
    def give(total, container="max"):
        machine = SimpleNamespace(virtual_memory=lambda: SimpleNamespace(total=total))
        monkeypatch.setattr(capacity, "psutil", machine)
        monkeypatch.setattr(capacity, "CONTAINER_LIMIT", tmp_path / "memory.max")
        capacity.CONTAINER_LIMIT.write_text(f"{container}\n")

    return give


def test_a_containers_limit_counts(with_memory, capsys):
    with_memory(512 * 10**9, container=4 * 10**9)
    capacity.warn_if_too_large(LOCAL, 10**6)
    assert "this machine has 4 GB" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("runner", "photos", "warned"),
    [(LOCAL, 2_600_000, False), (LOCAL, 2_700_000, True), (Runner((), "flink"), 10**9, False)],
)
def test_the_stated_limit_for_16_gb(with_memory, capsys, runner, photos, warned):
    with_memory(16 * 10**9)
    capacity.warn_if_too_large(runner, photos)
    assert ("this machine has 16 GB" in capsys.readouterr().err) == warned


def test_a_listed_remote_file_counts_as_one_of_common_crawl(small):
    (local,) = find_parts([str(small / "crawl/a.warc.gz")], InputSettings())
    listed = [Part(f"s3://bucket/{n}.warc.gz", stamp="") for n in range(10)]
    assert capacity.photos_expected([local]) == 0
    assert capacity.photos_expected([local, *listed]) == 11_000


def test_a_page_that_the_index_chose_counts_as_a_listing():
    parts = [Part("index.parquet", "a", 10**7, n, n + 250, "table") for n in (0, 250)]
    assert capacity.photos_expected(parts) == 5500


def test_a_build_warns_before_its_scan_and_again_with_the_photos_found(
    small, tmp_path, with_memory, capsys
):
    with_memory(10**9)
    manifest = imgsum.build(small / "crawl", tmp_path / "out", scripted.settings(), workers=1)
    before, _, after = capsys.readouterr().err.partition("Scanning")
    assert "Use --max-files" in before
    assert "a build of some 18 photos may need 3 GB" in after
    assert manifest.counts["group"].kept == 3
