import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgsum.filters.grounding import Claim, GroundingSettings, ground_all
from imgsum.filters.naming import is_named_in
from imgsum.schemas.vision import Grounding, PhotoFacts

SETTINGS = GroundingSettings()
SNEAKER = PhotoFacts(
    np.array([1, 0], np.float32),
    ["sneakers", "running shoes", "loafers", "hiking boots", "socks", "sandals"],
    [0.9, 0.8, 0.7, 0.6, 0.5, 0.4],
)
LAMP = PhotoFacts(np.array([-1, 0], np.float32), ["lamps", "vases"], [0.9, 0.8])


class Words:
    """Embeds each word at a given cosine to the sneaker."""

    def __init__(self, **cosines):
        self.cosines, self.embedded = cosines, []

    def __call__(self, words):
        self.embedded += words
        cosines = np.array([self.cosines.get(word, 0) for word in words], np.float32)
        return np.stack([cosines, np.sqrt(1 - cosines**2)], axis=1)


def ground_summary(marked, photos, embed, settings, is_caption=False):
    """Goods are marked as in `running *shoes*`."""
    claim = Claim(marked.replace("*", ""), photos, is_caption, goods=marked.split("*")[1::2])
    return ground_all([claim], embed, settings)[0]


def ground_caption(marked, photo, embed, settings):
    return ground_summary(marked, [photo], embed, settings, is_caption=True)


def labelled(*labels):
    return PhotoFacts(labels=list(labels), label_scores=[0.9] * len(labels))


@pytest.mark.parametrize(
    ("summary", "label", "word"),
    [
        ("women's *dresses*", "dress", "dresses"),
        ("kitchen *knife*", "kitchen knives", "knife"),
        ("wedding rings", "engagement ring", "rings"),
        ("shirts", "t-shirt", "shirts"),
        ("tshirts", "t-shirts", "tshirts"),
        ("nuts", "nuts and bolts", "nuts"),
        ("chests", "chest of drawers", "chests"),
        ("large *stuffed animals*", "stuffed animal", "stuffed animals"),
        ("camping gear", "camping", "camping"),
        ("oak *coffee tables*", "table", "coffee tables"),
        ("*hair care*", "skin care", None),
        ("*décor*", "decor", "décor"),
        ("coffee", "coffee tables", None),
        ("sneakers", "shoe", None),
        ("black *boots*", "black", None),
        ("*socks* for sneakers", "sneakers", None),
        ("leather *boots*", "leather", None),
        ("diamond *rings*", "diamonds", None),
        ("orange *sofas*", "oranges", None),
        ("", "", None),
    ],
)
def test_without_embeddings_a_word_must_match_a_label(summary, label, word):
    grounding = ground_summary(summary, [labelled(label)] * 5, None, SETTINGS)
    assert grounding == Grounding(word, 5 if word else 0, 2, "label")


def test_only_the_top_labels_count():
    assert ground_caption("socks", SNEAKER, None, SETTINGS).holds
    assert not ground_caption("sandals", SNEAKER, None, SETTINGS).holds
    assert ground_caption("sandals", SNEAKER, None, GroundingSettings(top_labels=6)).holds


@pytest.mark.parametrize(
    ("sneakers", "lamps", "needed"), [(1, 4, 2), (2, 3, 2), (2, 13, 3), (13, 51, 13), (1, 0, 1)]
)
def test_one_word_must_name_enough_photos(sneakers, lamps, needed):
    grounding = ground_summary("sneakers", [SNEAKER] * sneakers + [LAMP] * lamps, None, SETTINGS)
    assert grounding == Grounding("sneakers", sneakers, needed, "label")


def test_no_photos_ground_nothing():
    assert not ground_summary("sneakers", [], Words(), SETTINGS).holds


def test_two_words_do_not_add_up():
    assert not ground_summary("sneakers and lamps", [SNEAKER, LAMP], Words(), SETTINGS).holds


def test_a_matching_label_spares_the_embedding():
    embed = Words()
    assert ground_summary("trail shoes", [SNEAKER] * 5, embed, SETTINGS).method == "label"
    assert embed.embedded == []


@pytest.mark.parametrize(("cosine", "photos"), [(0.51, 3), (0.49, 0)])
def test_a_word_must_beat_the_last_of_the_top_labels(cosine, photos):
    grounding = ground_summary("trainers", [SNEAKER] * 3 + [LAMP], Words(trainers=cosine), SETTINGS)
    assert (grounding.photos, grounding.method) == (photos, "embedding")


def test_the_end_of_a_lesser_label_must_rank_by_itself():
    assert not ground_caption("boots", SNEAKER, Words(boots=0.3), SETTINGS).holds
    assert ground_caption("boots", SNEAKER, Words(boots=0.55), SETTINGS).holds


def test_attributes_do_not_ground_other_goods():
    embed = Words(black=1, leather=1, **{"men's": 1})
    assert not ground_summary("men's black leather *wallets*", [SNEAKER] * 5, embed, SETTINGS).holds
    assert embed.embedded == ["wallets"]


def test_a_caption_embeds_its_goods_or_else_few_words():
    embed = Words(trainers=0.9)
    caption = "breezy rumor cushioned *trainers* with dashing flair, black, size 9"
    assert ground_caption(caption, SNEAKER, embed, SETTINGS).word == "trainers"
    assert embed.embedded == ["trainers"]
    assert not ground_caption(caption.replace("*", ""), SNEAKER, embed, SETTINGS).holds
    assert len(embed.embedded) == 1 + 2


def test_photos_without_embeddings_are_judged_by_their_labels():
    embed = Words(trainers=1)
    assert not ground_caption("trainers", labelled("shoe"), embed, SETTINGS).holds
    assert embed.embedded == []


@pytest.mark.parametrize(
    ("goods", "name", "is_english", "is_named"),
    [
        ("hot sauces", "Mango Sauce, 5 oz", True, True),
        ("pans", "Pancake Mix", True, False),
        ("торты", "Торт «Прага»", False, True),
        ("cajas organizadoras", "Caja organizadora azul", False, True),
        ("vin", "Tire-bouchon divin", False, False),
        ("緑茶", "有機緑茶 100g", False, True),
    ],
)
def test_a_products_name_holds_goods_in_another_form(goods, name, is_english, is_named):
    assert is_named_in(goods, name, is_english) == is_named


@given(st.text(max_size=40), st.lists(st.text(max_size=12), max_size=3))
def test_any_text_and_labels_give_a_result(text, labels):
    grounding = ground_summary(text, [labelled(*labels)] * 3, None, SETTINGS)
    assert grounding.photos in (0, 3)
    assert grounding.holds == (grounding.word is not None)
