import pytest

from imgsum.filters.site_currency import SiteCurrencies
from tests.extract.shops import PLAIN_CARD, listing, page, read, repeat

BARE = read(listing(repeat(PLAIN_CARD, 6)), "https://kiln.example/mugs")


def product_page(address, code):
    data = f'{{"@type": "Product", "offers": {{"price": 9, "priceCurrency": "{code}"}}}}'
    head = f'<script type="application/ld+json">{data}</script>'
    markup = page("<h1>Mug</h1><b>$9.00</b><button>Add to cart</button>", head=head)
    return read(markup, f"https://{address}")


@pytest.mark.parametrize(
    ("stated", "currency"),
    [
        ({}, None),
        ({"www.kiln.example/products/a": "CAD"}, "CAD"),
        ({"kiln.example/products/a": "CAD", "kiln.example/products/b": "EUR"}, "CAD"),
        ({"kiln.example/products/a": "CAD", "kiln.example/products/b": "USD"}, None),
        ({"kiln.example/products/a": "EUR"}, None),
        ({"ca.kiln.example/products/a": "CAD"}, None),
        ({"kiln.example/en-ca/products/a": "CAD"}, None),
        ({"kiln.example/products/a?currency=CAD": "CAD"}, None),
    ],
)
def test_a_sites_other_pages_settle_a_bare_dollar(stated, currency):
    others = [product_page(*pair) for pair in stated.items()]
    site = SiteCurrencies()
    for shop_page in [BARE, *others]:
        site.add(shop_page)
    assert site.of(BARE) == currency
    assert all(other.is_usable_shop and site.of(other) == other.currency for other in others)
