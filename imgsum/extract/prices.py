"""What each card's product costs now. price-parser reads the number; this picks which one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from price_parser.parser import parse_number
from selectolax.lexbor import LexborNode

from imgsum.extract.cards import PRICE_SLOT
from imgsum.extract.currencies import WITH_THOUSANDTHS, codes_of
from imgsum.extract.text import squeeze

_BREAK = "\ufdd1"  # Stands between two elements' texts. Unicode keeps it for such private uses.
_MAX_CHARS = 2000
_CONTEXT_CHARS = 32
# A whole number, then cents that have an element of their own: after a point, or raised.
_NUMBER = re.compile(
    r"(\d{1,3}(?:,\d\d(?=,\d)){0,4}+(?:[,.' ]\d{3}(?!\d)){1,4}+|\d++)"
    rf"(?:(?: {_BREAK} )?([.,])(?: {_BREAK} )?(\d{{1,3}})(?!\d)| {_BREAK} (\d\d)(?= {_BREAK}|$))?"
)
_PRICE_LABEL = re.compile(rf"(?i:price)[ :{_BREAK}]++$")
_RAISED_CENTS = "sup, [class*=cents i], [class*=decimal i], [class*=fraction i]"
_NOT_CURRENT = (
    "del, s, strike, select, [hidden], [class*=line-through], [style*=line-through],"
    " [style*='display:none'], [style*='display: none'], [class*=unit-price], [class*=saving i]"
)
_OTHER_AMOUNT_BEFORE = re.compile(
    r"(?:\b(?:save|savings?|saved|discount|was|msrp|rrp|mrp|m\.r\.p|list price|retail|value"
    r"|compare at|over|above|shipping|delivery|deposit|payments of|members?(?: price)?|or|emi"
    r"|save up to|cashback|earn|exc?l?\.? (?:vat|tax|gst))[ :.]*+|(?<![\d ]) ?[+−]|\d ?x ?)$"
)
_OTHER_AMOUNT_AFTER = re.compile(
    r" ?(?:off\b|saved|cashback|discount\b(?! ?\d)|(?:/|per\b) ?(?:\d|mo|wk|week|kg|l\b|oz|ml|g\b))"
)


class Price(NamedTuple):
    amount: float
    codes: list[str]
    """The currencies that its sign may stand for."""


class _Number(NamedTuple):
    digits: str
    raised_cents: str | None
    before: str
    after: str


def prices_of(cards: list[LexborNode], names: list[str | None]) -> list[Price | None]:
    """For a range, its lower end."""
    numbers = [_numbers(card, name) for card, name in zip(cards, names, strict=True)]
    sample = [number for own in numbers[:4] for number in own]
    # In "4.5 $20" and "20 € 25 €" a sign has two numbers. A shop puts it on one side throughout.
    sign_first = sum(_closeness(number.before[::-1], True) for number in sample) >= sum(
        _closeness(number.after, False) for number in sample
    )
    return [_current(card, own, sign_first) for card, own in zip(cards, numbers, strict=True)]


def price_in(text: str) -> Price | None:
    """The first amount in a text that is known to be a price."""
    for number in _numbers_in(text[:_MAX_CHARS]):
        return _price(number, _codes(number, True) or _codes(number, False))
    return None


def _numbers(node: LexborNode, name: str | None = None) -> list[_Number]:
    text = squeeze(node.text(separator=f" {_BREAK} ", skip_empty=True))
    if name:  # "$50 gift card"
        text = text.replace(f"{_BREAK} {name}", _BREAK).removeprefix(name)
    return list(_numbers_in(text[:_MAX_CHARS]))


def _numbers_in(text: str) -> Iterator[_Number]:
    for match in _NUMBER.finditer(text):
        whole, point, cents, raised = match.groups("")
        start, end = match.span()
        before = text[max(0, start - _CONTEXT_CHARS) : start]
        if len(match[0]) == 2 and before.endswith(("$.", "£.")):
            whole = f"0.{whole}"
        yield _Number(whole + point + cents, raised, before, text[end : end + _CONTEXT_CHARS])
        if raised:  # Or they are a number of their own.
            yield _Number(raised, None, f" {_BREAK} ", text[end : end + _CONTEXT_CHARS])


def _closeness(beside: str, backwards: bool) -> float:
    """Whether the text that leads away from a number starts with a currency, and how soon."""
    rest = beside.lstrip(f" {_BREAK}")
    word = rest.partition(" ")[0]
    return bool(codes_of(word[::-1] if backwards else word)) * (1 - (len(beside) - len(rest)) / 20)


def _codes(number: _Number, sign_first: bool, surely_price: bool = True) -> list[str]:
    following = number.after.lstrip(f" {_BREAK}").partition(" ")[0]
    if not sign_first:
        return codes_of(following, surely_price)
    codes = codes_of(number.before.rstrip(f" {_BREAK}.").rpartition(" ")[2], surely_price)
    return [following] if following in codes else codes  # "$20 CAD"


def _current(card: LexborNode, numbers: list[_Number], sign_first: bool) -> Price | None:
    signed = _signed(card, numbers, sign_first) or _signed(card, numbers, not sign_first)
    if not signed:
        return _in_price_slot(card) or _stated(numbers)
    if len({price.amount for _, price in signed}) > 1:
        for node in card.css(_NOT_CURRENT)[:8]:
            olds = _signed(node, _numbers(node), sign_first)
            for _, old in olds if len(olds) < len(signed) else []:
                shown_as = [pair for pair in signed if pair[1].amount == old.amount]
                if shown_as and len(signed) > 1:
                    signed.remove(shown_as[0])
        signed = [pair for pair in signed if not _is_other_amount(pair[0], sign_first)] or signed
    prices = list({price.amount: price for _, price in signed}.values())
    # A style sheet may be all that strikes out the old price, which is the higher of the two.
    return min(prices[:2])


def _signed(
    card: LexborNode, numbers: list[_Number], sign_first: bool
) -> list[tuple[_Number, Price]]:
    found = []
    for number in numbers:
        if codes := _codes(number, sign_first, surely_price=not number.digits.isdecimal()):
            if number.raised_cents and card.css_first(_RAISED_CENTS):
                whole = re.sub(r"\D", "", number.digits)
                number = number._replace(digits=f"{whole}.{number.raised_cents}")
            elif number.raised_cents and not sign_first:
                continue
            if price := _price(number, codes):
                found.append((number, price))
    return found


def _in_price_slot(card: LexborNode) -> Price | None:
    """Where an icon font draws the sign, or the currency is a rare one."""
    slot = card.css_first(PRICE_SLOT)
    if slot is None or len(slot.text(strip=True)) > 2 * _CONTEXT_CHARS:
        return None
    numbers = (n for n in _numbers(slot) if not n.after.lstrip(f" {_BREAK}").startswith("%"))
    prices = (_price(n, _codes(n, True) or _codes(n, False)) for n in numbers)
    return min(list(filter(None, prices))[:2], default=None)


def _stated(numbers: list[_Number]) -> Price | None:
    """Such as "R 249" as an element's whole text, or "Price: 249"."""
    for number in numbers:
        before = number.before.rpartition(_BREAK)[2].strip()
        ends = not number.after or number.after.startswith(f" {_BREAK}")
        if ends and (codes_of(before) or _PRICE_LABEL.search(number.before)):
            return _price(number, codes_of(before))
    return None


def _is_other_amount(number: _Number, sign_first: bool) -> bool:
    """A saving, an instalment, a list price or a price by weight."""
    before = squeeze(number.before.replace(_BREAK, " ").lower())
    after = number.after.lower()
    if sign_first:
        before = before.rpartition(" ")[0] + "+" * ("+" in before[-3:])
    else:
        after = after.lstrip(f" {_BREAK}").partition(" ")[2]
    is_deduction = sign_first and number.before.rpartition(_BREAK)[2].lstrip().startswith("-")
    return bool(
        is_deduction
        or _OTHER_AMOUNT_BEFORE.search(before)
        or _OTHER_AMOUNT_AFTER.match(after.replace(f" {_BREAK} /", "/"))
    )


def _price(number: _Number, codes: list[str]) -> Price | None:
    digits = number.digits.replace("'", "")
    thousandths = codes and codes[0] in WITH_THOUSANDTHS and digits[-4:-3] in (".", ",")
    amount = parse_number(digits, digits[-4] if thousandths else None) if len(digits) < 20 else None
    return Price(float(amount), codes) if amount else None  # Shops put 0 for no price.
