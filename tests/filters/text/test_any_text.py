"""The text and page rules take any text, with the site's name in any position, and never raise."""

import html
import json
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imgsum.filters.text.captions import alt_needs_entities, clean_caption
from imgsum.filters.text.summary import summarize, title_needs_entities

from imgsum.extract.html.page import read_page
from imgsum.filters.text.site_repeats import SiteRepeats
from imgsum.filters.text.wordlists import word_list
from imgsum.schemas.pages import Page
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import Entity, Evidence, TextFacts
from imgsum.storage.tables import read_table, write_table
from imgsum.transforms.page_captions import with_captions
from imgsum.transforms.summaries import summarized
from tests.support.crawls import listing

SETTINGS = Settings()
LISTS = "goods", "goods", "attributes", "names", "nouns", "lines", "boilerplate", "caption_noise"
SMALL_WORDS = """the The a of by at from for in with and & to Series Pro Brand Dr. St. ® ™ 3 12 500
    2.0 x X 10" 5% mm II Men's iPhone JamStands Zorblat ZQ-41 labeled words İ ß ǅ 鞋 ² ½ _ '"""
SEPARATORS = [
    *[" "] * 12,
    "-",
    "-",
    " - ",
    " | ",
    ", ",
    ": ",
    "/",
    " (",
    ") ",
    ' "',
    '" ',
    ". ",
    "",
]
CASES = str.title, str.title, str.title, str.lower, str.upper, str


@pytest.fixture(scope="module")
def vocabulary():
    return [*(sorted(word_list(name)) for name in LISTS), *[SMALL_WORDS.split()] * 3]


def cases(seed, vocabulary):
    """A few words, and a shop whose name stands before, between and after them in turn."""
    rng = random.Random(seed)

    def words(most, case):
        return [case(rng.choice(rng.choice(vocabulary))) for _ in range(rng.randint(1, most))]

    name, pieces = " ".join(words(3, str.title)), words(6, rng.choice(CASES))
    for place in range(len(pieces) + 1):
        parts = [*pieces[:place], name, *pieces[place:]]
        text = "".join(part + rng.choice(SEPARATORS) for part in parts[:-1]) + parts[-1]
        evidence = Evidence(
            host=f"{name.replace(' ', '').lower()}.example",
            **{rng.choice(["site_names", "logos", "brands", "breadcrumb"]): [name]},
            heading=rng.choice(["", text, name]),
            names_lead=rng.random() < 0.5,
            product_heads=rng.choice([None, [], [pieces[-1].lower()]]),
        )
        start = rng.randrange(len(text))
        yield text, evidence, TextFacts([Entity(start, start + rng.randint(1, 20), "PER")])


def check(text, evidence, facts):
    title_needs_entities(text, evidence, SETTINGS)
    alt_needs_entities(text, evidence, SETTINGS)
    for cleaned in (
        summarize(text, evidence, facts, SETTINGS.summary),
        clean_caption(text, evidence, facts, SETTINGS.alt_text, SETTINGS.summary),
    ):
        assert bool(cleaned.text) == (cleaned.drop is None), text
        assert all(text[cut.start : cut.end] == cut.text for cut in cleaned.removed), text


def test_an_alt_text_may_end_with_the_shops_name():
    evidence = Evidence(host="modernbagsupplies.example", site_names=["Modern Bag Supplies"])
    alt = "Brown Shoulder Handbag-Leather Purses-Modern Bag Supplies"
    found = clean_caption(alt, evidence, TextFacts(), SETTINGS.alt_text, SETTINGS.summary)
    assert found.text == "brown shoulder handbag-leather purses"


def test_the_sites_name_may_stand_anywhere(vocabulary):
    for seed in range(600):
        for case in cases(seed, vocabulary):
            check(*case)


ANY_TEXT = st.text(max_size=30) | st.text("aB -|'\"1&.,(", max_size=12)


@settings(max_examples=150)
@given(ANY_TEXT, ANY_TEXT, ANY_TEXT)
def test_any_characters_may_surround_any_name(before, name, after):
    evidence = Evidence(name, [name], [name], [name], name, [name, name], after, before)
    for text in (before + name + after, f"{name} {after}", f"{before} {name}", name):
        check(text, evidence, TextFacts())


@given(ANY_TEXT, st.lists(ANY_TEXT, min_size=6, max_size=6), st.integers(0, 6))
def test_a_page_of_any_texts_is_judged_cleaned_and_stored(tmp_path_factory, name, texts, place):
    named = [f"{text[:place]} {name} {text[place:]} Boots" for text in texts]
    # JSON can spell half of a surrogate pair, which Parquet cannot hold.
    stated = {"@type": "Organization", "name": name + "\ud83d" * (place % 2), "brand": name}
    head = (
        f'<meta property="og:site_name" content="{html.escape(name)}">'
        f'<script type="application/ld+json">{json.dumps(stated)}</script>'
    )
    markup = listing("boots", [f"/{n}.jpg" for n in range(6)], named[0], named, head)
    page = read_page("https://pike.example/boots", markup.encode(), [], SETTINGS.pages)
    (repeats := SiteRepeats()).add(page)
    page = summarized(replace(page, evidence=repeats.evidence_for(page)), None, SETTINGS)
    page = with_captions(page, {}, SETTINGS)
    assert page.drop_reason != "rule_failed", page.drop_detail
    write_table(path := str(tmp_path_factory.mktemp("pages") / "page.parquet"), Page, [page])
    assert list(read_table(path, Page)) == [page]
