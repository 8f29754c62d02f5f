import pytest

from imgsum.sources.marks import count_missing, mark_of

LOCAL, SERVED, STORED = "90-1#aa", '90-"etag"#bb', "90-2026-01-01"
IN_CRAWL = "crawl-data/CC-MAIN-2025-38/0.warc.gz"


@pytest.mark.parametrize(
    ("earlier", "given", "is_same"),
    [
        (("/may/a.warc", LOCAL), ("/may/../may/a.warc", "99-2#cc"), True),
        (("/may/a.warc", LOCAL), ("/disk/b.warc", "90-2#aa"), True),
        (("/may/a.warc", LOCAL), ("/june/a.warc", "90-1#cc"), False),
        (("/may/a.warc", LOCAL), ("s3://b/a.warc", STORED), True),
        (("/may/a.warc", LOCAL), ("http://h/a.warc", SERVED), True),
        (("s3://b/may/a.warc", STORED), ("s3://b/june/a.warc", "91-2026-01-01"), False),
        (("http://h/a.warc", SERVED), ("http://h/june/a.warc", '90-"etag"#cc'), False),
        (("http://h/may/a.warc",), ("http://h/june/a.warc",), False),
        ((f"http://h/{IN_CRAWL}",), (f"s3://b/{IN_CRAWL}",), True),
        (("commoncrawl:CC-MAIN-2025-38",), ("commoncrawl:CC-MAIN-2025-43",), False),
    ],
)
def test_an_input_is_known_by_its_place_or_its_bytes(earlier, given, is_same):
    assert count_missing([mark_of(*earlier)], [mark_of(*given)]) == (not is_same)
