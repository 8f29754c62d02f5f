import logging
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from examples.place import PAGES, html, write_crawl
from imgsum.places.records import Kind, Place
from imgsum.places.settings import SearchSettings
from imgsum.places.sources.crawl import Crawl
from imgsum.places.sources.documents import Page, UnusableError, paragraphs_of, read_page
from imgsum.places.sources.selection import about, collect
from imgsum.places.text import Names

SEARCH = SearchSettings()
CASTLE = Place("Wren Castle", Kind.CASTLE, "Oxley", other_names=("Château de Wren",))
ENGLISH = "Wren Castle is a ruin on the hill above Oxley, and it is open to the public."
FRENCH = "Le château de Wren est une ruine sur la colline d'Oxley, et il est ouvert au public."


@pytest.fixture
def search(tmp_path):
    def run(pages, place=CASTLE):
        write_crawl(tmp_path / "crawl.warc.gz", pages)
        with closing(Crawl([str(tmp_path / "crawl.warc.gz")], str(tmp_path / "cache"))) as crawl:
            return collect(place, [crawl], SEARCH)

    return run


def test_only_whole_sentences_of_the_main_text_are_kept():
    markup = b"""<title>T</title><nav><a href="/">Go back to the home page.</a></nav><main>
        <h2>A heading of five words.</h2><script>say("This is only a script.")</script>
        <p>St. Anne was built\nc. 1850 by C. L. Wren.[2] Three words only. Four words are enough.
        <p>It is a church<br>that stands on a hill. A teaser that is cut...
        <table><tr><td>Height of the spire<td>50 m</table></main>"""
    assert paragraphs_of(read_page("u", markup, []), SEARCH) == [
        ["St. Anne was built c. 1850 by C. L. Wren.", "Four words are enough."],
        ["It is a church that stands on a hill."],
    ]


@pytest.mark.parametrize(
    "notice",
    [
        '<table class="box-Tone ambox"><tr><td>The tone here may be too warm for some.</table>',
        '<div role="note" class="hatnote">Lea has a castle of this name too.</div>',
        "<p>This article needs additional citations for verification. Please help improve this "
        "article by adding citations to reliable sources. Unsourced material may be challenged "
        "and removed. (Learn how and when to remove this message.)",
        "<p>This article about a castle in England is a stub. You can help Wikipedia by "
        "expanding it.",
        "<p>The neutrality of this article is disputed. Relevant discussion may be found on the "
        "talk page.",
        "<p>This section does not cite any sources.",
        "<p>For the castle in Lea, see Wren Castle (Lea).",
    ],
)
def test_notices_about_the_page_are_not_its_text(notice):
    kept = "This section of the wall was built from local sources of stone."
    page = read_page("u", f"<main>{notice}<p>{ENGLISH} {kept}</main>".encode(), [])
    assert paragraphs_of(page, SEARCH) == [[ENGLISH, kept]]


@given(st.text() | st.text("aA .!?\"'()[]\n\x1b\u202e…1é。", max_size=60))
def test_sentences_are_safe_to_print(text):
    page = read_page("u", f"<p>One two three four {text}.".encode(), [])
    for paragraph in paragraphs_of(page, SEARCH):
        assert not set("".join(paragraph)) & set("\x1b\x9b\u202e\n\r\0")
        assert all(len(sentence.split()) >= 4 for sentence in paragraph)


@pytest.mark.parametrize(
    ("body", "reason"),
    [(b'<meta name="robots" content="noai">', "opted out"), (b"<div>" * 50_000, "too complex")],
    ids=["noai", "deep"],
)
def test_pages_that_are_refused(body, reason):
    with pytest.raises(UnusableError, match=reason):
        read_page("u", body + html("Wren Castle", ENGLISH), [])


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("the CASTLE of Wren", True),
        ("Chateau de Wren!", True),
        ("Wren Castleford", False),
        ("Oxley Castle, Wren", False),
    ],
)
def test_names_match_as_people_write_them(text, found):
    assert Names(CASTLE.names).found_in(text) is found


