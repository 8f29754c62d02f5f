"""Whole texts against drawn photos, through the real model."""

from dataclasses import replace
from functools import cache

import pytest

from imgsum.filters.grounding import NO_GOODS, Claim, GroundingSettings, ground_all
from imgsum.models.siglip.prompts import goods
from tests.models.drawn import default_vision, drawn, multilingual_vision

COLOURS = ("#2c4270", "#c8452f", "#3f7d4e")


@cache
def photos(goods):
    return default_vision().annotate([drawn(goods, colour) for colour in COLOURS])


def ground(*claims, embedded=None, **settings):
    def embed(texts):
        if embedded is not None:
            embedded.append(list(texts))
        return default_vision().embed_texts(texts)

    return ground_all(claims, embed, GroundingSettings(**settings), default_vision().rivals)


def caption(text, shown, goods=()):
    return Claim(text, photos(shown)[:1], is_caption=True, goods=goods)


@pytest.mark.parametrize(
    ("summary", "goods", "holds"),
    [
        ("garments", "dress", True),
        ("footwear", "sneaker", True),
        ("drinkware", "mug", True),
        ("rucksacks for commuters", "backpack", True),
        ("garments", "mug", False),
        ("black leather sofas", "sneaker", False),
        ("cordless drills", "backpack", False),
        ("frozen peas", "dress", False),
    ],
)
def test_broad_and_unlisted_words_pass_and_other_goods_do_not(summary, goods, holds):
    (grounding,) = ground(Claim(summary, photos(goods)))
    assert grounding.holds == holds
    assert (grounding.word is not None) == holds
    assert len(grounding.fits) == 3
    assert (min(grounding.fits) > 0.5) == holds


@pytest.mark.parametrize(
    ("text", "goods"),
    [
        ("plantar fasciitis", "sneaker"),
        ("street legends", "sneaker"),
        ("morning ritual", "mug"),
        ("fan favourites", "mug"),
        ("skin type", "mug"),
        ("wanderlust", "backpack"),
    ],
)
def test_a_name_or_an_ailment_grounds_nothing_though_the_products_bear_it(text, goods):
    group, pair = ground(Claim(text, photos(goods), names=[text] * 3), caption(text, goods))
    assert (group.holds, group.method) == (False, NO_GOODS)
    assert not pair.holds


@pytest.mark.parametrize(
    ("text", "goods", "qualifier"),
    [("mug tree", "tree", "mug"), ("backpack vacuum cleaners", "vacuum cleaners", "backpack")],
)
def test_a_qualifier_grounds_nothing(text, goods, qualifier):
    shown = photos(qualifier)
    wrong, right = ground(*(Claim(text, shown, goods=[word]) for word in (goods, qualifier)))
    assert not wrong.holds
    assert right.holds and right.word == qualifier


def test_a_captions_known_goods_are_checked_without_embedding_them():
    embedded, claim = [], caption("backpack vacuum cleaner", "backpack", ["vacuum cleaner"])
    assert not ground(claim, embedded=embedded, caption_words=1)[0].holds
    assert embedded == [[claim.text]]


@pytest.mark.parametrize(
    ("language", "dresses", "backpacks", "offers"),
    [
        ("es", "vestidos", "mochilas", "ofertas"),
        ("ru", "платья", "рюкзаки", "распродажа"),
        ("ja", "ワンピース", "リュック", "新着商品"),
    ],
)
def test_other_languages_are_grounded(language, dresses, backpacks, offers):
    vision = multilingual_vision()
    shown = vision.annotate([drawn("dress", colour) for colour in COLOURS])
    assert max(photo.unsafe for photo in shown) < 0.1
    for is_caption, some in ((False, shown), (True, shown[:1])):
        texts = dresses, backpacks, offers
        claims = [Claim(text, some, is_caption, goods=[text], language=language) for text in texts]
        found = ground_all(claims, vision.embed_texts, GroundingSettings(), vision.rivals)
        assert [grounding.holds for grounding in found] == [True, False, False]
        assert min(found[0].fits) > 0.5 > max(found[1].fits)


