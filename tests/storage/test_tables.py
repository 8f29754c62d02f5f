from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsum.schemas.drops import Drop
from imgsum.schemas.pages import AltImage, Page
from imgsum.storage.tables import TableWriter, read_table, write_table

PAGES = st.builds(
    Page,
    url=st.text(),
    title=st.none() | st.text(),
    english=st.none() | st.booleans(),
    products=st.lists(st.lists(st.text())),
    drop_reason=st.none() | st.sampled_from(Drop),
    scores=st.dictionaries(st.text(), st.floats(allow_nan=False)),
    alt_images=st.lists(st.builds(AltImage)),
)


@given(st.lists(PAGES, min_size=1, max_size=3))
def test_records_come_back_as_they_went(tmp_path_factory, pages):
    path = str(tmp_path_factory.getbasetemp() / "pages.parquet")
    write_table(path, Page, pages)
    assert list(read_table(path, Page)) == pages


@given(PAGES, st.lists(st.tuples(st.text(), st.none() | st.text()), min_size=1))
def test_rows_added_by_column_equal_those_added_singly(tmp_path_factory, page, differing):
    path = str(tmp_path_factory.getbasetemp() / "alike.parquet")
    urls, titles = zip(*differing, strict=True)
    with TableWriter(path, Page) as writer:
        writer.add_alike(page, len(urls), {"url": urls, "title": titles})
    assert list(read_table(path, Page)) == [replace(page, url=u, title=t) for u, t in differing]


def test_a_writer_that_fails_leaves_no_file(tmp_path):
    with pytest.raises(RuntimeError), TableWriter(str(tmp_path / "a.parquet"), Page) as writer:
        for number in range(30_000):
            writer.add(Page(str(number) * 40))
        raise RuntimeError
    assert not list(tmp_path.iterdir())
