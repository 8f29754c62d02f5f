import pytest

from imgsum.extract.html.page import Unparsed
from imgsum.storage.units import once
from imgsum.storage.work_tables import AUDIT, OTHER_PAGES, VISITS
from imgsum.tasks.page_store import Origin, PageStore

URLS = [f"https://blog.example/{number}" for number in range(5000)]


@pytest.mark.parametrize("keep_others", [True, False])
def test_every_unparsed_page_is_counted_and_keeps_its_own_columns(tmp_path, keep_others):
    def work(unit):
        store = PageStore(unit, keep_others)
        for number, url in enumerate(URLS):
            store.add(Unparsed(f"Post {number}"), Origin(url, "", "a.warc", number, None, False))
        store.flush()

    root = str(tmp_path)
    unit = once(root, "scan", work)
    assert unit.counts["found/page"] == unit.counts["dropped/page/not_shopping"] == len(URLS)
    assert [visit.url for visit in unit.rows(root, VISITS)] == URLS
    kept = URLS if keep_others else []
    assert [row.url for row in unit.rows(root, AUDIT)] == kept
    pages = [(page.url, page.title, page.offset) for page in unit.rows(root, OTHER_PAGES)]
    assert pages == [(url, f"Post {number}", number) for number, url in enumerate(kept)]
