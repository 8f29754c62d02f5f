"""What each card's product costs now. price-parser reads the number; this picks which one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from price_parser.parser import parse_number
from selectolax.lexbor import LexborNode

from imgsum.extract.cards import PRICE_SLOT
from imgsum.extract.currencies import WITH_THOUSANDTHS, codes_after, codes_before, codes_of
from imgsum.extract.text import squeeze

_BREAK = "\ufdd1"  # Stands between two elements' texts. Unicode keeps it for such private uses.
_MAX_CHARS = 2000
_CONTEXT_CHARS = 32
_MOST_PARTS = 16
# A whole number, then cents that have an element of their own: after a point, or raised.
_NUMBER = re.compile(
    r"(?=\d)(\d{1,3}(?:,\d\d(?=,\d)){0,4}+(?:[,.'’]\d{3}(?!\d)){1,4}+"
    r"|(?<![$£₹])\d{1,3}(?: \d{3}(?!\d)){1,4}+|\d++)"
    rf"(?:(?: {_BREAK} )?([.,])(?: {_BREAK} )?(\d{{1,3}})(?!\d)| {_BREAK} (\d\d)(?= {_BREAK}|$))?"
)
_PRICE_LABEL = re.compile(rf"(?i:price)[ :{_BREAK}]++$")
_ENDS_IN_PRICE = re.compile(r"[$£€₹] ?[\d,.]{1,12}$")
_SMALL_CHANGE = {"p": ["GBP"], "¢": codes_of("$")}
_RAISED_CENTS = (
    "sup, small, [class*=cents i], [class*=decimal i], [class*=fraction i], [class*=price i] > *"
)
_NOT_CURRENT = (
    "del, s, strike, select, [hidden], [class*=line-through], [style*=line-through],"
    " [style*='display:none'], [style*='display: none'], [class*=unit-price], [class*=saving i],"
    " .hidden:not([class*=':'])"
)

# The words around an amount tell what it is. A card's price is one of the first kind that it has.
_PLAIN, _IN_PROSE, _OTHER_PRICE, _NO_PRICE = range(4)
_NO_PRICE_BEFORE = re.compile(
    r"\b(?:save(?: up to)?|savings?|saved|discount|over|above|spend|shipping|delivery|deposit"
    r"|cashback|earn)[ :.]*+$"
)
_NO_PRICE_AFTER = re.compile(r"(?:off|saved|savings?|cashback|discount|shipping|delivery)\b(?!:)")
_OTHER_PRICE_BEFORE = re.compile(
    r"(?:\b(?:was|msrp|rrp|mrp|m\.r\.p|list price|retail|value|compare at|members?(?: price)?|or"
    r"|vip price|emi|exc?l?\.? (?:vat|tax|gst))[ :.]*+|\+|\d ?x|(?:^|\d ?)(?:[-−–]|to))$"
)
_OTHER_PRICE_AFTER = re.compile(r"/|per\b|(?:a )?month|\(?(?:exc?l?\.?|\+) ?(?:vat|tax|gst)")
_BADGE = re.compile(
    r"(?:free|best|great|fast|[%\d]) (?:shipping|delivery|value|discount|savings?)$"
)
_WORD = re.compile(r"[a-z]{2,}+")
_PRICE_WORDS = re.compile(
    "price|sale|now|from|y?our|special|offer|regular|current|new|is|only|starting|starts|at|to|was"
    "|save|off|each|incl?|including|vat|tax|taxes|gst|all"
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
    sign_first = sum(_closeness(number, True) - _closeness(number, False) for number in sample) >= 0
    return [
        _current(card, own, sign_first) or _ending(name or "")
        for card, own, name in zip(cards, numbers, names, strict=True)
    ]


def price_in(text: str) -> Price | None:
    """The first amount in a text that is known to be a price."""
    for number in _numbers_in(text[:_MAX_CHARS]):
        return _price(number, _codes(number, True) or _codes(number, False))
    return None


def _ending(name: str) -> Price | None:
    """Hand-made pages write "Blue mug - $9" as one text."""
    match = _ENDS_IN_PRICE.search(name)
    return price_in(match[0]) if match else None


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


def _closeness(number: _Number, sign_first: bool) -> float:
    """Whether a currency stands on that side of the number, and how near."""
    beside = number.before[::-1] if sign_first else number.after
    gap = len(beside) - len(beside.lstrip(f" {_BREAK}"))
    return bool(_codes(number, sign_first)) * (1 - gap / 20)


def _codes(number: _Number, sign_first: bool, surely_price: bool = True) -> list[str]:
    after = number.after.lstrip(f" {_BREAK}")
    if not sign_first:
        return codes_after(after, surely_price)
    codes = codes_before(number.before.rstrip(f" {_BREAK}."), surely_price)
    return [after[:3]] if after[:3] in codes else codes  # "$20 CAD"


def _current(card: LexborNode, numbers: list[_Number], sign_first: bool) -> Price | None:
    signed = _signed(card, numbers, sign_first) or _signed(card, numbers, not sign_first)
    if not signed:
        return _in_price_slot(card) or _stated(numbers)
    if len({price.amount for _, price in signed}) > 1:
        for node in card.css(_NOT_CURRENT)[:_MOST_PARTS]:
            olds = _signed(node, _numbers(node), sign_first)
            for _, old in olds if len(olds) < len(signed) else []:
                shown_as = [pair for pair in signed if pair[1].amount == old.amount]
                if shown_as and len(signed) > 1:
                    signed.remove(shown_as[0])
    kinds = [_kind(number, sign_first) for number, _ in signed]
    if (best := min(kinds)) == _NO_PRICE:
        return _in_price_slot(card)
    prices = {p.amount: p for (_, p), kind in zip(signed, kinds, strict=True) if kind == best}
    # A style sheet may be all that strikes out the old price, which is the higher of the two.
    return min(list(prices.values())[: 1 if best == _IN_PROSE else 2])


def _signed(
    card: LexborNode, numbers: list[_Number], sign_first: bool
) -> list[tuple[_Number, Price]]:
    found = []
    for number in numbers:
        if codes := _codes(number, sign_first, surely_price=not number.digits.isdecimal()):
            if number.raised_cents and any(
                node.text(strip=True) == number.raised_cents
                for node in card.css(_RAISED_CENTS)[:_MOST_PARTS]
            ):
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
    prices = []
    for number in _numbers(slot):
        if codes := _SMALL_CHANGE.get(number.after.partition(" ")[0]):
            prices.append(_price(number._replace(digits=f"0.{number.digits:0>2}"), codes))
        elif not number.after.lstrip(f" {_BREAK}").startswith("%"):
            prices.append(_price(number, _codes(number, True) or _codes(number, False)))
    return min(list(filter(None, prices))[:2], default=None)


def _stated(numbers: list[_Number]) -> Price | None:
    """Such as "R 249" as an element's whole text, or "Price: 249"."""
    for number in numbers:
        before = number.before.rpartition(_BREAK)[2].strip()
        ends = not number.after or number.after.startswith(f" {_BREAK}")
        if ends and (codes_of(before) or _PRICE_LABEL.search(number.before)):
            return _price(number, codes_of(before))
    return None


