"""Names, prices and the currency, and that each product comes once."""

# ruff: noqa: E501

import json

import pytest

from tests.extract.shops import (
    BLANK,
    PLAIN_CARD,
    PLATFORMS,
    SORT,
    listing,
    page,
    photo_numbers,
    read,
    repeat,
)
from tests.extract.themes import THEMES

SHOPS = PLATFORMS | THEMES
MUGS = [f"Mug {n}" for n in range(8)]
PHOTO = '<a href="/x/@"><img src="/i/photo-@.jpg"></a>'


def cards_with(content, count=6, url="https://kiln.example/mugs", **options):
    return read(listing(repeat(f"<li>{PHOTO}{content}</li>", count), **options), url)


# Where the cards do not show 20 to 27.
PRICES = {
    "shopify backgrounds": [*range(1000, 1800, 100)],
    "woocommerce flatsome": [*range(109, 189, 10)],
    "prestashop": [20.9 + n for n in range(8)],
    "wix": [*range(200, 280, 10)],
    "next.js with hashed classes": [20.99 + n for n in range(8)],
    "tailwind without prices": [None] * 8,
    "woocommerce woodmart": [*range(2000, 2800, 100)],
    "elementor loop": [*range(2000, 2800, 100)],
    "hand-made without links": [*range(200, 280, 10)],
}


@pytest.mark.parametrize("name", SHOPS)
def test_every_platform_gives_names_and_prices(name):
    shop = SHOPS[name]
    grid = shop.grid.replace("CARDS", repeat(shop.card, 8))
    result = read(page(f"<h1>Mugs</h1>{SORT}{grid}"), f"https://kiln.example{shop.listing_path}")
    assert result.product_names == MUGS
    assert result.product_prices == pytest.approx(PRICES.get(name, [*range(20, 28)]))


@pytest.mark.parametrize(
    "content",
    [
        '<p class="vendor">Kiln @ Works</p><p class="title">Mug @</p><b>$9</b>',
        '<h4 class="brand-name">Kiln</h4><h3>Mug @</h3><b>$9</b>',
        "<p>Kiln</p><p>Mug @</p><p>$9</p>",
        '<span>New</span><a href="/x/@">Mug @</a><p>Thrown by hand in batch @, and glazed twice over</p>$9',
        '<a href="/x/@">Mug @<span><i>$</i>9</span></a><a href="/x/@">Quick view</a>',
        '<div class="title"><span>Mug @</span><span>Sold out</span></div><b>$9</b>',
        '<h3><a href="/x/@" title="Mug @">Mu...</a></h3><b>$9</b>',
        '<h3><span class="sr-only">Product:</span> Mug @ <span class="badge">New</span></h3>$9',
        '<h3 class="price-title">$1@</h3><h3>Mug\n  @</h3>',
        '<h3 class="a:b 1/2 [x]">Mug @</h3><x:y>$9</x:y>',
        '<a href="/x/@" title="Mug @"></a><b>$1@</b><button>Add to cart</button>',
    ],
)
def test_the_name_among_a_cards_other_texts(content):
    assert cards_with(content).product_names == MUGS[:6]


def test_a_card_without_a_name_or_a_price_has_none():
    bare = '<li><a href="/products/mug-9"><img src="/i/photo-9.jpg"></a><span>Sold out</span></li>'
    result = read(listing(repeat(PLAIN_CARD, 5) + bare))
    assert (result.product_names[5], result.product_prices[4:]) == (None, [14, None])


