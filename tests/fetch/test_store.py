"""What fetched/ holds, and its repair."""

import random
import shutil

import pyarrow.parquet as pq
import pytest
from warcio.archiveiterator import ArchiveIterator

from imgsum.fetch.repair import repair
from imgsum.fetch.store import fetch_into, fetched_files, logged_photos
from imgsum.filters.urls import url_key
from imgsum.schemas.arrow import VERSION_KEY
from imgsum.schemas.crawl import Content
from imgsum.schemas.drops import Drop
from imgsum.schemas.errors import UsageError
from imgsum.schemas.fetch import FetchOutcome, FetchRequest
from imgsum.storage.tables import read_table
from tests.support.archives import JPEG, read
from tests.support.fetching import PHOTO, quick
from tests.support.servers import Server, raw, redirect, reply


def fetch(root, urls):
    fetch_into(str(root), "unit", [FetchRequest([url], None, "127.0.0.1") for url in urls], quick())


def logged(root):
    logs = root.glob("fetched/*.parquet")
    return {row.url: row.failure for log in logs for row in read_table(str(log), FetchOutcome)}


def repaired(root):
    return repair(str(root))


def test_the_archive_leads_from_the_pages_url_to_the_image(tmp_path):
    odd = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n"
    odd += b"Set-Cookie: a=b\r\nX-A: \xff\r\n b\r\n\r\n"
    routes = {
        "/a%20b": raw("HTTP/1.1 301 Moved\r\nLocation: /é\r\n\r\n".encode()),
        "/%C3%A9": raw(odd + b"%x\r\n%s\r\n0\r\n\r\n" % (len(JPEG), JPEG)),
        "/cdn/shop/a.png?width=800&format=jpg": PHOTO,
    }
    with Server(routes) as server:
        urls = [*map(server.url, ["/a b", "/cdn/shop/a.png", "/gone"]), "no url"]
        fetch(tmp_path, urls)
        fetch(tmp_path, urls)
    failures = [None, None, Drop.FETCH_REFUSED, Drop.FETCH_BAD_URL]
    assert logged(tmp_path) == dict(zip(urls, failures, strict=True))
    assert (len(server.paths), logged_photos(str(tmp_path)), repaired(tmp_path)) == (4, 4, [])
    hop, image, resized = read(tmp_path / "fetched")
    assert (url_key(hop.url), hop.target, resized.url) == (url_key(urls[0]), image.url, urls[1])
    assert (image.content, image.body, image.truncated) == (Content.IMAGE, JPEG, False)
    assert "set-cookie" not in dict(image.headers)
    with open(next(tmp_path.glob("fetched/*.gz")), "rb") as file:
        records = ArchiveIterator(file, check_digests="raise")
        assert [record.content_stream().read() for record in records][1:] == [b"", JPEG, JPEG]


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    root = tmp_path_factory.mktemp("sound")
    sizes = [500, 70_000, 600_000, 500, 500]
    bodies = {f"/{n}": JPEG + random.Random(n).randbytes(size) for n, size in enumerate(sizes)}
    routes = {path: reply(body) for path, body in bodies.items()} | {"/moved": redirect("/4")}
    with Server(routes) as server:
        bodies["/moved"] = bodies.pop("/4")
        fetch(root, map(server.url, [*bodies, "/gone"]))
    return root, {server.url(path): body for path, body in bodies.items()}


@pytest.mark.parametrize("seed", range(30))
def test_after_any_damage_the_log_claims_just_the_photos_that_are_whole(sound, seed, tmp_path):
    root, bodies = shutil.copytree(sound[0], tmp_path / "out"), sound[1]
    (warc,) = root.glob("fetched/*.gz")
    data, chance = bytearray(warc.read_bytes()), random.Random(seed)
    at = chance.choice([chance.randrange(len(data)), chance.randrange(-3000, 3000) % len(data)])
    if seed % 3 == 0:
        del data[at:]
    elif seed % 3 == 1:
        data[at] ^= 4
    else:
        data[at : at + 4096] = bytes(len(data[at : at + 4096]))
    warc.write_bytes(data)
    assert repaired(root) == [str(warc)]
    records = {record.url: record for record in read(root / "fetched")} if warc.exists() else {}
    found = {url: records.get(record.target, record).body for url, record in records.items()}
    whole = {url for url, body in bodies.items() if found.get(url) == body}
    assert {url for url, failure in logged(root).items() if not failure} == whole
    assert len(whole) >= (0, 4, 2)[seed % 3]
    assert repaired(root) == []


@pytest.mark.parametrize("kept", [0, 100, -1, None])
@pytest.mark.parametrize("suffix", [".gz", ".parquet"])
def test_a_cut_or_missing_file_leaves_nothing_claimed_that_is_lost(sound, suffix, kept, tmp_path):
    root = shutil.copytree(sound[0], tmp_path / "out")
    (path,) = root.glob(f"fetched/*{suffix}")
    path.unlink() if kept is None else path.write_bytes(path.read_bytes()[:kept])
    repaired(root)
    claimed = [url for url, failure in logged(root).items() if not failure]
    assert len(claimed) == (4 if (suffix, kept) == (".gz", -1) else 0)


def test_a_photo_that_was_downloaded_without_its_face_blur_is_taken_out(tmp_path, monkeypatch):
    paths = [f"/image/upload/w_300,{effect}/a.png" for effect in ("e_blur_faces", "q_auto")]
    with Server(fallback=PHOTO) as server:
        blurred, plain = map(server.url, paths)
        fetch(tmp_path / "new", [blurred, plain])
        bare = server.url("/image/upload/c_limit,w_800,f_jpg/a.png")
        monkeypatch.setattr("imgsum.fetch.photos.cdn_url", lambda url: bare)
        fetch(tmp_path / "old", [blurred, plain])
    assert not repaired(tmp_path / "new") and repaired(tmp_path / "old")
    assert list(logged(tmp_path / "old")) == [plain]
    assert [record.url for record in read(tmp_path / "old/fetched")] == [plain]


def test_repair_leaves_a_users_own_files_alone(tmp_path):
    (tmp_path / "fetched").mkdir()
    (tmp_path / "fetched/mine.warc.gz").write_bytes(b"not ours")
    assert (repaired(tmp_path), fetched_files(str(tmp_path))) == ([], {"mine.warc.gz": 8})


def test_a_newer_releases_log_is_refused_and_not_taken_for_damage(sound, tmp_path):
    root = shutil.copytree(sound[0], tmp_path / "out")
    (log,) = root.glob("fetched/*.parquet")
    pq.write_table(pq.read_table(log).replace_schema_metadata({VERSION_KEY: "99"}), log)
    with pytest.raises(UsageError, match="newer"):
        repaired(root)
    assert log.exists()
