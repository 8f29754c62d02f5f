"""The rules that compare rows, without a runner."""

import random
from collections import defaultdict
from dataclasses import replace

import pytest

from imgsum.filters import same_sets
from imgsum.filters.duplicates import best_of
from imgsum.filters.rule_failures import judged_together
from imgsum.filters.shortening import shortened
from imgsum.filters.text.qualifiers import qualifiers, without
from imgsum.filters.text.splitting import keys_of
from imgsum.schemas.drops import Kind
from imgsum.schemas.ids import digest
from imgsum.schemas.samples import Photo, Sample, Span
from imgsum.schemas.text import Removal
from imgsum.schemas.vision import Grounding
from imgsum.transforms.caption_cap import best_few
from imgsum.transforms.listings import listing_key, one_group_a_listing


def group(text, numbers, fit=None, name=None, goods="boots", site="elm", **fields):
    photos = [
        Photo(f"{n}.jpg", digest(n), 200, 200, Span("", 0, 0), fit=fit, name=name) for n in numbers
    ]
    url = f"https://{site}.example/{digest(text, list(numbers))}"
    fields |= {"photos": photos, "grounding": Grounding(goods, len(photos), 2, "label")}
    return Sample(Kind.GROUP, url, url, url, text.title(), text, **fields)


def pair(text, fit, side=200, **fields):
    photo = Photo("0.jpg", "0", side, side, Span("", 0, 0), fit=fit)
    name = f"{text} {fit} {side}"
    return Sample(Kind.PAIR, name, "", "https://elm.example/", text, text, photos=[photo], **fields)


def by_key(pairs):
    found = defaultdict(list)
    for key, value in pairs:
        found[key].append(value)
    return found


def kept(outcomes):
    return [outcome for outcome in outcomes if isinstance(outcome, Sample)]


def curated(*groups):
    """The summary and size of each group that the two steps keep."""
    buckets = by_key(entry for one in groups for entry in same_sets.outlines_by_bucket(one))
    verdicts = by_key(v for bucket in buckets.values() for v in same_sets.verdicts_in(bucket))
    sets = kept(row for one in groups for row in same_sets.after_verdicts(one, verdicts[one.id]))
    listings = by_key((listing_key(one), one) for one in sets).values()
    left = kept(row for same in listings for row in judged_together(same, one_group_a_listing))
    return sorted((one.text, len(one.photos)) for one in left)


@pytest.mark.parametrize(
    ("language", "text", "goods", "bare"),
    [
        ("en", "lucky red boots for men and women in winter", "boots", "boots"),
        ("en", "mugs and bowls for teachers", "mugs", "mugs and bowls"),
        ("en", "mugs, plates & bowls", "plates", "mugs, plates & bowls"),
        ("en", "set of mugs", "mugs", "set of mugs"),
        ("en", "faux fur", "fur", "faux fur"),
        ("en", "boots for teachers", "hats", "boots for teachers"),
        ("es", "botas rojas para la buena suerte", "botas", "botas"),
        ("fr", "tasses et bols pour enfants", "tasses", "tasses et bols"),
        ("ru", "сапоги для учителей", "сапоги", "сапоги"),
        ("ja", "先生向けブーツ", "ブーツ", "ブーツ"),
    ],
)
def test_what_is_left_without_qualifiers(language, text, goods, bare):
    assert without(text, qualifiers(text, [goods], language)) == bare


def test_deleting_qualifiers_keeps_the_goods_and_invents_nothing():
    chance = random.Random(0)
    words = ["for", "and", "of", "red", "non", "&", ",", "3", "men's", "靴", "(", "-"]
    for _ in range(300):
        parts = chance.choices(words, k=chance.randrange(8))
        parts.insert(chance.randint(0, len(parts)), "boots")
        found = qualifiers(text := " ".join(parts), ["boots"], "en")
        left = keys_of(without(text, chance.sample(found, chance.randint(0, len(found)))))
        remaining = iter(keys_of(text))
        assert "boots" in left and all(word in remaining for word in left)


def test_one_set_under_three_purposes_is_one_group():
    purposes = enumerate(["teachers", "anxiety", "good luck"])
    groups = [group(f"boots for {purpose}", range(n, n + 10)) for n, purpose in purposes]
    assert curated(*groups) == [("boots", 10)]
    assert best_of([replace(one, photos=groups[0].photos) for one in groups]).text == "boots"


