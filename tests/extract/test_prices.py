"""Prices in the languages and number styles of real shops, and the currency that they are in."""

# ruff: noqa: E501

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imgsum.extract.html.amounts import price_in
from tests.extract.shops import PLAIN_CARD, listing, read, repeat
from tests.extract.test_products import cards_with, products

seeded = settings(derandomize=True, deadline=None, max_examples=80)
ENGLISH = "<p>We make all of these by hand, and we will send them to you within a week.</p>" * 20


def shown(markup, **options):
    result = cards_with(f"<h3>Mug @</h3><div>{markup}</div>", after=ENGLISH, **options)
    (price,) = set(result.product_prices)
    return price, result.currency


SECOND_FIGURES = [
    "Lowest price in the last 30 days: €32.79",
    "Lowest price in 30 days €32.79",
    "<span>30-day lowest price:</span> <span>€32.79</span>",
    "30-day best price*: €32.79 (+25%)",
    "Lowest price 30 days before the discount: <b>€32.79</b>",
    "Last lowest price: €32.79",
    "Previous lowest price €32.79",
    "€32.79 lowest price of the past 30 days",
    "Niedrigster Preis der letzten 30 Tage: €32,79",
    "<span>30-Tage-Bestpreis</span><span>€32,79</span>",
    "Prix le plus bas des 30 derniers jours : €32,79",
    "Najniższa cena z 30 dni przed obniżką: €32,79",
    "Precio más bajo en los últimos 30 días: €32,79",
    "Prezzo più basso degli ultimi 30 giorni €32,79",
    "Laagste prijs afgelopen 30 dagen: €32,79",
    "Lägsta pris senaste 30 dagarna: €32,79",
    '<span class="omnibus-price">€32.79</span>',
    "€32.79 excl. VAT",
    "(€32.79 ex. VAT)",
    "€32.79 + VAT",
    "€32.79 without VAT",
    "€32.79 before tax",
    "<b>€32.79</b><small>excl. tax</small>",
    "<small>Excl. VAT:</small><b>€32.79</b>",
    "Price without VAT: €32.79",
    "Net: €32.79",
    "€32.79 net",
    "€32,79 HT",
    "€32,79 zzgl. 19% MwSt.",
    "netto €32,79",
    "€32,79 excl. btw",
    "€32,79 sin IVA",
    "€32,79 + IVA",
    "€32,79 IVA esclusa",
    "€32,79 bez DPH",
    "€32,79 exkl. moms",
    '<span class="price-excluding-tax">€32.79</span>',
    "€32.79 with coupon",
    "€32.79 with code SAVE20",
    "With code SAVE20: €32.79",
    "<b>€32.79</b><span>with coupon</span>",
    "<span>After coupon</span><b>€32.79</b>",
    "Coupon price €32.79",
    "€32,79 mit Gutschein",
    "€32,79 avec le code ETE",
    "€32,79 con cupón",
    "€32,79 z kodem LATO",
    "Member price €32.79",
    "Members: €32.79",
    "<span>Club price</span><b>€32.79</b>",
    "€32.79 for members",
    "€32.79 with subscription",
    "Subscribe & Save €32.79",
    "€32.79 each when you buy 3",
    "10+: €32.79",
    "Used from €32.79",
    "€3.42/month",
    "12 x €3,42",
    "ab €3,42 mtl.",
    "(€8,20 / kg)",
    "Grundpreis: €8,20",
    "zzgl. €4,95 Versand",
    "Sie sparen €5,00",
    "VAT: €6.83",
    "incl. €6.83 VAT",
    "Eco tax €0.50",
    "€5.00 voucher",
    "3 for €30.00",
    "€3.42 p/m",
    "€32.79 less VAT",
    "€32,79 H.T.",
    "€32.79 at checkout",
    "Prix antérieur : €32,79",
]


@pytest.mark.parametrize("second", SECOND_FIGURES)
def test_a_second_lower_figure_is_not_the_price(second):
    price = "<p>€40.99</p>"
    assert shown(f"{price}<p>{second}</p>") == (40.99, "EUR")
    assert shown(f"<p>{second}</p>{price}") == (40.99, "EUR")
    assert shown(f"<del>€50.00</del>{price}<p>{second}</p>") == (40.99, "EUR")
    sign_last = second.replace("€32.79", "32.79 €").replace("€32,79", "32,79 €")
    if sign_last != second:
        assert shown(f"<p>40,99 €</p><p>{sign_last}</p>") == (40.99, "EUR")


