import random

from imgsum.extract.html.patterns import PatternSet


def test_compiled_patterns_are_reused_and_a_damaged_or_unwritable_cache_does_no_harm(
    tmp_path, monkeypatch
):
    def found():
        return PatternSet({"cart": "add to (cart|bag)", "sort": "sort by"}).found_in(b"Add to Bag")

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert found() == {"cart"}
    (file,) = tmp_path.glob("imgsum/patterns/*")
    whole, written = file.read_bytes(), file.stat().st_mtime_ns
    assert found() == {"cart"} and file.stat().st_mtime_ns == written
    changed = whole[:100] + random.Random(0).randbytes(50) + whole[150:]
    for damaged in (b"", whole[:20], whole[: len(whole) // 2], changed):
        file.write_bytes(damaged)
        assert found() == {"cart"} and file.read_bytes() != damaged
    monkeypatch.setenv("XDG_CACHE_HOME", str(file))
    assert found() == {"cart"}
