"""From marks to a summary or caption. The tests write the marks, so no model runs."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsum.filters.text.cleaning import Dirty, cleaned, part_to_read, refusal, without_translation
from imgsum.filters.text.hints import HINTS, hints_of
from imgsum.filters.text.labels import marks_of_label, unmarked
from imgsum.filters.text.splitting import words_of
from imgsum.schemas.drops import Drop
from imgsum.schemas.settings import Settings
from imgsum.schemas.text import Entity, Evidence, ShopText, Tagging, TextFacts, TextKind


def clean(marked, kind=TextKind.TITLE, evidence=None, facts=None, confidence=0.9, **sections):
    text, marks = unmarked(marked)
    dirty = Dirty(ShopText(text, kind, evidence or Evidence()), "en", facts)
    return cleaned(dirty, Tagging(marks, confidence), Settings(**sections))


@pytest.mark.parametrize(
    ("marked", "text"),
    [
        ("Men's *T-Shirts* & *Vests* | {Pike}", "men's t-shirts & vests"),
        ("*Hats*, {Nike}, & *Scarves*", "hats & scarves"),
        ("Fair Trade & [Organic] *Coffee*", "fair trade coffee"),
        ("*Mugs* & [Organic] *Tea*", "mugs & tea"),
        ("*Sneakers* (Navy) - {Pike}", "sneakers, navy"),
        ("Wool *Socks* - [Size 9] - Red", "wool socks, red"),
        ('100% Oak *Shelf*, 24" {XK-2}', '100% oak shelf, 24"'),
        ("Red/{Zorblat} Enamel *Mug*™", "red enamel mug"),
        ("Red/Blue\n\xa0 *Mug* w/ Lid", "red/blue mug w/ lid"),
        ("A {Zorblat} *umbrella* by the door.", "an umbrella by the door"),
        ("【<送料無料>】木製{ニトリ}*チェア*", "木製チェア"),
        ("İpek *Şal*", "ipek şal"),
    ],
)
def test_only_punctuation_that_joins_kept_words_stays(marked, text):
    assert clean(marked).text == text


@pytest.mark.parametrize(
    ("marked", "language", "text"),
    [
        ("Gluten [Free] *Bread*", "en", "bread"),
        ("{BPA} Free Water *Bottle*", "en", "water bottle"),
        ("[No] Sugar *Jam*", "en", "jam"),
        ("*Dog Bed* (<not for> cats)", "en", "dog bed"),
        ("Non-Slip Gluten Free *Mat*", "en", "non-slip gluten free mat"),
        ("*Boots* Black <Free Shipping>", "en", "boots black"),
        ("*Robe* rouge [sans] manches", "fr", "robe rouge"),
        ("A red *dress* in {Paris}", "en", "a red dress"),
        ("*Case* for the {iPhone} with Strap", "en", "case with strap"),
        ("*Case* for {Apple} Tablets", "en", "case for tablets"),
        ("*Funda* para {iPhone}, azul", "es", "funda, azul"),
        ("Shop *Tables* <at> {Pike}", "en", "tables"),
        ("Coffee Shop *Signs*", "en", "coffee shop signs"),
        ("3 [Layer] Blue *Mask*", "en", "blue mask"),
        ("[18] Color *Palette*", "en", "palette"),
        ("[12] Red *Roses*, 2 Tier", "en", "red roses, 2 tier"),
        ("<Faux> *Leather Bags*", "en", "faux leather bags"),
        ("*Pan* <sin> *gluten*", "es", "pan sin gluten"),
        ("Gluten‑[Free] *Bread*", "en", "bread"),
        ("*Bague* en or {Cartier}", "fr", "bague en or"),
        ("*Deodorant* Roll-On [50ml]", "en", "deodorant roll-on"),
        ("*Vitamin* A [50ml]", "en", "vitamin a"),
        ("Ages 3+ *Toys*", "en", "ages 3+ toys"),
        ("KIRMIZI İPEK *ŞAL*", "tr", "kırmızı ipek şal"),
    ],
)
def test_a_deletion_keeps_the_meaning_and_leaves_no_word_hanging(marked, language, text):
    source, marks = unmarked(marked)
    dirty = Dirty(ShopText(source, TextKind.NAME, Evidence()), language)
    assert cleaned(dirty, Tagging(marks, 1.0), Settings()).text == text


def test_every_removal_has_its_cause_and_the_goods_are_listed():
    marked = "<Buy> {Nike} {Pegasus} {X40} [Light] *Trail Shoes* & *Socks* | {Fleet Feet}"
    found = clean(marked, evidence=Evidence("fleetfeet.example", brands=["NIKE"]))
    assert (found.text, found.goods) == ("trail shoes & socks", ["trail shoes", "socks"])
    assert [(cut.text, cut.why) for cut in found.removed] == [
        ("Buy", "boilerplate"),
        ("Nike", "brand"),
        ("Pegasus", "name"),
        ("X40", "code"),
        ("Light", "extra"),
        ("Fleet Feet", "site"),
    ]


def test_a_number_does_not_part_the_goods():
    assert clean('*1/2" Drills*, *1,5 l Flasks*').goods == ['1/2" drills', "1,5 l flasks"]


def test_a_text_needs_goods_confidence_and_enough_words():
    assert clean("Women's {Pegasus}").drop == Drop.NO_SUMMARY
    assert clean("Women's {Pegasus}", TextKind.ALT).drop == Drop.NO_CAPTION
    assert clean("*Mug*", TextKind.ALT, alt_text={"min_words": 2}).drop == Drop.NO_CAPTION
    unsure = clean("*Mugs*", confidence=0.6, summary={"min_confidence": 0.7})
    assert (unsure.text, unsure.drop, unsure.confidence) == (None, Drop.TEXT_UNSURE, 0.6)
    assert clean("*Mugs*", confidence=0.7, summary={"min_confidence": 0.7}).text == "mugs"


def test_users_own_words_overrule_the_tagger():
    own = {"keep_words": ["zabuton"], "remove_names": ["stone and ball"]}
    assert clean("{Zabutons}", confidence=0.0, summary=own).text == "zabutons"
    assert clean("*Zabuton*", confidence=0.0, summary=own).text == "zabuton"
    assert clean("{Zabuton} *Covers*", confidence=0.0, summary=own).text == "zabuton covers"
    assert clean("Stone & Ball *Paint*", summary=own).text == "paint"


def test_a_back_ends_entities_go_unless_they_are_unsure_or_the_goods():
    def with_entity(end, score):
        return clean("Harvest *Skillets*", facts=TextFacts([Entity(0, end, "ORG", score)])).text

    assert [with_entity(7, 0.9), with_entity(16, 0.9)] == ["skillets"] * 2
    assert with_entity(7, 0.4) == "harvest skillets"


def test_the_literal_method_removes_names_and_nothing_else():
    literal, marked = {"method": "literal"}, "<Buy> Cast Iron *Pans* [2] {Pike}"
    assert clean(marked, summary=literal).text == "buy cast iron pans 2"
    facts = TextFacts([Entity(4, 13, "ORG", 0.1)])
    assert clean(marked, facts=facts, summary=literal).text == "buy pans 2 pike"
    assert clean("<Best Sellers>", confidence=0.0, summary=literal).text == "best sellers"


@pytest.mark.parametrize(
    ("text", "language", "facts", "drop"),
    [
        ("Red mug", "en", None, None),
        ("Red mug.png", "en", None, Drop.CAPTION_FILE_NAME),
        ("Fucking great mug", "en", None, Drop.PROFANE),
        ("Caneca do caralho", "pt", None, Drop.PROFANE),
        ("Caneca do caralho", "pt", TextFacts(), Drop.PROFANE),
        ("Mugg, slut i lager", "sv", None, None),
        ("Red mug", "en", TextFacts(profane=True), Drop.PROFANE),
        ("Red mug", "en", TextFacts(error="quota"), Drop.TEXT_UNCHECKED),
    ],
)
def test_some_texts_are_refused_unread(text, language, facts, drop):
    dirty = Dirty(ShopText(text, TextKind.ALT, Evidence()), language, facts)
    refused = refusal(dirty, Settings(language={"backend": "google"}))
    assert (refused and refused.drop) == drop


def test_a_long_title_is_read_to_its_last_whole_word():
    settings = Settings(summary={"max_title_chars": 20})
    title = ShopText("Blue Enamel Mugs Wholesale", TextKind.TITLE, Evidence())
    assert part_to_read(title, settings).text == "Blue Enamel Mugs"
    found = cleaned(Dirty(title), Tagging("kkg", 1.0), settings)
    assert [(cut.text, cut.why) for cut in found.removed] == [(" Wholesale", "too_long")]


@pytest.mark.parametrize(
    ("language", "marks", "left"),
    [("en", "kggg", "kgoo"), ("en", "kkgg", "kkgg"), ("zh", "kggg", "kggg")],
)
def test_a_translation_beside_the_goods_is_taken_out(language, marks, left):
    dirty = Dirty(ShopText("Wild Honey 蜂蜜", TextKind.ALT, Evidence()), language)
    assert without_translation(dirty, Tagging(marks)).marks == left


ANY_TEXT = st.text(max_size=30) | st.text("aB -|'\"1&.,(%木İ", max_size=12)


@given(ANY_TEXT, ANY_TEXT, ANY_TEXT, st.sampled_from(TextKind), st.randoms())
def test_any_marks_on_any_text_only_delete(before, name, after, kind, chance):
    evidence = Evidence(name, [name], [name], [name], name, [name, name], after, before, name)
    text = ShopText(before + name + after, kind, evidence)
    words = words_of(text.text)
    assert all(len(row) == HINTS for row in hints_of(text, words))
    marks = "".join(chance.choice("ggkkodn") for _ in words)
    found = cleaned(Dirty(text, "fr"), Tagging(marks, 1.0), Settings())
    assert bool(found.text) == (found.drop is None)
    assert all(text.text[cut.start : cut.end] == cut.text for cut in found.removed)
    if found.text:
        kept = marks_of_label(text.text, found.text).count("k")
        assert marks.count("g") <= kept <= len(marks) - marks.count("n")
