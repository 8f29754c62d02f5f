"""How shops word prices, buttons and controls, as patterns for a PatternSet."""

import re

from imgsum.extract.html.currencies import CODES_OF, DOUBTFUL_CODES_OF, SIGNS
from imgsum.extract.html.patterns import PatternSet
from imgsum.filters.shop_words import in_any_case

# Hyperscan reads bytes, so it knows a word's edge only in ASCII.
_EACH_SIGN = [
    re.escape(sign).replace("kč", "Kč")
    for sign in CODES_OF
    if sign in SIGNS or (not sign.isascii() and len(sign) > 1)
]
_SIGNS = "|".join(_EACH_SIGN)
_CODES = (
    "|".join(s for s in CODES_OF if s.isascii() and s.isalpha() and len(s) > 2) + "|rs|rm|rp|tk|kr"
)
_SHORT_CODES = "|".join(DOUBTFUL_CODES_OF)
PRICE = (
    rf"({_SIGNS})\.? ?\d|\d ?({_SIGNS}|,-|/-|/=)|\b({_CODES}) ?[.:]? ?\d|\d ?({_CODES})\b"
    rf"|(?-i:\b({_SHORT_CODES})\.? ?\d+[.,]\d\d|\d[.,]\d\d\d? ({_SHORT_CODES})\b)|price ?: ?\d"
    r"|\b(r|php) ?\d[\d ,]*([.,]\d\d|[ ,]\d\d\d)\b|(?-i:\bR ?\d\d+( |$))"
    r"|\d ?р\.|(?-i:\d \d\d\d (Ft|Р))"
)
"""Matches a currency's sign or code beside a digit, in text with single spaces."""

_ENTITIES = r"&(pound|euro|yen|dollar|#0*36|#163|#83[5-8]\d|#2547|#x24|#xa3|#x20[ab].);"
_SPACE = r"(\s|&nbsp;|\xc2\xa0)?"
PRICES_IN_MARKUP = [
    *(rf"{sign}\.?{_SPACE}(\d|</)" for sign in [*_EACH_SIGN, _ENTITIES]),
    rf"\d{_SPACE}(€|৳|&euro;|/-)",
    rf">\s*({_CODES}|r)\.?{_SPACE}\d|\d\d ({_CODES})\s*<",
    r"[\"'_-]price[\"' _-]| price[\"'_-]| price [a-z]+[\"_-]",
]
SIGNS_AFTER_IN_MARKUP = [rf"\d{_SPACE}({signs})" for signs in (_SIGNS, "(kr|lei|ft|tl)[ .<]")]

BUY = r"add[ _-]?to[ _-]?(my |shopping )?(cart|bag|basket|trolley|quote|[ei]nquiry)"
ORDER = r"(buy|order|[ei]nquire) (it )?now|(order|buy|[ei]nquire) (on|via) whatsapp"
CHOOSE = r"quick ?(add|shop|view|buy)|(select|choose) options"
STOCK = (
    r"sold out|(in|out of) stock|coming soon|unavailable|discontinued|notify me"
    r"|(call for|see|request a?) ?(price|pricing|quote)"
)

_TEXT = PatternSet(
    {
        "price": PRICE,
        "buy": f"{BUY}|{ORDER}|{CHOOSE}|{in_any_case('add')}",
        "stock": f"{STOCK}|{in_any_case('stock')}",
    }
)


_SERVICE = PatternSet(
    {
        "home": r"\d ?(beds?|bds?|bedrooms?)\b[^a-z]{1,12}(baths?|ba|bathrooms?)\b",
        "stay": r"(per |/ ?)(night|person|adult)\b|\d ?days? ?[/&,]? ?\d+ ?nights?",
        "course": r"\d (weeks? long|lessons|lectures)|self-paced|enroll? now",
    }
)


def offers_service(text: str) -> bool:
    """Whether a card's text is that of a home, a stay or a course."""
    return bool(_SERVICE.found_in(text.encode()))


def offer_words(text: str) -> set[str]:
    """Which of "price", "buy" and "stock" a text with single spaces shows."""
    return _TEXT.found_in(text.encode())
