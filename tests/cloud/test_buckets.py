import asyncio
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import imgsum
from imgsum.pipeline.install import install
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.manifest import Manifest, TableFile
from imgsum.storage import files, lock
from imgsum.storage.lock import locked
from imgsum.storage.options import StorageOptions
from imgsum.storage.packs import PackWriter, read_span
from imgsum.storage.shards import checksum
from tests.cloud import stores
from tests.support import scripted


@pytest.fixture(scope="module")
def buckets(nowhere):
    with stores.s3() as s3, stores.gcs() as gcs:
        yield {"s3": s3, "gs": gcs}


@pytest.fixture(params=["s3", "gs"])
def bucket(request, buckets):
    return buckets[request.param].use()


def test_a_build_from_and_to_s3_gives_the_local_rows(reference, buckets, tmp_path, capsys):
    s3 = buckets["s3"].use()
    crawl, out = s3.upload(reference.crawl, "crawl"), f"{s3.url}/built"
    first = reference.build(out, *s3.flags, crawl=crawl, workers=2)
    reference.assert_same_elsewhere(s3.download("built", tmp_path))
    assert {bool(part) for path, part in s3.reads if path.endswith(".pack")} == {True}

    assert reference.build(out, *s3.flags, crawl=crawl) == first
    assert "Nothing to do" in capsys.readouterr().err


def test_a_pack_read_fetches_only_its_range(bucket):
    with PackWriter(bucket.url, "ranges/a.pack") as pack:
        spans = [pack.add(bytes([n]) * 1000) for n in range(3)]
    bucket.reads.clear()
    assert read_span(bucket.url, spans[1]) == b"\1" * 1000
    assert [part for path, part in bucket.reads if "a.pack" in path] == ["bytes=1000-1999"]


@pytest.mark.parametrize("size", [0, 5, 17 << 20])
def test_a_file_appears_whole_or_not_at_all(bucket, size):
    path, data = f"{bucket.url}/whole/{size}.gz", b"x" * size
    with pytest.raises(KeyError), files.create(path) as file:
        file.write(data)
        raise KeyError
    assert not files.exists(path)
    files.write(path, data)
    assert files.read(path) == data
    files.remove(path)


def test_names_are_no_patterns_and_folders_no_prefixes(bucket):
    odd, beside = f"{bucket.url}/set [1]/é?.txt", f"{bucket.url}/set [1]-old/a.txt"
    files.write(beside, b"text")
    files.copy(beside, odd)
    assert list(files.walk(f"{bucket.url}/set [1]")) == [(odd, 4)]
    files.remove_folder(f"{bucket.url}/set [1]")
    files.remove(odd)
    assert (files.exists(odd), files.exists(beside)) == (False, True)
    for reading in (files.read, files.open_read):
        with pytest.raises(FileNotFoundError):
            reading(odd)


def test_a_second_job_is_refused_while_the_lease_is_held(bucket, reference):
    out = f"{bucket.url}/busy"
    files.write(f"{out}/work/imgsum.json", b'{"format_version": 1, "retries": 0}')
    with locked(f"{out}/work") as check:
        with pytest.raises(ImgsumError, match=r"another imgsum job \(process \d+ on .* is writing"):
            reference.build(out, *bucket.flags)
        check()
    assert files.listing(out) == [f"{out}/work/imgsum.json"]


@pytest.mark.parametrize(
    "dead",
    [
        {"host": "elsewhere", "pid": 1, "renewed": 0},
        {"host": socket.gethostname(), "pid": 2**22 + 1, "renewed": time.time() + 10**6},
    ],
)
def test_a_dead_jobs_lease_is_taken_and_a_lost_one_noticed(bucket, dead):
    work = f"{bucket.url}/taken/work"
    lease = json.dumps(dead | {"id": "other"}).encode()
    files.write(f"{work}/lease.json", lease)
    with locked(work) as check:
        check()
        files.write(f"{work}/lease.json", lease)
        with pytest.raises(ImgsumError, match="has taken over"):
            check()
    assert files.read(f"{work}/lease.json") == lease