def test_a_label_of_the_users_own_vocabulary_is_goods():
    own = [replace(photo, labels=["daps", *photo.labels[1:]]) for photo in photos("sneaker")]
    built_in, by_own = ground(Claim("daps", photos("sneaker")), Claim("daps", own))
    assert built_in.method == NO_GOODS
    assert by_own.method != NO_GOODS


def test_the_products_names_bear_out_goods_that_their_packets_hide():
    def holds(summary, names):
        return ground(Claim(summary, photos("mug"), names=names))[0].holds

    assert not holds("soups", ["Leek", "Tomato", None])
    assert holds("soups", ["Leek Soup", "Tomato Soup", None])
    assert not holds("tractors", ["Red Tractor", "Blue Tractor", "Green Tractor"])


def test_a_batch_embeds_each_text_once_and_changes_no_result():
    claims = [
        Claim("drinkware", photos("mug")),
        caption("navy rucksack", "backpack"),
        caption("navy rucksack", "mug"),
        caption("blue coffee mug", "mug"),
    ]
    embedded = []
    together = ground(*claims, embedded=embedded)
    assert embedded[0] == ["drinkware", "navy rucksack", "blue coffee mug"]
    assert [grounding.holds for grounding in together] == [True, True, False, True]
    assert together == [ground(claim)[0] for claim in claims]


@pytest.mark.parametrize(
    "foreign", ["yellow floral mug", "navy plastic washing machine with mug", "mug and lawn mower"]
)
def test_the_fit_follows_every_word_and_decides_nothing(foreign):
    claims = caption("navy blue mug", "mug"), caption(foreign, "mug")
    right, wrong = ground(*claims)
    assert right.holds and wrong.holds
    assert right.fits[0] >= wrong.fits[0] + 0.15
    assert ground(*claims, whole_captions=False) == [replace(g, fits=[]) for g in (right, wrong)]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("black coffee table", [["coffee tables"]]),
        ("Brown Washing Machine with sandals", [["sandals", "washing machines"]]),
        ("mugs and backpacks for cars and vans", [["mugs"], ["backpacks"]]),
        ("", [[]]),
    ],
)
def test_the_kinds_that_a_text_names(text, named):
    found = default_vision().rivals.named_in(text)
    assert [[goods()[place] for place in places] for places in found] == named


def test_a_groups_photo_need_show_only_one_of_the_summarys_kinds():
    either, both = ground(
        *(Claim(f"backpacks {word} sofas", photos("backpack")) for word in ("and", "with"))
    )
    assert min(either.fits) > max(both.fits) + 0.15


def test_the_settings_tighten_the_rule():
    mixed = Claim("mugs", [*photos("mug")[:2], *photos("sneaker")])
    assert ground(mixed)[0].holds
    assert not ground(mixed, min_share=0.6)[0].holds
    assert not ground(mixed, min_photos=3)[0].holds
    embedded = []
    unmatched = caption("navy rucksack", "backpack")
    assert not ground(unmatched, embedded=embedded, caption_words=0)[0].holds
    assert embedded == []


@pytest.mark.parametrize("text", ["", " ", "&", "for", "of with", "日本", "x " * 200])
def test_any_text_gets_a_fit(text):
    for grounding in ground(Claim(text, photos("mug")), caption(text, "mug")):
        assert all(0 <= fit <= 1 for fit in grounding.fits) and grounding.fits


def test_a_qualifier_is_unseen_unless_the_photos_or_the_names_bear_it_out():
    red = default_vision().annotate([drawn("backpack", "#c8452f", style) for style in range(3)])
    plain = Claim("red backpacks", red, goods=["backpacks"])
    long = replace(plain, text="red backpacks for anxiety")
    named = replace(long, names=["Anxiety Pack"] * 3)
    of_plain, of_long, of_named = ground(plain, long, named)
    assert (of_plain.unseen, of_long.unseen, of_named.unseen) == ([], [" for anxiety"], [])
    assert of_long.short_fits == of_plain.fits != of_long.fits
