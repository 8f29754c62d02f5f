import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from imgsum.filters.text.captions import alt_needs_entities, clean_caption
from imgsum.filters.text.draft import Why
from imgsum.filters.text.summary import summarize, title_needs_entities

from imgsum.schemas.drops import Drop
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.text import AltTextSettings, SummarySettings
from imgsum.schemas.text import Entity, Evidence, TextFacts


def tagging(title, *names):
    return TextFacts([Entity(title.index(n), title.index(n) + len(n), "ORG") for n in names])


def summary_of(title, evidence=None, names=(), **settings):
    facts = tagging(title, *names)
    return summarize(title, evidence or Evidence(), facts, SummarySettings(**settings))


def test_every_removal_has_its_reason():
    title = "Buy Nike Trail Shoes (24) | Page 2 | Run for Your Life | Fleet"
    cleaned = summary_of(title, Evidence(host="fleet.example"))
    assert cleaned.text == "trail shoes"
    assert [(r.text, r.why) for r in cleaned.removed if r.why != "dangling"] == [
        ("Buy", "boilerplate"),
        ("Nike", "name"),
        ("(24)", "count"),
        ("Page 2", "count"),
        ("Run for Your Life", "slogan"),
        ("Fleet", "site"),
    ]


@pytest.mark.parametrize(
    "evidence",
    [
        Evidence(brands=["HARVEST"]),
        Evidence(site_names=["Harvest | Kitchen goods"]),
        Evidence(logos=["Harvest logo"]),
        Evidence(host="shop.harvest.co.uk"),
        Evidence(host="harvest.myshopify.com"),
        Evidence(breadcrumb=["Home", ">", "Shop by Brand", ">", "Harvest"]),
        Evidence(path="/brands/harvest/skillets"),
        Evidence(path="/collections/vendors?q=Harvest"),
        Evidence(description="Cook with Harvest skillets tonight."),
    ],
)
def test_the_page_shows_that_an_ordinary_word_is_a_name(evidence):
    assert summary_of("Harvest Skillets").text == "harvest skillets"
    assert summary_of("Harvest Skillets", evidence).text == "skillets"


def test_the_page_shows_that_an_unknown_word_is_no_name():
    title = "Zabuton Cushions"
    prose = Evidence(description="Our zabuton cushions are sewn by hand.")
    assert summary_of(title, names=["Zabuton"]).text == "cushions"
    assert summary_of(title, prose, names=["Zabuton"]).text == "zabuton cushions"


@pytest.mark.parametrize("title", ["Cast Iron Skillets", "Beard Oil", "Falconry Gloves", "Anvils"])
def test_the_entity_model_cannot_delete_the_goods(title):
    assert summary_of(title, names=[title]).text == title.lower()


def test_a_brand_that_is_the_goods_cannot_delete_them():
    assert summary_of("Candles", Evidence(brands=["Candles"])).text == "candles"
    assert summary_of("Pike Candles", Evidence(brands=["Pike Candles"])).text == "candles"


def test_a_title_stated_as_the_site_name_keeps_its_goods():
    title = "Smokeless Patio Heaters Pike Forge"
    evidence = Evidence(host="pikeforge.example", site_names=[title])
    assert summary_of(title, evidence).text == "smokeless patio heaters"


@pytest.mark.parametrize("space", ["  ", "\n\t", "\xa0", "\u200b "])
def test_any_white_space_or_invisible_character_parts_words(space):
    assert summary_of(space.join(["", "Free", "Weights", "Sale", ""])).text == "free weights"


@pytest.mark.parametrize("method", ["evidence", "literal"])
@pytest.mark.parametrize("hole", ["\ufffd", "\x00", "\x1b", "\x92", "\ud800"])
def test_a_damaged_title_is_dropped(hole, method):
    assert summary_of(f"Caf{hole} Tables", method=method).drop == Drop.TEXT_DAMAGED


def test_the_part_that_is_the_heading_or_ends_in_goods_is_chosen():
    assert summary_of("Bath Room - Mirrors").text == "mirrors"
    assert summary_of("Tools > Pliers", Evidence(heading="Pliers")).text == "pliers"


def test_a_lone_unlisted_word_must_be_what_the_products_are_called():
    assert summary_of("Lifestyle", Evidence(product_heads=[])).drop == Drop.NO_SUMMARY
    named = Evidence(product_heads=["zabuton"])
    assert summary_of("Zabutons", named, names=["Zabutons"]).text == "zabutons"


def test_an_unsure_entity_is_ignored():
    facts = TextFacts([Entity(0, 7, "ORG", 0.4)])
    for score, summary in ((0.5, "harvest skillets"), (0.3, "skillets")):
        settings = SummarySettings(min_entity_score=score)
        assert summarize("Harvest Skillets", Evidence(), facts, settings).text == summary