@pytest.mark.parametrize(
    ("markup", "amount", "currency"),
    [
        ("£12.00 (£10.00 ex VAT)", 12, "GBP"),
        ("£10.00 ex VAT £12.00 inc VAT", 12, "GBP"),
        ("<b>£10.00</b><i>ex VAT</i><b>£12.00</b><i>inc VAT</i>", 12, "GBP"),
        ("<i>Inc VAT</i><b>£12.00</b><i>Ex VAT</i><b>£10.00</b>", 12, "GBP"),
        ("£10.00 ex VAT", 10, "GBP"),
        ("40,99 € inkl. MwSt., zzgl. Versand", 40.99, "EUR"),
        ("<b>€30.00</b><p>Lowest price in 30 days: €35.00</p>", 30, "EUR"),
        ("<p>Sold out</p><p>Lowest price in 30 days: €35.00</p>", None, None),
        ("<p>Lowest price guarantee</p><b>€30.00</b><i>€35.00</i>", 30, "EUR"),
        ("<i>€35.00</i><b>€30.00</b><p>Extra 10% off with code TEN</p>", 30, "EUR"),
        ("£12.125", 12.125, "GBP"),
        ("£12,125", 12125, "GBP"),
        ("$12.125", 12.125, None),
        ("$1,234.125", 1234.125, None),
        ("$12.990", None, None),
        ("CLP $12.990", 12990, "CLP"),
        ("1.299 €", 1299, "EUR"),
        ("€1,299", 1299, "EUR"),
        ("0,125 €", 0.125, "EUR"),
        ("1.234,125 €", 1234.125, "EUR"),
        ("KWD 1.250", 1.25, "KWD"),
        ("1 239,000 DT", 1239, "TND"),
        ("$0.0125", 0.0125, None),
        ("₫129.000", 129000, "VND"),
        ("¥1,290", 1290, None),
        ("1,290円", 1290, "JPY"),
        (",65 €", 0.65, "EUR"),
        ("€,65", 0.65, "EUR"),
        ("€ ,65", 0.65, "EUR"),
        ("$.5", 0.5, None),
        ("-,65 €", 0.65, "EUR"),
        ("CHF -.65", 0.65, "CHF"),
        ("Rs.65", 65, None),
        ("Rs .65", 65, None),
        ("40,– €", 40, "EUR"),
        ("CHF 40.–", 40, "CHF"),
        ("Fr. 40.50", 40.5, None),
        ("499:-", 499, "SEK"),
        ("40–59 €", 40, "EUR"),
        ("40 - 59 €", 40, "EUR"),
        ("40,50–59,90 zł", 40.5, "PLN"),
        ("40 to 59 EUR", 40, "EUR"),
        ("von 40 bis 59 €", 40, "EUR"),
        ("€40–59", 40, "EUR"),
        ("40 € – 59 €", 40, "EUR"),
        ("<span>40</span>–<span>59</span> €", 40, "EUR"),
        ("1 200–1 500 Kč", 1200, "CZK"),
        ("1,200〜1,500円", 1200, "JPY"),
        ("Size 38 - 59 €", 59, "EUR"),
        ("40€99", 40.99, "EUR"),
        ("40 € 99", 40.99, "EUR"),
        ("1 240€99", 1240.99, "EUR"),
        ("40<sup>€99</sup>", 40.99, "EUR"),
        ("40€<sup>99</sup>", 40.99, "EUR"),
        ("40<sup>99</sup>€", 40.99, "EUR"),
        ("40<sup>,99 €</sup>", 40.99, "EUR"),
        ("<del>59€99</del> 40€99", 40.99, "EUR"),
        ("40⁹⁹ €", 40.99, "EUR"),
        ("<b>40 €</b><span>12 reviews</span>", 40, "EUR"),
        ("$1 290.00", 1290, None),
        ("$1&nbsp;290.00", 1290, None),
        ("£1&#8239;290", 1290, "GBP"),
        ("$1&thinsp;290", 1290, None),
        ("1 290,00 $", 1290, None),
        ("R 1 290.00", 1290, "ZAR"),
        ("$20 250 ml", 20, None),
        ("$1 290 each", 1290, None),
        ("$1 290 $1 590", 1290, None),
        ("$1 290 installed", None, None),
        ("$1.2k", None, None),
        ("Rp 129rb", None, None),
        ("1万2900円", None, None),
        ("CHF 1.290.-", 1290, "CHF"),
        ("Price:,99 €", 0.99, "EUR"),
        ("In stock 40–59 €", 40, "EUR"),
        ("Sale: 40 - 59 €", 40, "EUR"),
        ("Prix:40€99", 40.99, "EUR"),
        ("(40€99)", 40.99, "EUR"),
        ("40€99–59€99", 40.99, "EUR"),
        ("From 40 € 99", 40.99, "EUR"),
        ("40, 99 €", 40.99, "EUR"),
        ("$40 .99", 40.99, None),
        ("<p>€40.99</p><p>Autoship €32.79</p>", None, None),
        ("<p>€32.79 excl.</p><p>€40.99</p>", None, None),
        ("<p>$9 total!</p><s>$50</s><p>Sale price $41</p>", 41, None),
        ("<p>€32.79 nettó</p><p>€40.99</p>", None, None),
        ("<del>€40.99</del><p>Akció €32.79</p>", 32.79, "EUR"),
        ("<p>Früher €40.99</p><p>€32.79</p>", 32.79, "EUR"),
        ("1 290 kr", 1290, None),
        ("kr 1.290,-", 1290, None),
        ("1 290 ₽", 1290, "RUB"),
        ("1 290 Ft", 1290, "HUF"),
        ("1.290,50 TL", 1290.5, "TRY"),
        ("R$ 1.290,50", 1290.5, "BRL"),
        ("١٢٫٥٠ ر.س", 12.5, "SAR"),
        ("CDN$ 40.99", 40.99, "CAD"),
        ("Can$40.99", 40.99, "CAD"),
        ("CAD$40.99", 40.99, "CAD"),
        ("$40.99 CDN", 40.99, "CAD"),
        ("40,99 $ CA", 40.99, "CAD"),
        ("40,99 $US", 40.99, "USD"),
        ("$AU 40.99", 40.99, "AUD"),
        ("AUD$40.99", 40.99, "AUD"),
        ("US $40.99", 40.99, "USD"),
        ("Mex$ 40.99", 40.99, "MXN"),
        ("$40.99 MXN", 40.99, "MXN"),
        ("40,99 Dkr", 40.99, "DKK"),
        ("499 kr DKK", 499, "DKK"),
        ("<p>Router RB2011iLS</p><b>Ask us</b>", None, None),
        ("<p>Lamp 3000K 4000K/5000K</p><b>$25.00</b>", 25, None),
    ],
)
def test_number_styles(markup, amount, currency):
    assert shown(markup) == (amount, currency)