def test_namesakes_hotels_and_second_pages_are_skipped(search):
    found = search(PAGES, Place("St Aldric's Church", Kind.WORSHIP, "Wrenmouth"))
    assert {skipped.url: skipped.reason for skipped in found.skipped} == {
        "https://www.heritage.example/print/st-aldrics": "same domain as a better result",
        "https://parishes.example/oxley": "does not mention Wrenmouth",
        "https://beds.example/wrenmouth": "not about the place",
    }
    assert len(found.documents) == 3


def test_twenty_results_give_at_most_eleven_documents(search):
    found = search({f"https://site{n}.example/": ("Wren Castle", ENGLISH) for n in range(30)})
    assert (len(found.documents), len(found.skipped)) == (11, 9)


def test_one_site_cannot_fill_the_results(search):
    pages = {f"https://big.example/{n}": ("Wren Castle", ENGLISH) for n in range(30)}
    assert len(search(pages | {"https://small.example/": ("Ruins", ENGLISH)}).documents) == 2


def test_a_guide_gives_only_what_follows_the_name():
    text = (
        "Oxley has much to see.\nThe mill is quite small. Walk on to Wren Castle. It has a moat.\n"
        "The zoo has two lions.\nA bus leaves Wren Castle hourly."
    )
    assert about(Page("u", "Ten sights", text), CASTLE, SEARCH) == [
        "Walk on to Wren Castle.",
        "It has a moat.",
        "A bus leaves Wren Castle hourly.",
    ]


def test_a_page_about_the_person_is_not_about_the_statue():
    statue = Place("Edith Marlowe", Kind.MONUMENT, "Oxley")
    life = "Edith Marlowe was a poet from Oxley. Edith Marlowe wrote nine books."
    for linked in (False, True):
        with pytest.raises(UnusableError, match="not about the place"):
            about(Page("u", "Edith Marlowe", life, linked), statue, SEARCH)
    bronze = "Edith Marlowe is a bronze statue in Oxley."
    assert about(Page("u", "Edith Marlowe", bronze), statue, SEARCH) == [bronze]


def test_the_local_name_is_searched_but_languages_are_not_mixed(search):
    french = {"https://fr.example/": ("Château de Wren", FRENCH)}
    alone = search(french)
    assert (alone.documents[0].sentences, alone.english) == ([FRENCH], False)
    both = search(french | {"https://en.example/": ("Wren Castle", ENGLISH)})
    assert [document.url for document in both.documents] == ["https://en.example/"]
    assert [skipped.reason for skipped in both.skipped] == ["another language"]


@pytest.mark.parametrize("name", ['x" OR "Wren', "Wre*", "title:Wren", "x NOT y", "(", "x' --"])
def test_a_name_is_never_search_syntax(town, cache, name):
    with closing(Crawl([str(town / "crawl.warc.gz")], cache)) as crawl:
        assert crawl.search(Place(name.replace("Wre", "Ferr"), city='"'), 20) == []
        assert len(crawl.search(Place("Ferry (Bridge)*"), 20)) == 1


def test_a_folder_is_indexed_once_and_again_when_it_gains_a_file(tmp_path, caplog):
    caplog.set_level(logging.INFO, "imgsum.places")
    (folder := tmp_path / "crawl").mkdir()

    def hits():
        with closing(Crawl([str(folder)], str(tmp_path / "cache"))) as crawl:
            return len(crawl.search(CASTLE, 20))

    write_crawl(folder / "a.warc.gz", {"https://a.example/": ("Wren Castle", ENGLISH)})
    assert [hits(), hits(), caplog.text.count("Indexed")] == [1, 1, 1]
    write_crawl(folder / "b.warc.gz", {f"https://{s}.example/": ("T", ENGLISH) for s in "ab"})
    assert hits() == 2
    assert "Indexed 2 pages; left out: 1 repeated URL" in caplog.text
    assert len(list((tmp_path / "cache").iterdir())) == 1