def test_users_add_their_own_goods_and_names():
    assert summary_of("Zabutons", names=["Zabutons"]).drop == Drop.NO_SUMMARY
    assert summary_of("Zabutons", names=["Zabutons"], keep_words=["zabuton"]).text == "zabutons"
    assert summary_of("Stone & Ball Paint", remove_names=["stone and ball"]).text == "paint"


def test_the_literal_method_removes_entities_and_nothing_else():
    title = "Buy Cast Iron Pans | Pike"
    assert summary_of(title, names=["Cast Iron", "Pike"], method="literal").text == "buy pans"
    assert summary_of(title, names=[title], method="literal").drop == Drop.NO_SUMMARY


@pytest.mark.parametrize(
    ("facts", "drop"),
    [(TextFacts(profane=True), Drop.PROFANE), (TextFacts(error="quota"), Drop.TEXT_UNCHECKED)],
)
def test_a_profane_or_unchecked_title_is_dropped(facts, drop):
    cleaned = summarize("Hats", Evidence(), facts, SummarySettings())
    assert (cleaned.text, cleaned.drop) == (None, drop)


def test_only_the_start_of_a_huge_title_is_read():
    title = "Wool Hats | " + "word " * 200_000
    cleaned = summary_of(title)
    assert cleaned.text == "wool hats"
    assert (cleaned.removed[-1].why, cleaned.removed[-1].end) == ("too_long", len(title))


PIECES = """Shop Nike Men's Leather Boots & and by at for with the of Page 2 $5 Pike Zorblat Your
Harvest Kate Spade A
| - – : , ( ) " . ® / w/ + 12" Sale Tagged Brand Apple sets é İ 🎉 ... labeled \u200b""".split()  # noqa: SIM905
texts = st.one_of(
    st.lists(st.sampled_from(PIECES), max_size=14).map(" ".join),
    st.lists(st.sampled_from([*PIECES, " "]), max_size=14).map("".join),
    st.text(max_size=40),
)


@given(texts, st.integers(0, 30), st.integers(0, 60), st.sampled_from(["evidence", "literal"]))
def test_the_result_is_the_text_less_its_removals(text, start, end, method):
    facts = TextFacts([Entity(start, end, "PER")])
    evidence = Evidence(host="pike.example", brands=["", "&"], site_names=["-"], heading=text)
    settings = SummarySettings(method=method)
    for cleaned in (
        summarize(text, evidence, facts, settings),
        clean_caption(text, evidence, facts, AltTextSettings(), settings),
    ):
        assert (cleaned.text is None) == (cleaned.drop is not None)
        assert all(a.end <= b.start for a, b in pairwise(cleaned.removed))
        assert {removal.why for removal in cleaned.removed} <= set(Why)
        if cleaned.text is None:
            continue
        rest = list(text)
        for removal in cleaned.removed:
            assert removal.text.encode() == text[removal.start : removal.end].encode(
                errors="replace"
            )
            rest[removal.start : removal.end] = " " * (removal.end - removal.start)
        assert letters(cleaned.text.encode().decode()) == letters("".join(rest))
        if method == "evidence":
            assert not re.search(r"^(?:by|at|and|&) | (?:by|at|and|&|for)$", cleaned.text)


@given(texts, st.lists(st.tuples(st.integers(0, 60), st.integers(1, 20)), min_size=1, max_size=4))
def test_no_entity_changes_a_text_that_needs_none(text, spans):
    settings, evidence = Settings(), Evidence(host="pike.example")
    tagged = TextFacts([Entity(start, start + length, "PER") for start, length in spans])
    if not title_needs_entities(text, evidence, settings):
        found = (summarize(text, evidence, f, settings.summary) for f in (tagged, TextFacts()))
        assert next(found) == next(found)
    if not alt_needs_entities(text, evidence, settings):
        rules = settings.alt_text, settings.summary
        found = (clean_caption(text, evidence, f, *rules) for f in (tagged, TextFacts()))
        assert next(found) == next(found)


@pytest.mark.parametrize("needs_entities", [title_needs_entities, alt_needs_entities])
def test_only_a_text_in_doubt_needs_the_model(needs_entities):
    assert not needs_entities(
        "Nike Leather Boots | Pike", Evidence(host="pike.example"), Settings()
    )
    assert needs_entities("Harvest Skillets", Evidence(), Settings())
    assert needs_entities("Leather Boots", Evidence(), Settings(summary={"method": "literal"}))


def letters(text):
    return re.sub(r"\W", "", re.sub(r"(?i)\ban\b", "a", text).casefold())


@pytest.mark.parametrize(
    ("title", "summary"),
    [
        ("Winter Sale | Pike - Your Online Toy Store", None),
        ("Kites | Pike - Your Online Toy Store", "kites"),
        ("Pike | Wooden Toy Shop", "wooden toy"),
    ],
)
def test_what_follows_the_shops_name_in_a_suffix_is_no_summary(title, summary):
    evidence = Evidence(host="pike.example")
    assert summarize(title, evidence, TextFacts(), SummarySettings()).text == summary
