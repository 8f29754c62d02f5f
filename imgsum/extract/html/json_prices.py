"""What a product in JSON costs now, and whether its number counts whole units or cents."""

import math
import re
from enum import Enum, auto
from functools import lru_cache
from statistics import median
from typing import Any, NamedTuple

from imgsum.extract.html.amounts import defies_custom, price_in
from imgsum.extract.html.currencies import KNOWN_CODES, Price, minor_digits
from imgsum.extract.html.page_currency import PageCurrency

_PRICE_KEY = re.compile(r"price|pricing|offers")
_SALE_KEY = re.compile(r"sale|current|final|special|selling|now|discounted")
_AMOUNT_KEY = re.compile(r"min|low|amount|value|^price$|^cents$|^fractional$|^gross$")
_NOT_THE_PRICE_KEY = re.compile(
    r"was|old|compare|list|orig|msrp|rrp|max|high|unit(?!_?amount|s$)|sav|ship|currency|valid"
    r"|count(?!ed)|id$|wholesale|percent|date|type$|30|omnibus|member|coupon|instal|tier"
    r"|(?:excl?|excluding|without)_?(?:vat|tax)|^(?:tax|vat)_?(?:amount|value)|quantity"
)
_MINOR_KEY = re.compile(
    r"cent_?amount|cents$|minor(?:_?units?)?$|pence$|unit_amount|subunits?$|^fractional$"
)
_CURRENCY_KEYS = ("priceCurrency", "currency", "currencyCode", "currency_code", "currency_iso")
_DIGITS_KEYS = ("currency_minor_unit", "fractionDigits", "fraction_digits")
# In some shops these scale an integer price, and in others they only say how to display it.
_VAGUE_DIGITS_KEYS = ("precision", "scale", "exponent", "decimals", "decimalPlaces")
_CODE_KEYS = ("code", "iso_code", "isoCode")
_SHOWN_KEY = re.compile(r"(?i)format|display|price_?(?:text|string|label)")
_OFFER_KEYS = ("offers", "priceSpecification")
_TYPE_KEYS = ("priceType", "priceComponentType", "price_type", "type", "@type")
_LIST_TYPE = re.compile(r"list|strike|srp|rrp|regular|retail|original|advertised|invoice|^was$")
_NO_PRICE_TYPE = re.compile(r"delivery|shipping|chargespec|installment|downpayment|fee$|member")
_CONDITION_KEYS = ("referenceQuantity", "billingDuration", "eligibleCustomerType")
_NOT_OUTRIGHT = re.compile(r"used|refurbished|damaged|subscription")
_SHOPIFY_KEYS = ("price_min", "price_varies", "compare_at_price")
_PLAIN_NUMBER = re.compile(r"[0-9]{1,12}(\.[0-9]{1,6})?")
_MAX_KEY_CHARS = 60
_MAX_PRICE = 1e12
_MOST_OFFERS = 12
_DEPTH = 6
_CURRENT, _QUALIFIED, _LIST, _NO_PRICE = range(4)


class Unit(Enum):
    MAJOR = auto()
    MINOR = auto()
    """Cents, fils or whole yen, by the currency."""
    HUNDREDTHS = auto()
    """Shopify's unit, which is hundredths even in a currency that has no cents."""
    UNSTATED = auto()
    """A bare integer, which is taken as it stands unless a card says otherwise."""
    DOUBTFUL = auto()
    """A bare integer in JSON of a shape that is as often cents as not."""


class JsonPrice(NamedTuple):
    number: float
    codes: list[str]
    unit: Unit
    rank: int = _CURRENT
    written: str = ""


def price_of(product: dict[str, Any]) -> JsonPrice | None:
    prices = {key: value for key, value in product.items() if _is_price_key(key[:_MAX_KEY_CHARS])}
    price = _price(prices or product.get("variants"), _DEPTH)
    if price is None:
        return None
    price = _in_context(price, product)
    if price.unit is Unit.UNSTATED and "handle" in product:
        variants = product.get("variants")
        variant = variants[0] if type(variants) is list and variants else None
        holders = (product, variant) if type(variant) is dict else (product,)
        if any(key in holder for holder in holders for key in _SHOPIFY_KEYS):
            return price._replace(unit=Unit.HUNDREDTHS)
        return price._replace(unit=Unit.DOUBTFUL)
    return price


def in_major_units(
    prices: list[JsonPrice | None], on_cards: list[Price | None], money: PageCurrency
) -> list[Price | None]:
    """Converts one list's prices to whole currency units. `on_cards` has the price that each
    product's card shows, if any, which reveals the unit."""
    integers = [price for price in prices if price and price.unit is not Unit.MAJOR]
    ratios = [
        price.number / shown.amount
        for price, shown in zip(prices, on_cards, strict=True)
        if price and shown and price.unit is not Unit.MAJOR
    ]
    by_cards = round(math.log10(median(ratios))) if ratios else None
    sign = next((shown.codes for shown in on_cards if shown), [])
    # Cents have no fractions, so one such price shows that the list is in whole units.
    has_fractions = any(p and p.unit is Unit.MAJOR and p.number % 1 for p in prices)
    has_odd_cents = any(price.number % 100 for price in integers)

    def decimals(price: JsonPrice) -> int | None:
        if price.unit is Unit.MAJOR:
            is_unclear = price.written and defies_custom(
                price.written, money.of(price.codes or sign)
            )
            return None if is_unclear else 0
        if by_cards is not None:
            return by_cards if by_cards in (0, 2, 3) else None
        if price.unit is Unit.UNSTATED or (has_fractions and price.unit is not Unit.MINOR):
            return 0
        currency = money.of(price.codes or sign)
        digits = minor_digits(currency) if currency else 2
        if price.unit is Unit.MINOR:
            return digits
        if digits == 0 and has_odd_cents:  # There are no hundredths of a yen.
            return 0
        return 2 if price.unit is Unit.HUNDREDTHS else None

    return [
        Price(price.number / 10**digits, price.codes)
        if price and (digits := decimals(price)) is not None
        else None
        for price in prices
    ]