def _kind(number: _Number, sign_first: bool) -> int:
    """Tells the price from a saving, an instalment, a list price or a price by weight."""
    before, after = number.before.rstrip(f" {_BREAK}."), number.after.lstrip(" ")
    if sign_first:
        rest, _, word = before.rpartition(" ")
        label, colon, _ = word.rpartition(":")
        before = f"{rest} {label}{colon}" if word[0:1] not in "+-−–" else f"{rest} {word[:1]}"
    elif codes_after(after.lstrip(f" {_BREAK}")):
        before, after = number.before, after.lstrip(f" {_BREAK}").partition(" ")[2]
    earlier, _, own = before.lower().rpartition(_BREAK)
    # A label may have an element of its own. A badge such as "Free shipping" labels nothing.
    label = own.strip() or earlier.rpartition(_BREAK)[2].strip()
    label = "" if _BADGE.search(label) else label
    after = after.lower().replace(f"{_BREAK} /", "/", 1).partition(_BREAK)[0]
    if _NO_PRICE_BEFORE.search(label) or _NO_PRICE_AFTER.match(after):
        return _NO_PRICE
    if _OTHER_PRICE_BEFORE.search(label) or _OTHER_PRICE_AFTER.match(after):
        return _OTHER_PRICE
    words = [w for w in _WORD.findall(f"{own} {after}") if not _PRICE_WORDS.fullmatch(w)]
    return _IN_PROSE if sum(not codes_of(word) for word in words) > 1 else _PLAIN


def _price(number: _Number, codes: list[str]) -> Price | None:
    digits = number.digits.replace("'", "").replace("’", "")
    is_small = digits.startswith("0") or (codes and codes[0] in WITH_THOUSANDTHS)
    thousandths = is_small and digits[-4:-3] in (".", ",")
    amount = parse_number(digits, digits[-4] if thousandths else None) if len(digits) < 20 else None
    return Price(float(amount), codes) if amount else None  # Shops put 0 for no price.