@pytest.mark.parametrize(
    ("written", "amounts"),
    [
        (["€1.125", "€2.50"], [1.125, 2.5]),
        (["1.125 €", "2,50 €"], [1125, 2.5]),
        (["1,125 €", "2,50 €"], [1.125, 2.5]),
        (["$439.000", "$1.509.000"], [439_000, 1_509_000]),
        (["$439.000", "$1,509.000"], [None, None]),
        (["£12.00", "€9.00", "£8.00"], [12, None, 8]),
    ],
)
def test_a_listings_other_prices_settle_a_doubt(written, amounts):
    cards = (repeat(PLAIN_CARD.replace("$1@.00", p), 1, n) for n, p in enumerate(written * 3))
    assert read(listing("".join(cards))).product_prices == amounts * 3


@pytest.mark.parametrize(
    ("sign", "head", "currency"),
    [
        ("$", "", None),
        ("kr ", "", None),
        ("Rs ", "", None),
        ("$", '<meta property="og:price:currency" content="SGD">', "SGD"),
        ("$", "<meta content='aud' property='product:price:currency'/>", "AUD"),
        ("$", "<meta itemprop=priceCurrency content=NZD>", "NZD"),
        ("kr ", '<meta name="currency" content="NOK">', "NOK"),
        (
            "$",
            '<script>Shopify.currency = {"active":"AUD"}; a = {"currency":"USD"}</script>',
            "AUD",
        ),
        ("$", '<script type="application/ld+json">{"priceCurrency" : "CAD"}</script>', "CAD"),
        ("$", "<script>var shop = {currencyCode: 'MXN'}</script>", "MXN"),
        ("$", '<script>a = {"currency":"EUR"}</script>', None),
        ("$", '<script>a = [{"currency":"USD"}, {"currency":"CAD"}]</script>', None),
        ("€", '<meta property="og:price:currency" content="USD">', "EUR"),
    ],
)
def test_only_the_page_settles_a_sign(sign, head, currency):
    assert shown(f"{sign}25.00", head=head, url="https://kiln.co/mugs") == (25, currency)