def test_a_missing_bucket_is_named(bucket, reference, tmp_path):
    absent = f"{bucket.url}-absent"
    with pytest.raises(UsageError, match=f"^the bucket of {absent}/out does not exist$"):
        reference.build(f"{absent}/out", *bucket.flags)
    with pytest.raises(UsageError, match=f"^[^\n]*{absent}/crawl[^\n]*$"):
        imgsum.scan(f"{absent}/crawl", tmp_path, scripted.settings(), beam_options=bucket.flags)


def test_patterns_and_prefixes(bucket):
    top = f"{bucket.url}/patterns"
    for name in ("a.gz", "ab.gz", "b.txt", "deep/a.gz"):
        files.write(f"{top}/{name}", b"x")

    def matching(pattern):
        return [file.path.removeprefix(f"{top}/") for file in files.matching(f"{top}/{pattern}")]

    assert matching("*.gz") == ["a.gz", "ab.gz"]
    assert matching("**.gz") == ["a.gz", "ab.gz", "deep/a.gz"]
    assert matching("a.gz") == ["a.gz"]
    assert matching("deep") == []
    assert files.starting_with(f"{top}/a") == [f"{top}/a.gz", f"{top}/ab.gz"]
    assert not files.exists(f"{top}/deep")


@pytest.mark.parametrize("call", [files.read, files.exists, files.starting_with])
def test_slow_down_is_waited_out(buckets, monkeypatch, call):
    s3, sleep = buckets["s3"].use(), asyncio.sleep
    files.write(f"{s3.url}/slow/a", b"x")
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: sleep(0))
    s3.slow_downs = 8
    assert call(f"{s3.url}/slow/a")
    assert s3.slow_downs == 0


def test_two_builds_keep_their_own_options(buckets):
    s3 = buckets["s3"].use()
    files.write(f"{s3.url}/own/a", b"x")
    with stores.s3() as other, ThreadPoolExecutor(2) as threads:

        def read_with(store):
            with StorageOptions.from_flags(store.flags).applied():
                files.read_range(f"{s3.url}/own/a", 0, 1)

        s3.reads.clear()
        with StorageOptions.from_flags(s3.flags).applied():
            waiting = threads.submit(read_with, other)
            threads.submit(read_with, s3).result()  # the same options need not wait
            files.read(f"{s3.url}/own/a")
            assert not waiting.done()
        waiting.result()
    assert s3.reads == [("/shops/own/a", "bytes=0-0"), ("/shops/own/a", None)]
    assert other.reads == [("/shops/own/a", "bytes=0-0")]


def test_a_lease_is_renewed_with_its_own_builds_options(buckets, monkeypatch):
    monkeypatch.setattr(lock, "_RENEW_SECONDS", 0.01)
    work = f"{buckets['s3'].use().url}/renewed/work"
    with stores.s3() as own, StorageOptions.from_flags(own.flags).applied(), locked(work):
        first, deadline = files.read(f"{work}/lease.json"), time.monotonic() + 120
        while files.read(f"{work}/lease.json") == first:
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_a_new_dataset_leaves_a_users_objects(bucket):
    root = f"{bucket.url}/installed"

    def installed(text, *names):
        staged = f"{root}/work/{text}"
        for name in (*names, "README.md", "report.html"):
            files.write(f"{staged}/{name}", f"{text} {name}".encode())
        listed = [TableFile(name, *checksum(f"{staged}/{name}")) for name in names]
        install(root, staged, Manifest(files=listed))
        files.remove_folder(staged)

    installed("old", "pages/00000.parquet", "pages/00001.parquet")
    for name in ("README.md", "pages/mine.txt", "audit/00000.parquet"):
        files.write(f"{root}/{name}", b"mine")
    installed("new", "pages/00000.parquet", "audit/00000.parquet")
    held = {path.removeprefix(f"{root}/"): files.read(path)[:4] for path in files.listing(root)}
    (aside,) = (name for name in held if name.startswith("set-aside/audit/"))
    del held["manifest.json"]
    new = "README.new.md", "report.html", "pages/00000.parquet", "audit/00000.parquet"
    mine = "README.md", "pages/mine.txt", aside
    assert held == dict.fromkeys(new, b"new ") | dict.fromkeys(mine, b"mine")