def test_the_summary_that_fits_best_wins_on_any_site():
    shoes = group("shoes", range(10), 0.6, goods="shoes", site="alder")
    boots = group("boots", range(1, 10), 0.9)
    assert curated(shoes, boots) == [("boots", 9)]
    assert best_of([replace(shoes, photos=shoes.photos[1:]), boots]) == boots


def test_words_that_the_products_names_bear_out_stay():
    suede = group("suede boots for teachers", range(10), name="Aria Suede Boot")
    assert best_of([group("boots", range(10)), suede]).text == "suede boots"


@pytest.mark.parametrize(
    ("part", "goods", "stays"),
    [
        ("red boots", "boots", True),
        ("wellies", "wellies", True),
        ("boots for luck", "boots", False),
    ],
)
def test_a_subset_stays_if_it_has_its_own_meaning(part, goods, stays):
    left = curated(group("boots", range(20)), group(part, range(6), goods=goods))
    assert left == [("boots", 20), *[(part, 6)] * stays]


def test_a_purpose_that_the_model_saw_keeps_a_subset_but_wins_no_set():
    seen = Grounding("boots", 6, 2, "label", unseen=[" for men"], suits_purpose=True)
    men = replace(group("boots for men", range(6)), grounding=seen)
    assert curated(group("boots", range(20)), men) == [("boots", 20), ("boots for men", 6)]
    assert curated(group("boots for luck", range(5)), men) == [("boots", 6)]


def test_groups_that_share_less_or_were_published_together_are_left_alone():
    summaries = [("boots for anxiety", 10), ("boots for teachers", 10)]
    for shift, dataset in (3, ""), (1, "0"):
        first = group("boots for teachers", range(10), dataset=dataset)
        second = group("boots for anxiety", range(shift, shift + 10), dataset=dataset)
        assert curated(first, second) == summaries


def test_a_translation_puts_no_word_in_doubt():
    english = group("lucky boots", range(10), 0.9)
    assert curated(english, group("botas", range(9), 0.5, goods="botas", language="es")) == [
        ("lucky boots", 10)
    ]


def test_deleted_words_are_marked_in_the_title_and_lose_their_fits():
    title, shop = "Elm Boots for Good Luck", Removal(0, 3, "Elm", "site")
    long = replace(group("boots for good luck", range(5), 0.7), source=title, removed=[shop])
    short = shortened(long)
    assert short.removed == [shop, Removal(10, 23, "for Good Luck", "extra")]
    assert [photo.fit for photo in short.photos] == [None] * 5


def test_crowded_photos_cost_few_comparisons_and_hide_no_twin(monkeypatch):
    monkeypatch.setattr(same_sets, "_COMPARED_WITH", 4)
    chance, groups = random.Random(0), []
    for number in range(60):
        numbers = chance.sample(range(60), 20)
        groups += [group(f"boots {number}", numbers, 0.9, goods=f"boots {number}")]
        groups += [group("shoes", numbers[1:], 0.5, goods="shoes", site=f"shop{number}")]
    assert curated(*groups) == sorted((f"boots {number}", 20) for number in range(60))


def test_a_photo_keeps_its_longest_true_caption_and_then_its_largest_copy():
    rich, large = pair("red suede boots", 0.8), pair("red suede boots", 0.7, 400)
    false = pair("red suede boots with a free kettle", 0.2, 800)
    assert best_of([pair("boots", 0.9, 800), rich, large, false]) == large
    assert best_of([false, pair("boots", 0.4)]).text == "boots"


def test_a_name_is_preferred_only_to_an_alt_text_of_one_word():
    name = pair("red suede ankle boots", 0.9).with_columns(caption_source="name")
    assert best_of([name, pair("boots", 0.9)]) == name
    assert best_of([name, pair("red boots", 0.8)]).text == "red boots"


def capped(pairs, root=""):
    return kept(judged_together(pairs, lambda same: best_few(same, 2, str(root))))


def test_a_caption_keeps_the_pairs_that_it_fits_best_unless_all_were_published():
    pairs = [pair("boots", fit / 10) for fit in range(6)]
    assert capped(pairs) == pairs[4:]
    published = [replace(one, dataset="0") for one in pairs]
    assert capped(published) == published
