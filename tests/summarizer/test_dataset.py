import os
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsum.schemas.errors import ImgsumError
from imgsum.summarizer.dataset import Dataset
from tests.summarizer.builds import KINDS, SIZE, make_build


def ids(stream, count):
    return [example.id for example in islice(stream, count)]


def test_groups_and_pairs_read_alike(build):
    dataset = Dataset(build)
    group, pair = next(iter(dataset.groups("test"))), next(iter(dataset.pairs("train")))
    assert (group.id, group.text, group.photos.shape[1]) == ("test-0", KINDS[0], SIZE)
    assert (pair.id, pair.text, pair.photos.shape) == ("pair-0", f"new {KINDS[0]}", (1, SIZE))
    assert list(dataset.groups("validation")) == []


@pytest.mark.parametrize("window", [1, 9, 40, 100])
def test_each_epoch_holds_every_row_once_in_a_new_order(build, window):
    table = Dataset(build).groups("train")
    stream = table.shuffled(seed=0, window=window)
    first, second = ids(stream, 40), ids(stream, 40)
    assert sorted(first) == sorted(second) == sorted(ids(table, 40))
    assert first != second
    assert first != ids(table.shuffled(seed=1, window=window), 40)


@given(window=st.integers(1, 14), start=st.integers(0, 30))
def test_a_stream_can_start_anywhere(build, window, start):
    table = Dataset(build).groups("test")
    unbroken = ids(table.shuffled(3, window), start + 15)
    assert ids(table.shuffled(3, window, start), 15) == unbroken[start:]


def test_shards_are_opened_only_as_the_stream_reaches_them(tmp_path):
    table = Dataset(make_build(tmp_path)).groups("train")
    stream = table.shuffled(seed=0, window=5)
    next(stream)
    for shard in (tmp_path / "groups").iterdir():
        shard.unlink()
    assert len(ids(stream, 4)) == 4
    with pytest.raises(ImgsumError, match=r"cannot read .*train-\d+\.parquet"):
        ids(stream, 35)


def test_a_cut_shard_is_named(tmp_path):
    table = Dataset(make_build(tmp_path)).groups("train")
    os.truncate(tmp_path / "groups/train-00007.parquet", 500)
    with pytest.raises(ImgsumError, match=r"train-00007\.parquet \(try `imgsum verify`\)"):
        list(table)
