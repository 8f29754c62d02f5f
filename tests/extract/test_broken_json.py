"""JSON-LD as shops' templates really write it."""

import html
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imgsum.extract.html.broken_json import mended
from imgsum.extract.html.embedded_json import linked_values
from tests.extract.shops import listing, read

seeded = settings(derandomize=True, deadline=None)
PRODUCTS = [
    {
        "@type": "Product",
        "name": f"Mug {n}",
        "image": f"https://kiln.example/photo-{n}.jpg?w=800&copy=1",
        "offers": {"price": 9.5},
    }
    for n in range(6)
]
SOUND = json.dumps({"@type": "ItemList", "itemListElement": PRODUCTS}, indent=1)


def read_linked(text):
    return read(listing("", head=f'<script type="application/ld+json">{text}</script>'))


@pytest.mark.parametrize(
    "text",
    [
        SOUND.replace("}\n ]", "},\n ]"),
        SOUND.replace("9.5", "9.5,"),
        SOUND.replace("},", "},,"),
        SOUND.replace("},", "}"),
        SOUND.replace('",\n', '"\n'),
        SOUND.replace("9.5", '9.5, "sku": '),
        SOUND.replace("9.5", "9,50"),
        SOUND.replace("9.5", "9.5 // with tax"),
        SOUND.replace('"offers"', '"note": "C:\\mugs\tit\\\'s\n", "offers"'),
        SOUND + ";",
        SOUND + "}",
        html.escape(SOUND),
        SOUND.replace("&", "&amp;"),
        SOUND.replace("&", "&amp;amp;"),
        SOUND.replace("&", "&#038;"),
        SOUND.replace("&", "\\u0026amp;"),
        SOUND.replace("/", "&#x2F;"),
    ],
    ids=range(17),
)
def test_a_flaw_costs_no_product(text):
    assert text != SOUND
    result = read_linked(text)
    assert result.products == [[product["image"]] for product in PRODUCTS]
    assert (result.product_names[5], result.product_prices) == ("Mug 5", [9.5] * 6)


@pytest.mark.parametrize("place", [0, 5])
@pytest.mark.parametrize(
    "name",
    ['Pan 10"', 'Pan 10", red', '12" x 14" mat', 'The "Best" bag', '"Tall", "Wide"', '5": tall'],
)
def test_a_stray_quote_stays_in_the_name(name, place):
    result = read_linked(SOUND.replace(f"Mug {place}", name))
    assert (len(result.products), result.product_names[place]) == (6, name)


SCALARS = st.none() | st.booleans() | st.integers() | st.text('ab "\\/,:{}[]*<!-é\n', max_size=8)
DOCUMENTS = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text("ab@"), inner), max_leaves=10
)


@seeded
@given(st.lists(DOCUMENTS), st.sampled_from([None, 1]))
def test_mending_a_trailing_comma_changes_no_value(values, indent):
    text = json.dumps({"a": values}, indent=indent)
    assert json.loads(mended(text[:-1] + ",}")) == {"a": values}


@seeded
@given(st.text('{}[]":,\\/*<!-&;a1 \n'))
def test_any_text_gives_only_documents(text):
    assert all(isinstance(value, dict | list) for value in linked_values("{" + text))
