import random

import pytest

from imgsum.filters.text.known_words import LISTS, listings_of
from imgsum.filters.text.splitting import keys_of
from imgsum.filters.text.wordlists import word_list


def listed(text, name):
    """The words of the text that the list holds, alone or in a phrase."""
    keys, place = keys_of(text), 2 * LISTS.index(name)
    found = zip(keys, listings_of(keys), strict=True)
    return " ".join(key for key, row in found if row[place] or row[place + 1])


@pytest.mark.parametrize(
    ("text", "name", "words"),
    [
        ("Qzx CASTROL 20W50", "makers", "castrol"),
        ("Qzx Ralph-Lauren", "makers", "ralph lauren"),
        ("Qzx RalphLauren", "makers", "ralphlauren"),
        ("Qzx castrols", "makers", ""),
        ("Qzx batteries, dresses, gaskets", "english_goods", "batteries dresses gaskets"),
        ("Qzx футболки", "other_goods", "футболки"),
        ("Qzx LAMPARAS", "other_goods", "lamparas"),
        ("Qzx冷蔵庫", "other_goods", "冷 蔵 庫"),
    ],
)
def test_entries_are_found_as_shops_spell_them(text, name, words):
    assert listed(text, name) == words


@pytest.mark.parametrize("name", LISTS)
def test_any_entry_is_found_among_other_words(name):
    for entry in random.Random(0).sample(word_list(f"tagger/{name}"), 300):
        assert " ".join(keys_of(entry)) in listed(f"qzx {entry} qzx", name), entry