def _price(value: Any, depth: int) -> JsonPrice | None:
    if type(value) is str:
        price = _of_text(text := value[:_MAX_KEY_CHARS].strip())
        return price._replace(written=text) if price and text[-4:-3] in (".", ",") else price
    if type(value) in (int, float):
        unit = Unit.UNSTATED if type(value) is int else Unit.MAJOR
        return JsonPrice(float(value), [], unit) if 0 < value < _MAX_PRICE else None
    if depth == 0 or type(value) not in (dict, list):
        return None
    if type(value) is list:
        return _lowest([_price(inner, depth - 1) for inner in value[:_MOST_OFFERS]])
    if (rank := _rank(value)) == _NO_PRICE:
        return None
    offers = [_price(value[key], depth - 1) for key in _OFFER_KEYS if key in value]
    # schema.org counts in whole units.
    offers = [p._replace(unit=Unit.MAJOR) if p and p.unit is Unit.UNSTATED else p for p in offers]
    price = _lowest([p and _in_context(p, value) for p in (_by_key(value, depth), *offers)])
    return price and price._replace(rank=max(price.rank, rank))


def _of_text(text: str) -> JsonPrice | None:
    if plain := _PLAIN_NUMBER.fullmatch(text):
        return _price(float(text) if plain[1] else int(text), 0)
    price = price_in(text)
    return JsonPrice(price.amount, price.codes, Unit.MAJOR) if price else None


def _by_key(value: dict[str, Any], depth: int) -> JsonPrice | None:
    ranked = [(rank, key) for key in value if len(key) <= _MAX_KEY_CHARS and (rank := _order(key))]
    for _, key in sorted(ranked, key=lambda pair: pair[0]):
        if price := _price(value[key], depth - 1):
            if key.lower().endswith("micros"):
                return price._replace(number=price.number / 1e6, unit=Unit.MAJOR)
            if price.number % 1 == 0 and _MINOR_KEY.search(key.lower()):
                return price._replace(unit=Unit.MINOR)
            return price
    return None


@lru_cache(maxsize=16_384)
def _is_price_key(key: str) -> bool:
    return bool(_PRICE_KEY.search(key.lower()))


@lru_cache(maxsize=16_384)
def _order(key: str) -> int:
    """The order in which to try a key, from 1. A key with 0 is not tried here."""
    if key in _OFFER_KEYS or _NOT_THE_PRICE_KEY.search(key.lower()):
        return 0
    patterns = enumerate((_SALE_KEY, _AMOUNT_KEY, _PRICE_KEY), start=1)
    return next((order for order, pattern in patterns if pattern.search(key.lower())), 0)


def _in_context(price: JsonPrice, holder: dict[str, Any]) -> JsonPrice:
    """The price with the currency and decimals that the object around it states."""
    for key in _CURRENCY_KEYS:
        code = holder.get(key)
        if type(code) is dict:
            code = next((code[inner] for inner in _CODE_KEYS if inner in code), None)
        if len(price.codes) != 1 and type(code) is str and code[:4].upper() in KNOWN_CODES:
            price = price._replace(codes=[code.upper()])
    if price.unit is Unit.MAJOR:
        return price
    divisors = [10**d for key in _DIGITS_KEYS if type(d := holder.get(key)) is int and 0 <= d <= 6]
    if holder.get("divisor") in (1, 10, 100, 1000):
        divisors.append(holder["divisor"])
    texts = (text for key, text in holder.items() if type(text) is str and _SHOWN_KEY.search(key))
    for shown in filter(None, (price_in(text[:_MAX_KEY_CHARS]) for text in texts)):
        divisors += [d for d in (1, 100, 1000) if price.number / d == shown.amount]
    if divisors:
        return price._replace(number=price.number / divisors[0], unit=Unit.MAJOR)
    is_vague = any(holder.get(key) in (2, 3) for key in _VAGUE_DIGITS_KEYS)
    return price._replace(unit=Unit.DOUBTFUL) if is_vague and price.unit is Unit.UNSTATED else price


def _rank(offer: dict[str, Any]) -> int:
    """Ranks an offer: the current price, a conditional one, a list price, or no price at all."""
    types = [str(offer[key])[-_MAX_KEY_CHARS:].lower() for key in _TYPE_KEYS if key in offer]
    if "validForMemberTier" in offer or any(map(_NO_PRICE_TYPE.search, types)):
        return _NO_PRICE
    if any(map(_LIST_TYPE.search, types)):
        return _LIST
    quantity = offer.get("eligibleQuantity")
    is_bulk = type(quantity) is dict and quantity.get("minValue") not in (None, 0, 1, "0", "1")
    is_net = offer.get("valueAddedTaxIncluded") in (False, "false", "False")
    terms = (*types, str(offer.get("itemCondition"))[-_MAX_KEY_CHARS:].lower())
    has_terms = any(key in offer for key in _CONDITION_KEYS) or any(
        map(_NOT_OUTRIGHT.search, terms)
    )
    return _QUALIFIED if is_bulk or is_net or has_terms else _CURRENT


def _lowest(prices: list[JsonPrice | None]) -> JsonPrice | None:
    """The lowest price of the best rank, among those in the first price's currency."""
    found = [price for price in prices if price]
    alike = [p for p in found if not (p.codes and found[0].codes) or p.codes == found[0].codes]
    return min(alike, key=lambda price: (price.rank, price.number), default=None)
