"""What each card's product costs now: which of its figures is the price."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from imgsum.extract.html.amounts import (
    BREAK,
    CONTEXT_CHARS,
    Notation,
    Number,
    numbers_in,
    plain,
    price_in,
)
from imgsum.extract.html.cards import PRICE_SLOT
from imgsum.extract.html.currencies import Price, codes_of
from imgsum.extract.html.page_currency import PageCurrency
from imgsum.extract.html.price_labels import Kind, has_labels, kind_by_neighbours, kinds_by_layout
from imgsum.extract.html.text import squeeze

_MOST_PARTS = 16
_PRICE_LABEL = re.compile(rf"(?i:price)[ :{BREAK}]++$")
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


class _Part(NamedTuple):
    """An element with its text and the numbers in that."""

    node: LexborNode
    text: str
    numbers: list[Number]


class _Figure(NamedTuple):
    number: Number
    codes: list[str]
    amount: float
    """`_UNSETTLED` if the digits can be read in two ways."""


_UNSETTLED = -1.0


def prices_of(
    cards: list[LexborNode], names: list[str | None], money: PageCurrency
) -> list[Price | None]:
    """Each card's current price. For a range, that is its lower end."""
    parts = [_part(card, name) for card, name in zip(cards, names, strict=True)]
    notation = Notation([number for part in parts for number in part.numbers], money)
    sample = [number for part in parts[:4] for number in part.numbers]
    # In "4.5 $20" and "20 € 25 €" a sign touches two numbers. A shop always puts it on the same
    # side.
    sign_first = sum(_closeness(number, True) - _closeness(number, False) for number in sample) >= 0
    return [
        _current(part, sign_first, notation) or _ending(name or "")
        for part, name in zip(parts, names, strict=True)
    ]


def _ending(name: str) -> Price | None:
    """The price at the end of a name, since hand-made pages write "Blue mug - $9" as one text."""
    match = _ENDS_IN_PRICE.search(name)
    return price_in(match[0]) if match else None


def _part(node: LexborNode, name: str | None = None) -> _Part:
    text = squeeze(node.text(separator=f" {BREAK} ", skip_empty=True))
    if name:  # A figure in the name, as in "$50 gift card", is not the price.
        text = text.replace(f"{BREAK} {name}", BREAK).removeprefix(name)
    text = plain(text, lambda figure: _is_one_figure(node, figure))
    return _Part(node, text, numbers_in(text))


def _is_one_figure(card: LexborNode, figure: str) -> bool:
    """Whether "40", "€" and "99" have an element to themselves, in which a part is raised."""
    holders = (node.parent or node for node in card.css(_RAISED_CENTS)[:_MOST_PARTS])
    texts = ("".join(holder.text().split()) for holder in holders)
    return any(figure.replace(" ", "") in text and len(text) < CONTEXT_CHARS for text in texts)


def _closeness(number: Number, sign_first: bool) -> float:
    """Whether a currency stands on that side of the number, and how near."""
    beside = number.before[::-1] if sign_first else number.after
    gap = len(beside) - len(beside.lstrip(f" {BREAK}"))
    return bool(number.codes(sign_first, surely_price=not number.digits.isdecimal())) * (
        1 - gap / 20
    )