def in_json(extra, cards=0, head=""):
    items = [product | extra for product in products(range(6), None)]
    script = f"{head}<script>a = {json.dumps(items)}</script>"
    result = read(listing(repeat(PLAIN_CARD.replace("$1@.00", "$40.99"), cards), head=script))
    (price,) = set(result.product_prices)
    return price, result.currency


def spec(price, kind=None, **more):
    stated = {"priceType": f"https://schema.org/{kind}"} if kind else {}
    return (
        {"@type": "UnitPriceSpecification", "price": price, "priceCurrency": "EUR"} | stated | more
    )


@pytest.mark.parametrize(
    ("extra", "amount", "currency"),
    [
        ({"price": {"centAmount": 4099, "currencyCode": "EUR"}}, 40.99, "EUR"),
        ({"price": {"centAmount": 4099, "currencyCode": "JPY"}}, 4099, "JPY"),
        ({"price": {"centAmount": 4099, "currencyCode": "KWD"}}, 4.099, "KWD"),
        ({"price": {"centAmount": 4099, "fractionDigits": 0}}, 4099, None),
        ({"price_cents": 4000, "currency": "jpy"}, 4000, "JPY"),
        ({"price": {"unit_amount": 4099, "currency": "usd"}}, 40.99, "USD"),
        ({"price": {"amount": 4099, "divisor": 100}}, 40.99, None),
        ({"prices": {"price": "4099", "currency_code": "JPY", "currency_minor_unit": 0}}, 4099, "JPY"),
        ({"prices": {"price": "4099", "currency_minor_unit": 3}}, 4.099, None),
        ({"price": 4099, "handle": "mug", "price_min": 4099}, 40.99, None),
        ({"price": 409900, "handle": "mug", "price_min": 409900, "currency": "JPY"}, 4099, "JPY"),
        ({"price": 4099, "handle": "mug"}, None, None),
        ({"offers": {"price": 4099, "priceCurrency": "JPY"}}, 4099, "JPY"),
        ({"offers": {"price": "40,99", "priceCurrency": "EUR"}}, 40.99, "EUR"),
        ({"offers": {"lowPrice": 40, "highPrice": 59}}, 40, None),
        ({"offers": [{"priceSpecification": [spec(59, "ListPrice"), spec(40)]}]}, 40, "EUR"),
        ({"offers": {"priceSpecification": [spec(40, "SalePrice"), spec(59, "MSRP")]}}, 40, "EUR"),
        ({"offers": {"price": 40, "priceSpecification": spec(59, "StrikethroughPrice")}}, 40, "EUR"),
        ({"offers": {"price": 59, "priceSpecification": spec(40, "SalePrice")}}, 40, "EUR"),
        ({"offers": {"priceSpecification": [spec(30, validForMemberTier={}), spec(40)]}}, 40, "EUR"),
        ({"offers": {"priceSpecification": [spec(30, valueAddedTaxIncluded=False), spec(40)]}}, 40, "EUR"),
        ({"offers": {"price": 40, "priceSpecification": spec(8, referenceQuantity={})}}, 40, "EUR"),
        ({"offers": {"price": 40, "priceSpecification": spec(4, billingDuration=12)}}, 40, "EUR"),
        ({"offers": {"price": 40, "priceSpecification": spec(30, eligibleCustomerType="Business")}}, 40, "EUR"),
        ({"offers": [{"price": 40}, {"price": 12, "itemCondition": "UsedCondition"}]}, 40, None),
        ({"offers": {"price": 12, "itemCondition": "UsedCondition"}}, 12, None),
        ({"offers": {"price": "129.000", "priceCurrency": "VND"}}, None, None),
        ({"offers": {"price": "12,500", "priceCurrency": "TND"}}, None, None),
        ({"offers": {"price": "12.500", "priceCurrency": "TND"}}, 12.5, "TND"),
        ({"price": {"amount": 4099, "currency": "USD", "precision": 2}}, None, None),
        ({"price": {"amount": 4099, "currency": "USD", "formatted": "$40.99"}}, 40.99, "USD"),
        ({"price": 4099, "price_formatted": "€40,99"}, 40.99, None),
        ({"price": 4099, "price_formatted": "€4.099"}, 4099, None),
        ({"price": {"cents": 4099, "currency": {"code": "JPY"}}}, 4099, "JPY"),
        ({"price": {"fractional": 4099, "currency": {"iso_code": "USD"}}}, 40.99, "USD"),
        ({"price": {"amountMicros": "40990000", "currencyCode": "USD"}}, 40.99, "USD"),
        ({"price": 40, "lowestPrice30Days": 30, "priceExclVat": 33}, 40, None),
    ],
)  # fmt: skip
def test_prices_in_json(extra, amount, currency):
    assert in_json(extra) == (amount, currency)


