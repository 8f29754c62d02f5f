from imgsum.fetch.repair import repair
from imgsum.fetch.store import fetch_into
from imgsum.schemas.fetch import FetchRequest
from imgsum.storage import files
from imgsum.storage.options import StorageOptions
from tests.cloud import stores
from tests.support.fetching import PHOTO, quick
from tests.support.servers import Server


def test_in_a_bucket_a_cut_or_missing_download_is_noticed_by_its_size():
    with stores.s3() as store, Server(fallback=PHOTO) as host:
        s3 = store.use()
        with StorageOptions.from_flags(s3.flags).applied():
            root = f"{s3.url}/out"
            requests = [FetchRequest([host.url(f"/{n}")], None, host.host) for n in range(3)]
            fetch_into(root, "unit", requests, quick())
            (warc,) = files.listing(f"{root}/fetched", suffix=".gz")
            assert repair(root) == []
            files.write(warc, files.read(warc)[:-9])
            assert (repair(root), repair(root)) == ([warc], [])
            files.remove(warc)
            assert (repair(root), repair(root)) == ([warc], [])
