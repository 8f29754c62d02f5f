"""The numbers in a text, the currency signs beside them, and what amounts they spell."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from price_parser.parser import parse_number

from imgsum.extract.html.currencies import (
    KNOWN_CODES,
    WITH_THOUSANDTHS,
    Price,
    codes_after,
    codes_before,
    codes_of,
    named_among,
)
from imgsum.extract.html.page_currency import PageCurrency

# Separates two elements' texts. Unicode reserves this noncharacter for internal use.
BREAK = "\ufdd1"
CONTEXT_CHARS = 32
MAX_CHARS = 2000
_MAX_DIGITS = 20
_GAP = f"(?: {BREAK})? ?"
# A space can separate thousands, but not in "$20 100% cotton" or "€20 250 ml".
_THOUSANDS = r"(?: \d{3}(?!\d)){1,4}+(?! ?(?:%|(?:[mc][lm]|k?g|x|pcs)\b))"
_SPACED = rf"\d{{1,3}}{_THOUSANDS}"
_ENDS_A_PRICE = r" ?(?:[^\w ]|[A-Z]{3}\b|(?i:each|incl?|exc?l?|only|sale|was|to)\b|$)"
# The digits are only a part of the amount in "$1 290 sheets", "$1.2k" and "1万2900円".
_MORE_DIGITS = re.compile(_THOUSANDS)
_MULTIPLE = re.compile(r"(?:[kM]| ?(?i:rb|jt|ribu|juta|lakhs?|crores?|million))\b")
_MYRIADS = ("万", "萬", "千", "만", "천")
# A whole number, then cents that have an element of their own: after a point, or raised.
_NUMBER = re.compile(
    r"(?=\d)(\d{1,3}(?:,\d\d(?=,\d)){0,4}+(?:[,.'’]\d{3}(?!\d)){1,4}+"
    rf"|(?<![$£₹]){_SPACED}|{_SPACED}(?={_ENDS_A_PRICE})|\d++)"
    rf"(?:(?: {BREAK} )?([.,])(?: {BREAK} )?(\d{{1,6}})(?!\d)| {BREAK} (\d\d)(?= {BREAK}|$))?"
)
_ODD_CHARACTER = re.compile(
    "[\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\u061c\ufeff٫٬，．⁰¹²³⁴-⁹]"
)
_PLAIN_CHARACTERS = dict(zip("٫٬，．⁰¹²³⁴⁵⁶⁷⁸⁹", ".,,.0123456789", strict=True))
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
# Where a script without spaces joins a word to a currency, as in "售價NT$99" and "200円引き".
_UNSPACED = re.compile(
    r"(?<=[\u0e01-\u0e5b\u3040-\u9fff\uac00-\ud7af])(?=[A-Z]{1,3}\$)"
    r"|(?:(?<=\d[円元원])|(?<=\d[ ][円元원])|(?<=บาท))(?=[^\W\d])"
)
_SUPERSCRIPT_CENTS = re.compile(r"(?<=\d)[.,]?( ?€)? ?([⁰¹²³⁴-⁹]{2})")
_SIGN_AS_POINT = re.compile(
    rf"(?<![^ :(–—-])(\d{{1,3}}(?:[ .]\d{{3}}){{1,2}}+|\d{{1,6}}+)({_GAP}([€$£]){_GAP})(\d\d)"
    r"(?![\d%€$£]|[.,]\d| [€%])"
)
_HAS_SIGN_AS_POINT = re.compile(rf"\d{_GAP}€{_GAP}\d\d(?![\d.,])|\d[$£]\d\d")
# Matches a space that a template left beside the decimal mark, as in "40, 99 €".
_LOOSE_MARK = re.compile(
    rf"((?:^|{BREAK} |[$£€] ?)\d{{1,6}})( [.,]|[.,] )(?=(?:\d{{3}}[.,])?\d\d(?: ?€)?(?: {BREAK}|$))"
)
_NO_CENTS = re.compile(rf"{_GAP}[.,:][-–—]{{1,2}}")
_LEADING_POINT = re.compile(rf"(?:^|[ $£€(:])[-–]?[.,]$|[$£€] {BREAK} [.,] {BREAK} $")
_RANGE_MARK = re.compile(
    rf"{_GAP}[-‐‑‒–—―−~～〜]{_GAP}| (?:{BREAK} )?(?:to|bis|à|a|tot|till?|do|\.\.\.|…){_GAP}"
)
_RANGE_START = re.compile(
    rf"(?:^|{BREAK}|(?i:\b(?:from|price|now|sale|only|von|ab|nur|preis|de|dès|prix|da|desde|van|od"
    r"|från))(?: ?:)?) ?$"
)
_THREE_DIGITS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_MARK = re.compile(r"([.,])\d\d?$")
_ROUND_ENDINGS = ("0", "9", "95")

_WITH_A_POINT = frozenset({"GBP", "USD", "CAD", "AUD", "NZD", "SGD", "HKD", "CHF"})
_WITH_A_COMMA = frozenset({"EUR", "PLN", "CZK", "SEK", "NOK", "DKK", "RON", "BGN", "BRL", "TRY"})
_IN_THOUSANDS = frozenset(
    {"IDR", "VND", "CLP", "PYG", "COP", "ARS", "HUF", "JPY", "KRW", "ISK", "IQD", "IRT"}
)


class Number(NamedTuple):
    digits: str
    raised_cents: str | None
    before: str
    after: str
    start: int
    end: int

    def codes(self, sign_first: bool, surely_price: bool = True) -> list[str]:
        """The currencies that the sign on one side may stand for."""
        after = self.after.lstrip(f" {BREAK}")
        if not sign_first:
            if (
                self.before[-1:].isupper()
                and self.before[-1].isascii()
                and self.after[:1].isalpha()
            ):
                return []  # Part of a model's name, such as "RB2011ILS".
            if (
                (dash := _NO_CENTS.match(self.after))
                and (  # "40,– €"
                    codes := codes_after(self.after[dash.end() :].lstrip(f" {BREAK}"))
                )
            ):
                return codes
            return codes_after(after, surely_price)
        codes = codes_before(self.before.rstrip(f" {BREAK}."), surely_price)
        if len(codes) > 1 and after:  # "$20 CAD". Two letters in another element are a size.
            word = after.partition(" ")[0]
            if len(word) > 2 or (len(word) == 2 and after == self.after[1:]):
                return named_among(codes, word.partition("/")[0]) or codes
        return codes


def plain(text: str, is_one_figure: Callable[[str], bool] = lambda _: False) -> str:
    """Rewrites "40⁹⁹" and "40€99" as ordinary decimals. `is_one_figure` decides whether such a
    figure that spans several elements is one price."""
    text = text[:MAX_CHARS]
    if text.isascii() and "$" not in text:
        return text
    text = _OTHER_DIGIT.sub(lambda match: str(unicodedata.decimal(match[0])), text)
    text = _UNSPACED.sub(" ", text)
    text = _LOOSE_MARK.sub(lambda match: match[1] + match[2].strip(), text)
    if _ODD_CHARACTER.search(text):
        text = _SUPERSCRIPT_CENTS.sub(lambda match: f".{match[2]}{match[1] or ''}", text)
        text = _ODD_CHARACTER.sub(lambda match: _PLAIN_CHARACTERS.get(match[0], ""), text)

    def written_out(match: re.Match[str]) -> str:
        whole, between, sign, cents = match.groups()
        before, after = text[: match.start()], text[match.end() :]
        is_alone = _RANGE_START.search(before[-CONTEXT_CHARS:]) and after[:2] in ("", f" {BREAK}")
        if between != sign and not (
            is_one_figure(f"{whole}{sign}{cents}") if BREAK in between else is_alone
        ):
            return match[0]
        # Later steps count the elements, so each break stays.
        figure = f"{whole.replace('.', '')},{cents} {sign}"
        return figure + f" {BREAK}" * between.count(BREAK)

    return _SIGN_AS_POINT.sub(written_out, text) if _HAS_SIGN_AS_POINT.search(text) else text


def numbers_in(text: str) -> list[Number]:
    """The numbers in a text that has been through `plain`."""
    numbers = list(_each_number(text))
    for index in range(len(numbers) - 1):
        low, high = numbers[index], numbers[index + 1]
        if high.start - low.end < 10 and _is_range(low, text[low.end : high.start], high):
            numbers[index] = low._replace(after=high.after)  # "40–59 €" has one sign for both.
    return numbers


def _each_number(text: str) -> Iterator[Number]:
    for match in _NUMBER.finditer(text):
        whole, point, cents, raised = match.groups("")
        start, end = match.span()
        before, after = text[max(0, start - CONTEXT_CHARS) : start], text[end : end + CONTEXT_CHARS]
        if not point and whole.isdecimal() and before.rstrip(f" {BREAK}").endswith((".", ",")):
            lead = before.rstrip(f" {BREAK}")[:-1].rstrip("-–")
            word = lead.rstrip(f" {BREAK}").rpartition(" ")[2]
            # The point of "Rs .45" ends an abbreviation.
            is_abbreviation = word.isalpha() and codes_of(word) and word not in KNOWN_CODES
            if _LEADING_POINT.search(before) and not is_abbreviation:
                whole, before, raised = f"0.{whole}", lead, ""
        yield Number(whole + point + cents, raised, before, after, start, end)
        if raised:  # The two digits may be a number of their own, and not cents.
            yield Number(raised, None, f" {BREAK} ", after, end - len(raised), end)


def _is_range(low: Number, between: str, high: Number) -> bool:
    """Whether two numbers are a price range. "Size 38 - 59 €" and "4.5" then "-10 €" are not."""
    if not _RANGE_MARK.fullmatch(between) or (BREAK in between and between[-1] != " "):
        return False
    is_tight = len(between) == 1 and low.before.endswith(" ")
    if not ((is_tight or _RANGE_START.search(low.before)) and high.codes(sign_first=False)):
        return False
    return 0 < (_parsed(low.digits) or 0) < (_parsed(high.digits) or 0)


def _parsed(digits: str, decimal_mark: str | None = None) -> float | None:
    digits = digits.replace("'", "").replace("’", "")
    amount = parse_number(digits, decimal_mark) if len(digits) < _MAX_DIGITS else None
    return float(amount) if amount else None  # Shops put 0 for no price.


class Notation:
    """How a listing writes its prices, which tells whether "12.125" is 12 or 12 thousand."""

    def __init__(self, numbers: list[Number], money: PageCurrency | None = None) -> None:
        self._numbers, self._money = numbers, money
        self._has_decimal_point = money.has_decimal_point if money else True

    def codes(self, number: Number, sign_first: bool) -> list[str]:
        """The currencies of the sign on one side. A doubtful sign, such as "Ft", counts beside
        a whole number only if it follows it, on a page in that currency's language."""
        if codes := number.codes(sign_first, surely_price=not number.digits.isdecimal()):
            return codes
        local = self._money.local_codes if self._money and not sign_first else []
        return local if local and number.codes(sign_first) == local else []

    def price(self, number: Number, codes: list[str]) -> Price | None:
        """The number as a price. None for 0, or if it could equally be a thousand times more."""
        is_cut = number.digits.isdecimal() and _MORE_DIGITS.match(number.after)
        if is_cut or _MULTIPLE.match(number.after) or number.before.endswith(_MYRIADS):
            return None
        mark = number.digits[-4:-3]
        if mark not in (".", ",") or not number.digits[-3:].isdecimal():
            amount = _parsed(number.digits)
        elif (is_decimal := self._has_three_decimals(number, mark, codes)) is None:
            return None
        else:
            amount = _parsed(number.digits, mark if is_decimal else None)
        return Price(amount, codes) if amount else None

    def _has_three_decimals(self, number: Number, mark: str, codes: list[str]) -> bool | None:
        digits = number.digits
        if digits.count(mark) > 1 or _NO_CENTS.match(number.after):
            return False
        currency = self._money.of(codes) if self._money else codes[0] if len(codes) == 1 else None
        if currency in _IN_THOUSANDS:
            return False
        is_open_dollar = not currency and "USD" in codes  # It may be a peso.
        if not _THREE_DIGITS.fullmatch(digits):  # "0.125", "1234.125" and "1,234.125"
            is_mistyped = is_open_dollar and digits.endswith("000")
            return None if is_mistyped else True
        if len(self._decimal_marks) == 1:
            return mark in self._decimal_marks
        if currency in WITH_THOUSANDTHS:
            return True
        if currency in _WITH_A_COMMA:
            if not self._has_decimal_point:
                return mark == ","
            # Such a page may use either mark here. "€1,299" and "1.299 €" both mean thousands by
            # convention.
            is_customary = (mark == ",") == bool(number.codes(sign_first=True))
            return False if is_customary or self._looks_whole else None
        if mark == "," or not self._has_decimal_point:
            return False
        if is_open_dollar:
            return None if self._looks_whole else True
        return currency in _WITH_A_POINT

    @cached_property
    def _figures(self) -> list[str]:
        return [n.digits for n in self._numbers if n.codes(True, False) or n.codes(False, False)]

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The decimal marks that the listing's prices show beyond doubt."""
        marks = set()
        for digits in self._figures:
            if match := _DECIMAL_MARK.search(digits):
                marks.add(match[1])
            elif (mark := digits[-4:-3]) in (".", ",") and not _THREE_DIGITS.fullmatch(digits):
                if digits.count(mark) > 1:
                    marks.add(".,".replace(mark, ""))
                elif not digits.endswith("000"):  # Shops in pesos mistype "1,509.000".
                    marks.add(mark)
        return marks

    @cached_property
    def _looks_whole(self) -> bool:
        """Whether prices look like whole numbers: one has no mark, or all end in 0, 9 or 95."""
        return any(digits.isdecimal() and len(digits) > 2 for digits in self._figures) or all(
            digits.endswith(_ROUND_ENDINGS) for digits in self._figures
        )


def defies_custom(digits: str, currency: str | None) -> bool:
    """Whether JSON's reading of a number differs from the shop's, as for "129.000" dong."""
    usual = _IN_THOUSANDS if "." in digits else WITH_THOUSANDTHS
    return currency in usual and bool(_THREE_DIGITS.fullmatch(digits))


def price_in(text: str) -> Price | None:
    """The first amount in a text that is known to be a price."""
    numbers = numbers_in(plain(" ".join(text.split())))
    for number in numbers:
        return Notation(numbers).price(number, number.codes(True) or number.codes(False))
    return None