@pytest.mark.parametrize("price", [4099, "4099", 40.99])
def test_cards_tell_whether_json_counts_cents(price):
    assert in_json({"price": price}, cards=3) == (40.99, None)


def test_the_pages_currency_tells_the_minor_unit():
    head = '<meta property="og:price:currency" content="JPY">'
    assert in_json({"priceInCents": 4000}, head=head) == (4000, "JPY")


STYLES = [(",", "."), (".", ","), (" ", ","), (" ", "."), ("\u202f", ","), ("’", "."), ("", ",")]


@seeded
@given(
    st.integers(1, 10**9),
    st.sampled_from(STYLES),
    st.sampled_from(["$%s", "£%s", "€ %s", "%s €", "%s zł", "CHF %s", "kr %s", "%s kr", "CDN$ %s"]),
)
def test_an_amount_with_cents_is_read_in_every_style(cents, marks, form):
    digits = f"{cents // 100:,}".replace(",", marks[0]) + f"{marks[1]}{cents % 100:02}"
    assert price_in(form % digits).amount == cents / 100
    assert shown(form % digits)[0] == cents / 100


PIECES = [*"0159$€£.,-– /:⁹٣²", "000", "99", "kr", "<b>", "</b>", "<sup>", "<del>", "\ufdd1"]
PIECES += ["ex VAT", "lowest price in 30 days:", "with coupon", '<i class="price">', "p", "Mug @"]


@seeded
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=14).map("".join))
def test_any_text_gives_a_positive_price_or_none(text):
    result = cards_with(f"<h3>Mug @</h3><div>{text}</div><button>Add to cart</button>")
    assert all(price is None or 0 < price < 1e20 for price in result.product_prices or [])


KEYS = ["price", "offers", "priceSpecification", "currency", "divisor", "fractionDigits", "type"]
KEYS += ["centAmount", "variants", "handle", "eligibleQuantity", "minValue", "price_min"]
LEAVES = st.none() | st.integers() | st.floats() | st.sampled_from(["JPY", "4099", "1,5 €", ""])
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=6,
)


@seeded
@given(st.dictionaries(st.sampled_from(KEYS), VALUES), st.sampled_from([0, 3]))
def test_any_json_gives_a_positive_price_or_none(extra, cards):
    script = f"<script>a = {json.dumps([p | extra for p in products(range(6))])}</script>"
    result = read(listing(repeat(PLAIN_CARD, cards), head=script))
    assert all(price is None or 0 < price < 1e12 for price in result.product_prices or [])
