import subprocess
import sys

import pytest

from imgsum.filters.naming import form
from imgsum.filters.text.profanity import is_profane

PAIRS = """dress dresses, glass glasses, shoe shoes, knife knives, shelf shelves, glove gloves,
hoodie hoodies, battery batteries, tie ties, watch watches, box boxes, case cases, lens lenses,
tomato tomatoes, mouse mice, canvas canvases, t-shirt T-Shirts, ski skis, axe axes,
gpu GPUs, kid kids', vase vases, scarf scarves"""


def test_singular_and_plural_meet():
    pairs = [pair.split() for pair in PAIRS.split(",")]
    assert [pair for pair in pairs if form(pair[0]) != form(pair[1])] == []
    assert len({form(singular) for singular, _ in pairs}) == len(pairs)


@pytest.mark.parametrize(
    "text",
    ["FUCKING Hats", "Boss Bitch Mugs", "F**k Off Tees", "sh1t_socks", "Ｓｈｉｔ", "Butt-Plugs"],
)
def test_profanity_is_found(text):
    assert is_profane(text)


def test_goods_are_not_profane():
    goods = """Nude Heels, Cocktail Dresses, Scunthorpe Shirts, Shiitake Mushrooms, Garden Hoes,
    Pussy-Bow Blouses, Bastard Files, Butt Hinges, Bottle Nipples, Shuttlecocks, Bass Guitars,
    Blue Tits Print, Flame Retardant Suits, XXXL Shirts, Cumin, Dick's Sporting Goods, Sussex Maps,
    Stop Cock Valves, Class Assorted Glass, Fukuoka Tea, Spotted Dick, Rapeseed Oil"""
    assert [name for name in goods.split(",") if is_profane(name)] == []


def test_the_cheap_steps_import_no_model_library():
    code = """
import sys
from imgsum.models.local_language import language_identity
from imgsum.extract.html.evidence import page_evidence
from imgsum.filters.text.screening import screen_alt
from imgsum.schemas.settings.text import AltTextSettings, LanguageSettings
screen_alt("a mug", AltTextSettings())
language_identity(LanguageSettings())
print(sorted({"spacy", "torch", "transformers"} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "[]"