@pytest.mark.parametrize(
    ("markup", "amount", "currency"),
    [
        ("$1,299.50", 1299.5, None),
        ("1.299,50&nbsp;€", 1299.5, "EUR"),
        ("1 299,50 zł", 1299.5, "PLN"),
        ("<del>25 €</del> <ins>20 €</ins><span>12 reviews</span>", 20, "EUR"),
        ("<span>4.5</span><span>$</span><span>20</span>", 20, None),
        ("CHF 1'299.50", 1299.5, "CHF"),
        ("Rs. 1,29,999", 129999, None),
        ("Rs.450/-", 450, None),
        ("450/-", 450, None),
        ("<bdi><span>KSh</span>3,354</bdi>", 3354, "KES"),
        ("Rp 129.000", 129000, "IDR"),
        ("12.500 KD", 12.5, "KWD"),
        ("<bdi>45.00&nbsp;<span>د.إ</span></bdi>", 45, "AED"),
        ("R 249", 249, "ZAR"),
        ("N12,500", 12500, "NGN"),
        ("GH₵ 80", 80, "GHS"),
        ("AU$20", 20, "AUD"),
        ("$20.00 CAD", 20, "CAD"),
        ("£.99", 0.99, "GBP"),
        ("$13<sup>98</sup>", 13.98, None),
        ("<span>$</span><span>13<span>.</span></span><span>98</span>", 13.98, None),
        ("<span>$13</span><span>98</span> reviews", 13, None),
        ('<span class="price"><i class="fa fa-inr"></i> 499</span>', 499, None),
        ("Price: 499", 499, None),
        ("From $10 – $30", 10, None),
        ("<span>$10</span> - <span>$30</span>", 10, None),
        ('<span class="a">$30</span><span class="b">$25</span>', 25, None),
        ("<span>Save $5</span><s>$30</s><b>$25</b>", 25, None),
        ("<span>-$5</span><b>$25</b><span>$30</span>", 25, None),
        ("<span>$5 off</span><b>$25</b>", 25, None),
        ("<span>MSRP: $40</span><span>Was: $30</span><span>Now: $25</span>", 25, None),
        ("<b>£4.50</b><small>(£1.50/100g)</small>", 4.5, "GBP"),
        ("<b>$100</b><p>or 4 payments of $25</p>", 100, None),
        ("<b>$100</b><p>Free shipping over $50</p>", 100, None),
        ('<i style="display:none">$19.99</i><b>$25</b>', 25, None),
        ("<select><option>Small - $5</option></select><b>$25</b>", 25, None),
        ("<p>4200K, DT 770</p><b>$25</b>", 25, None),
        ("<b>$0.00</b>", None, None),
        ("<b>$49.99</b><span>3.4</span><span>7 reviews</span>", 49.99, None),
        ("<b>£6.00</b><span>2 for £10</span>", 6, "GBP"),
        ("$20 100% cotton", 20, None),
        ("CHF 1’299.00", 1299, "CHF"),
        ("$0.125", 0.125, None),
        ("Price:Rs.1299", 1299, None),
        ("AUD $20", 20, "AUD"),
        ("NZ $20", 20, "NZD"),
        ('<span class="price">99p</span>', 0.99, "GBP"),
        ("$12<small>99</small>", 12.99, None),
        ('<p class="price"><i>$</i><i>1,299</i><i>99</i></p>', 1299.99, None),
        ("<sup>®</sup><span>$13</span><span>98</span> reviews", 13, None),
        ("<i>$40 - $60</i><b>$30 - $45</b>", 30, None),
        ("<b>₹1,299</b><p>Get it for ₹1,099 with coupon</p>", 1299, "INR"),
        ("<b>Rs 3,000</b><p>3 installments of Rs 1,000</p>", 3000, None),
        ("<p>$150 gift voucher included</p><b>$999</b>", 999, None),
        ("<b>$669</b><p>More options from $660</p>", 669, None),
        ("<b>$25</b><p>$5.00 shipping</p>", 25, None),
        ("<b>£12.00 inc VAT</b><p>£10.00 ex VAT</p>", 12, "GBP"),
        ("<b>£12.00</b><p>Ex Tax:£10.00</p>", 12, "GBP"),
        ("<b>$12.00</b><p>$3.00/lb</p>", 12, None),
        ("<b>$3.00/lb</b>", 3, None),
        ("<b>$679</b><p>15% off, save $120</p>", 679, None),
        ("<p>$5 Savings</p><b>$18</b>", 18, None),
        ("<p>Free Delivery</p><b>₹499</b><i>₹999</i>", 499, "INR"),
        ("<p>20% Discount</p><b>$24</b><i>$30</i>", 24, None),
        ("<p>Sign in to see the price</p><p>$500 off</p>", None, None),
    ],
)
def test_the_current_price(markup, amount, currency):
    result = cards_with(f"<h3>Mug @</h3><div>{markup}</div>")
    assert (result.product_prices, result.currency) == ([amount] * 6, currency)


def test_an_amount_in_the_name_is_not_the_price():
    assert cards_with("<h3>$1@ gift card</h3><b>$25</b>").product_prices == [25] * 6


def test_a_price_that_ends_the_only_text():
    assert cards_with("<h3>Blue stoneware mug @ - $9.50</h3>").product_prices == [9.5] * 6


@pytest.mark.parametrize(
    "again",
    [
        PLAIN_CARD.replace("/i/", "/cache/8f/"),
        PLAIN_CARD.replace(".jpg", "_600x.jpg").replace("/products/", "/mugs/products/"),
        PLAIN_CARD.replace("<li>", '<li class="modal">').replace("photo-", "zoom-"),
    ],
    ids=["another size", "another link", "quick view"],
)
@pytest.mark.parametrize("interleaved", [True, False])
def test_a_grid_drawn_twice_gives_each_product_once(again, interleaved):
    twice = repeat(PLAIN_CARD + again, 6)
    apart = f"{repeat(PLAIN_CARD, 6)}</ul><ul>{repeat(again, 6)}"
    result = read(listing(twice if interleaved else apart))
    assert photo_numbers(result) == list(range(6))
    assert result.product_prices == list(range(10, 16))