def _current(card: _Part, sign_first: bool, notation: Notation) -> Price | None:
    if not (figures := _figures(card, sign_first, notation)):
        sign_first = not sign_first
        if not (figures := _figures(card, sign_first, notation)):
            return _in_price_slot(card.node, notation) or _stated(card.numbers, notation)
    struck = _struck(card.node, figures, sign_first, notation) if _differ(figures) else set()
    kinds = {f.number.start: kind_by_neighbours(f.number, sign_first) for f in figures}
    shown = [figure for figure in figures if figure.number.start not in struck]
    rivals = [figure for figure in shown if kinds[figure.number.start] <= Kind.IN_PROSE]
    if _differ(rivals) or has_labels(card.text):
        amounts = [(figure.number, figure.amount) for figure in figures]
        for index, kind in kinds_by_layout(card.node, card.text, amounts):
            start = figures[index].number.start
            kinds[start] = max(kinds[start], kind)
    if (best := min(kinds[figure.number.start] for figure in shown)) == Kind.NO_PRICE:
        slot = _in_price_slot(card.node, notation)
        return slot if slot and all(slot.amount != f.amount for f in figures) else None
    # A figure beside an unknown word may be the sale price, unless an old and a new price are
    # already there.
    has_pair = _differ([figure for figure in figures if kinds[figure.number.start] == best])
    limit = best if has_pair else max(best, Kind.BY_UNKNOWN_WORD)
    first, *rest = (figure for figure in shown if kinds[figure.number.start] <= limit)
    # The old price may be struck out only by a style sheet, so the lower of the two is taken.
    others = [f for f in rest if f.amount != first.amount and {*f.codes} & {*first.codes}]
    price = first if best == Kind.IN_PROSE else min([first, *others[:1]], key=lambda f: f.amount)
    alike = (f for f in (first, *rest) if f.amount == price.amount)
    if price.amount == _UNSETTLED or all(kinds[f.number.start] != best for f in alike):
        return None  # In "€40" and "Prime €32", only the unknown word could tell which it is.
    return Price(price.amount, price.codes)


def _differ(figures: list[_Figure]) -> bool:
    return any(figure.amount != figures[0].amount for figure in figures)


def _struck(
    card: LexborNode, figures: list[_Figure], sign_first: bool, notation: Notation
) -> set[int]:
    """The offsets of the figures that are struck out or hidden. One figure is always left."""
    left = list(figures)
    for node in card.css(_NOT_CURRENT)[:_MOST_PARTS]:
        olds = _figures(_part(node), sign_first, notation)
        for old in olds if len(olds) < len(left) else []:
            shown_as = [figure for figure in left if figure.amount == old.amount]
            if shown_as and len(left) > 1:
                left.remove(shown_as[0])
    return {f.number.start for f in figures} - {f.number.start for f in left}


def _figures(part: _Part, sign_first: bool, notation: Notation) -> list[_Figure]:
    """The numbers that have a currency on that side, and are not 0."""
    found: list[_Figure] = []
    for number in part.numbers:
        if found and number.start < found[-1].number.end:
            continue
        if codes := notation.codes(number, sign_first):
            if number.raised_cents and any(
                node.text(strip=True) == number.raised_cents
                for node in part.node.css(_RAISED_CENTS)[:_MOST_PARTS]
            ):
                whole = re.sub(r"\D", "", number.digits)
                number = number._replace(digits=f"{whole}.{number.raised_cents}")
            elif number.raised_cents and not sign_first:
                continue
            if price := notation.price(number, codes):
                found.append(_Figure(number, codes, price.amount))
            elif number.digits.strip("0.,"):
                found.append(_Figure(number, codes, _UNSETTLED))
    return found


def _in_price_slot(card: LexborNode, notation: Notation) -> Price | None:
    """Reads the card's price element, for a sign that an icon font draws or a rare currency."""
    slot = card.css_first(PRICE_SLOT)
    if slot is None or len(slot.text(strip=True)) > 2 * CONTEXT_CHARS:
        return None
    part = _part(slot)
    prices = []
    for number in part.numbers:
        if codes := _SMALL_CHANGE.get(number.after.partition(" ")[0]):
            prices.append(notation.price(number._replace(digits=f"0.{number.digits:0>2}"), codes))
        elif not number.after.lstrip(f" {BREAK}").startswith("%"):
            prices.append(notation.price(number, number.codes(True) or number.codes(False)))
    found = list(filter(None, prices))[:2]
    # Without signs, a price cannot be told from the "30" in "Lowest in 30 days".
    return None if len(found) > 1 and has_labels(part.text) else min(found, default=None)


def _stated(numbers: list[Number], notation: Notation) -> Price | None:
    """A price with no sure sign, such as "R 249" as an element's whole text, or "Price: 249"."""
    for number in numbers:
        before = number.before.rpartition(BREAK)[2].strip()
        ends = not number.after or number.after.startswith(f" {BREAK}")
        if ends and (codes_of(before) or _PRICE_LABEL.search(number.before)):
            return notation.price(number, codes_of(before))
    return None
