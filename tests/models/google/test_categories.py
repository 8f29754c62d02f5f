from dataclasses import replace

import pytest

from imgsum.filters.categories import by_category, needs_category
from imgsum.filters.proposals import gives_product, pair_photos
from imgsum.schemas.drops import Drop
from imgsum.schemas.pages import AltImage, Page
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.google import GoogleSettings
from imgsum.schemas.text import TextFacts
from tests.support.crawls import ABOUT


def shop(text=ABOUT):
    return Page(
        "",
        english=True,
        shopping=True,
        multi_product=False,
        text=text,
        alt_images=[AltImage(["a"], "A sofa")],
    )


@pytest.mark.parametrize(
    ("scores", "accepted", "is_shop"),
    [
        ({"/Home & Garden/Home Furnishings/Other": 0.9}, None, True),
        ({"/News/Other": 0.9, "/Sports/Sporting Goods/Other": 0.3}, None, True),
        ({"/News/Sports News": 0.9, "/Shopping/Other": 0.05}, None, False),
        ({}, None, False),
        ({"/Home & Garden/Other": 0.9}, ["/Shopping"], False),
        ({"/Shopping/Apparel": 0.9}, ["shopping / apparel/"], True),
        ({"/Shopping/Toys & Games": 0.9}, ["/Shopping/Toys"], False),
    ],
)
def test_a_shop_is_in_or_below_an_accepted_category(scores, accepted, is_shop):
    settings = GoogleSettings(categories=accepted) if accepted else GoogleSettings()
    page = by_category(shop(), TextFacts(categories=scores), settings)
    assert (page.shopping, bool(page.alt_images)) == (is_shop, is_shop)
    assert page.drop_reason is (None if is_shop else Drop.NOT_SHOPPING)


@pytest.mark.parametrize(("text", "error"), [(" ", None), (ABOUT, "INTERNAL")])
def test_an_unchecked_page_gives_nothing(text, error):
    facts = TextFacts(categories={"/Shopping": 1.0}, error=error)
    page = by_category(shop(text), facts, GoogleSettings())
    assert (page.drop_reason, page.shopping, page.alt_images) == (Drop.TEXT_UNCHECKED, None, [])


@pytest.mark.parametrize("facts", [TextFacts(categories={"/Adult": 0.9}), TextFacts(error="503")])
def test_a_product_page_without_alt_texts_is_classified_and_can_be_refused(facts):
    full = Settings(recipe="full")
    page = replace(shop(), alt_images=[], name="Sofa", gallery=[["a"]])
    page = replace(page, drop_reason=Drop.NOT_MULTI_PRODUCT)
    assert needs_category(page, full) and not needs_category(page, Settings())
    refused = by_category(page, facts, full.google)
    assert not gives_product(refused, full) and not pair_photos(refused, full)