def test_colours_that_share_a_name_are_different_products():
    card = PLAIN_CARD.replace("Stoneware mug @", "Stoneware mug")
    assert photo_numbers(read(listing(repeat(card, 6)))) == list(range(6))


def products(numbers, price=9.5):
    return [
        {"name": f"Stoneware mug {n}", "url": f"/products/mug-{n}", "image": f"/j/photo-{n}.jpg"}
        | {"price": price}
        for n in numbers
    ]


STATE = json.dumps({"products": products(range(20))})
SCRIPTS = {
    "state": f"if (a) {{ b() }}; window['state'] = {STATE[:-1]}, \"user\":undefined}};",
    "call": f'start("grid", {{lazy: true, data: {STATE}}})',
    "string": f"window.a = JSON.parse({json.dumps(STATE)})",
    "stream": f"self.__next_f.push([1,{json.dumps(f'4:I[7,[]] 5:{STATE}')}])",
    "store": json.dumps({"byId": {f"p{n}": p for n, p in enumerate(products(range(20)))}}),
}


@pytest.mark.parametrize("script", SCRIPTS.values(), ids=SCRIPTS)
@pytest.mark.parametrize("cards", [0, 4])
def test_json_has_the_rest_of_a_short_grid(script, cards):
    result = read(listing(repeat(PLAIN_CARD, cards), head=f"<script>{script}</script>"))
    assert photo_numbers(result) == list(range(20))
    assert result.product_names == [f"Stoneware mug {n}" for n in range(20)]
    assert result.product_prices == [10, 11, 12, 13][:cards] + [9.5] * (20 - cards)


def test_json_fills_cards_that_are_only_a_name():
    empty = f'<li><a href="/products/mug-@"><img src="{BLANK}"></a><a href="/products/mug-@">Stoneware mug @</a></li>'
    result = read(
        listing(repeat(PLAIN_CARD, 4) + repeat(empty, 16, 4), head=f"<script>{STATE}</script>")
    )
    assert (photo_numbers(result), result.product_prices[-1]) == (list(range(20)), 9.5)


def test_the_rest_of_a_grid_comes_from_the_list_with_prices():
    bare = json.dumps({"itemListElement": products(range(20), price=None)})
    head = f'<script type="application/ld+json">{bare}</script><script>{STATE}</script>'
    assert read(listing(repeat(PLAIN_CARD, 4), head=head)).product_prices[4:] == [9.5] * 16


def test_json_with_capitals_and_relative_photos():
    items = [{"Name": f"Mug {n}", "ImageUrl": f"j/photo-{n}.jpg", "Price": 9} for n in range(6)]
    result = read(listing("", head=f"<script>a = {json.dumps(items)}</script>"))
    assert photo_numbers(result) == list(range(6))


def test_the_whole_catalogue_in_json_is_not_this_listing():
    script = f"<script>search = {json.dumps(products(range(40)))}</script>"
    assert photo_numbers(read(listing(repeat(PLAIN_CARD, 5, 20), head=script))) == [*range(20, 25)]


@pytest.mark.parametrize(
    ("price", "amount"),
    [
        ("1299.000", 1299),
        ("$1,299", 1299),
        ({"list": 30, "sale": {"amount": "25.0"}}, 25),
        ({"value": {"centAmount": 2599}}, 25.99),
        ({"price": 30, "salePrice": 25}, 25),
        ({"price": 30, "discountedPrice": 25}, 25),
        ({"priceInCents": 2599}, 25.99),
        ({"price": "2599", "currency_minor_unit": 2}, 25.99),
    ],
)
def test_prices_in_json(price, amount):
    script = f"<script>a = {json.dumps(products(range(6), price))}</script>"
    assert read(listing("", head=script)).product_prices == [amount] * 6


@pytest.mark.parametrize(
    "wrapping",
    [
        "<![CDATA[%s]]>",
        "// <![CDATA[\n%s\n// ]]>",
        "/* by {plugin} */ %s;",
        "<!-- [list] -->%s",
        "<!--%s-->",
    ],
)
def test_wrapped_json_ld(wrapping):
    elements = [{"item": product} for product in products(range(6))]
    text = wrapping % json.dumps({"@type": "ItemList", "itemListElement": elements})
    result = read(listing("", head=f'<script type="application/ld+json">{text}</script>'))
    assert photo_numbers(result) == list(range(6))
