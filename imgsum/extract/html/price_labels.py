"""What each figure on a card is, by its words and its element. The word lists are model-written."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache

from selectolax.lexbor import LexborNode

from imgsum.extract.html.amounts import BREAK, Number
from imgsum.extract.html.currencies import codes_after, codes_of
from imgsum.extract.html.patterns import PatternSet
from imgsum.filters.shop_words import any_of


class Kind(IntEnum):
    """What a figure is, best first. A card's price is a figure of the best kind that it has."""

    PLAIN = 0
    BY_UNKNOWN_WORD = 1
    """An unknown word stands beside it, which could mean "sale" or could mean "net"."""
    IN_PROSE = 2
    WITHOUT_TAX = 3
    BY_MEASURE = 4
    CONDITIONAL = 5
    """With a coupon, for members or for larger orders."""
    OTHER_PRICE = 6
    """A list price, a rent or the upper end of a range."""
    NO_PRICE = 7
    """A saving, a charge, an instalment or the lowest price of the past month."""


_SAVING = (
    "sparen?|ersparnis|rabatt|[ée]conomisez|[ée]conomie|remise|réduction|ahorr[aeo]s?|descuento"
    "|desconto|economize|risparmi[ao]?|sconto|bespaart?|korting|oszczędzasz|spara?|ušetříte"
    f"|{any_of('no_price')}"
)
_CHARGE = (
    r"versand(?:kosten)?|livraison|frais de port|env[ií]o|spedizione|verzendkosten|frete|frakt"
    r"|dostawa|postage|p&p|pfand|statiegeld|[ée]co-?part\w{0,9}|credit|rebate|voucher|eco[ -]?tax"
)
_MEASURE = r"(?:\d{1,4} ?)?(?:k?g|kilo|m?l|litre|liter|litro|m[²2]?|meter|lb|oz|stück|stk)\b"
_NO_PRICE_BEFORE = re.compile(
    r"\b(?:save(?: up to)?|savings?|saved|discount|over|above|spend|(?:shipping|delivery)"
    r"(?: from| costs?| fee)?|deposit|cashback|earn|emi(?: from| starts at)?"
    r"|(?:payments|instal?lments|raten|cuotas|rate|fois)"
    r"(?: sin inter[eé]s)? (?:of|from|von|à|d[aei])"
    r"|\d ?x (?:of|de|sans frais de)|[2-9] ?[x×](?= ?$)|\d\d ?[x×](?= ?$))[ :.]*+$"
)
# As an element of their own these are mostly badges and links, so they count only beside a figure.
_NO_PRICE_JUST_BEFORE = re.compile(rf"\b(?:{_SAVING}|{_CHARGE})(?: ab| dès| desde| de)?[ :.]*+$")
_NO_PRICE_AFTER = re.compile(
    rf"(?:d[ei] |in )?(?:off|saved|savings?|cashback|discount|shipping|delivery|deposit|gespart"
    rf"|coupon(?! price)|{_SAVING}|{_CHARGE})\b(?! ?:| (?:incl|inkl|free|grat|grát|offert|frei))"
    r"|[x×] ?\d\d? (?:interest|payments|instal|months)"
)
_OTHER_PRICE_BEFORE = re.compile(
    r"(?:\b(?:was|msrp|rrp|mrp|m\.r\.p|list(?: price)?|retail|value|compare at|or|uvp|statt|pvp"
    r"|antes|avant|antérieur|precedente|[2-9] for|adviesprijs"
    r"|(?:used|refurbished|pre-owned|gebraucht)(?: from| ab)?)"
    r"[ :.]*+|\+|\d ?x|(?:^|\d ?)(?:[-‐‑‒−–—~]|to))$"
)
_BY_MEASURE_BEFORE = re.compile(
    rf"(?:\b(?:grundpreis|unit price ?:|(?:per|pro|au|al|por) {_MEASURE} ?:)"
    rf"|\b{_MEASURE} ?=)[ :]*+$"
)
_BY_MONTH_AFTER = re.compile(
    r"(?:/ ?|(?:per|a|pro|par|al|im) )?(?:mo\b|p/m\b|month|monat|mois|mes|mtl|week|wk)"
    r"|(?:/ ?|в |на )(?:мес|міс|ay\b|tháng|bulan|شهر|เดือน|月|월)"
)
_BY_MEASURE_AFTER = re.compile(
    rf"/(?![-=]| ?\d{{1,6}}[.,]\d\d\b| ?[$£€])|per\b|(?:pro|je|par|le|au|al|por|el|za|pr\.?)"
    rf" {_MEASURE}|(?:each|ea\.?)\)"
)
_BADGE = re.compile(
    r"(?:free|best|great|fast|[%\d]|plus|excl?\.?|incl?\.?|\+) "
    rf"(?:d[ei] )?(?:shipping|delivery|value|discount|savings?|{_SAVING})$"
)
_WORD = re.compile(r"[^\W\d_]{2,}+|\b[a-z][.\d][a-z]\b", re.IGNORECASE)  # also "H.T." and "B2B"
_PRICE_WORDS = re.compile(
    "price|sale|now|from|y?our|special|offer|regular|current|new|is|only|starting|starts|at|to|was"
    "|save|off|incl?|including|vat|tax|taxes|gst|all|inkl|mwst|ttc|iva|btw|preis|prix|precio"
    "|prezzo|prijs|preço|cena|pris|ab|nur|jetzt|dès|desde|da|vanaf|nu|od|från|fra"
    f"|{any_of('price')}"
)

# These labels stand before or after their figure. Hyperscan knows a word's edge only in ASCII.
_TAX = r"(v\.?a\.?t|(sales )?tax(es)?|gst|mwst|ust|tva|iva|btw|moms|mva|dph|alv|kdv|pdv|ддс|ндс)"
_INCLUDING = re.compile(r"\b(?:in[ck]l?|includ(?:es|ing)|dont|davon)\.?$")
_TAX_WORD = re.compile(rf"(?:de |in )?{_TAX}\b")
_WITHOUT = (
    r"(\b(exc?l?|exkl|excluding|exclusive( of)?|exclusief|without|w/o|no|less|before|pre|plus|zzgl"
    r"|ohne|o\.|hors|sin|sem|senza|bez|utan|uden|ekskl|eks|zonder)|\+|без|fără|más)"
)
_LOWEST = (
    r"lowest|\blow\b|\bbest (recent )?price|cheapest|niedrigste|günstigste|bestpreis|tiefstpreis"
    r"|plus bas|meilleur prix|más bajo|mínimo|più basso|minimo|mais baixo|menor pre|laagste"
    r"|najni|nejnižší|lägsta|laveste|alin hinta|legalacsonyabb|mai mic|en düşük|χαμηλότερη"
    r"|mažiausia|omnibus"
)
_MONTH = r"\b30\b|thirty|(last|past|previous) month"
_CODE = r"(coupon|code|voucher|gutschein|rabattcode|cup[oó]+[nm]|código|codice|kortingscode|kod)"
_WITH = r"\b(with|w/|after|using|use|mit|avec|con|com|met|med|z)"
_PAST, _LOW = "past price", "low price"
_LABELS = PatternSet[Kind | str](
    {
        _PAST: rf"({_LOWEST}).*({_MONTH})|({_MONTH}).*({_LOWEST})|omnibus"
        r"|(price|preis|prix|cena|pris).*\b(last|past|previous|prior|letzten|ostatnich) 30\b",
        _LOW: r"lowest|niedrigste|plus bas|más bajo|più basso|mais baixo|laagste|najniższ|lägsta",
        Kind.WITHOUT_TAX: rf"{_WITHOUT}[. -]*(\d\d? ?% ?)?{_TAX}|\b{_TAX}\.? (excl|escl|exkl"
        r"|no incl|not incl|non incl|free|exempt|hariç|0 ?%)|\b(h\.?t|htva|netto|nettopreis)\b"
        r"|\bnett?( price| ?:| *$)|税抜|税別",
        Kind.CONDITIONAL: rf"{_WITH} (\S+ )?(\S+ )?{_CODE}|\b{_CODE}[ -]?(price|preis|applied|:)"
        r"|\b(members?|member's|members'|club|clubcard|loyalty|vip|prime|trade|wholesale|app|nectar"
        r"|student|subscribers?|subscription|rewards?|bulk)[ -](only )?(price|pay)"
        r"|\b(for|with) (\S+ )?(member|club|loyalty|prime|subscri|auto-?ship|trade-in|card\b)"
        r"|(^|[( ])(members?|vip|club|trade|wholesale) ?:|^ ?members?( \W*)?$"
        r"|subscribe (&|and) save"
        r"|when you (buy|subscribe|join)|\bbuy [2-9]|after (rebate|cashback)|\bin (the )?app\b"
        r"|\bat checkout"
        r"|mitglieder|clubpreis|adhérent|\bmembres?\b|\bsocios?\b|ledenprijs|medlem|\b(no|com) pix"
        r"|^ ?([2-9]|\d\d+) ?(\+|- ?\d+)( units| pcs)? ?:",
    }
)
_OF_CLASS = PatternSet(
    {
        Kind.NO_PRICE: r"omnibus|lowest[_-]?(price|30)|price[_-]*lowest|instal+ment",
        Kind.WITHOUT_TAX: r"(\b|_|price)(exc?l?|excluding|without)[_-]?(vat|tax)|price[_-]+net\b"
        r"|\bnet[_-]price",
        Kind.CONDITIONAL: r"(coupon|voucher|member|club|loyalty|tier)[_-]?price"
        r"|price[_-]+(coupon|member|club|loyalty)",
        Kind.BY_MEASURE: r"price[_-]*(per|unit)\b|per[_-]?unit",
        Kind.OTHER_PRICE: r"\b(old|was|list)[_-]?price|price[_-]*(old|was)\b",
    }
)
_PHRASE = re.compile(rf"[^{BREAK}()\[\]|;•·]++")
_ADVERTISES = re.compile(r"%|\bextra\b|guarantee|\bfree\b")
_MAX_LABEL_CHARS = 120
_MOST_FIGURES = 12


def kind_by_neighbours(number: Number, sign_first: bool) -> Kind:
    """A figure's kind, judged by the words right beside it."""
    before, after = number.before.rstrip(f" {BREAK}."), number.after.lstrip(" ")
    if sign_first:
        rest, _, word = before.rpartition(" ")
        label, colon, _ = word.rpartition(":")
        before = f"{rest} {label}{colon}" if word[0:1] not in "+-−–" else f"{rest} {word[:1]}"
    elif codes_after(after.lstrip(f" {BREAK}")):
        sign, _, after = after.lstrip(f" {BREAK}").partition(" ")
        before, after = number.before, "".join(sign[1:].partition("/")[1:]) or after
    earlier, _, own = before.lower().rpartition(BREAK)
    # A label may have an element of its own. A badge such as "Free shipping" labels nothing.
    label = own.strip() or earlier.rpartition(BREAK)[2].strip()
    after = after.lower().replace(f"{BREAK} /", "/", 1).partition(BREAK)[0]
    return _kind_between(label, bool(own.strip()) or label.endswith(":"), after)


@lru_cache(maxsize=4096)
def _kind_between(label: str, is_attached: bool, after: str) -> Kind:
    words = _WORD.findall(f"{label if is_attached else ''} {after}")
    label = "" if _BADGE.search(label) else label
    if _NO_PRICE_BEFORE.search(label) or _NO_PRICE_AFTER.match(after):
        return Kind.NO_PRICE
    is_tax = is_attached and _TAX_WORD.fullmatch(label.rstrip(" :."))
    if is_tax or (_INCLUDING.search(label) and _TAX_WORD.match(after)):  # "incl. €6.83 VAT"
        return Kind.NO_PRICE
    if is_attached and _NO_PRICE_JUST_BEFORE.search(label):
        return Kind.NO_PRICE
    if _OTHER_PRICE_BEFORE.search(label) or _BY_MONTH_AFTER.match(after):
        return Kind.OTHER_PRICE
    if _BY_MEASURE_BEFORE.search(label) or _BY_MEASURE_AFTER.match(after):
        return Kind.BY_MEASURE
    others = [word for word in words if not (_PRICE_WORDS.fullmatch(word) or codes_of(word))]
    return Kind.IN_PROSE if len(others) > 1 else Kind.BY_UNKNOWN_WORD if others else Kind.PLAIN


def has_labels(text: str) -> bool:
    """A quick test for labels, so that most cards can skip `kinds_by_layout`."""
    return bool(_LABELS.found_in(text.lower().encode()))


def kinds_by_layout(
    card: LexborNode, text: str, figures: list[tuple[Number, float]]
) -> Iterator[tuple[int, Kind]]:
    """Yields (a figure's index, its kind), judged by a nearby label or by its element's class."""
    if len(figures) > _MOST_FIGURES:
        return
    layout = _Layout(card, text, figures)
    yield from layout.kinds_by_class()
    starts = [0, *(number.end for number, _ in figures)]
    ends = [*(number.start for number, _ in figures), len(text)]
    for following, (start, end) in enumerate(zip(starts, ends, strict=True)):
        phrases = [p for p in _PHRASE.finditer(text, start, max(start, end)) if _has_words(p[0])]
        # A label may be split over elements, but it does not stand far from its figure.
        for rank, phrase in enumerate(phrases):
            reach = {following - 1: rank, following: len(phrases) - 1 - rank}
            near = {i: gap for i, gap in reach.items() if 0 <= i < len(figures) and gap < 3}
            if near and (kind := _kind_of_label(phrase[0])):
                yield from layout.labelled(phrase, kind, near)


def _has_words(phrase: str) -> bool:
    return (
        any(not codes_of(word) for word in _WORD.findall(phrase))
        or "+" in phrase
        or (phrase.strip()[:1].isdigit() and ":" in phrase)
    )


@lru_cache(maxsize=4096)
def _kind_of_label(phrase: str) -> Kind | str | None:
    found = _LABELS.found_in(phrase.lower().encode()) if len(phrase) < _MAX_LABEL_CHARS else ()
    return next((k for k in (_PAST, _LOW, Kind.CONDITIONAL, Kind.WITHOUT_TAX) if k in found), None)


@lru_cache(maxsize=4096)
def _kind_of_class(classes: str) -> Kind:
    return max(_OF_CLASS.found_in(classes.encode()), default=Kind.PLAIN)


class _Layout:
    """Where a card's figures and labels stand in its tree."""

    def __init__(self, card: LexborNode, text: str, figures: list[tuple[Number, float]]) -> None:
        self._card, self._text, self._figures = card, text, figures
        nodes = card.traverse(include_text=True, skip_empty=True)
        self._texts = [node for node in nodes if node.is_text_node]
        self._holders = [self._holders_at(number.start) for number, _ in figures]

    def _holders_at(self, position: int) -> dict[int, LexborNode]:
        """The elements within the card that hold a place in its text, by their ids."""
        index = min(self._text.count(BREAK, 0, position), len(self._texts) - 1)
        holders, node = {}, self._texts[index].parent
        while node is not None and node.mem_id != self._card.mem_id:
            holders[node.mem_id] = node
            node = node.parent
        return holders

    def kinds_by_class(self) -> Iterator[tuple[int, Kind]]:
        for index, holders in enumerate(self._holders):
            for key, node in holders.items():
                kind = _kind_of_class((node.attributes.get("class") or "")[:_MAX_LABEL_CHARS])
                if kind and not all(key in others for others in self._holders):
                    yield index, kind

    def labelled(
        self, phrase: re.Match[str], label: Kind | str, near: dict[int, int]
    ) -> Iterator[tuple[int, Kind]]:
        """Decides which figure a label belongs to. `near` maps the figures before and after the
        label to the number of phrases in between."""
        holders = self._holders_at(phrase.end() - 1).keys()
        leads = ":" in self._text[phrase.end() - 5 : phrase.end() + 4]

        def bond(index: int) -> tuple[bool, bool, bool, int, int]:
            number = self._figures[index][0]
            follows = number.start >= phrase.end()
            span = (phrase.end(), number.start) if follows else (number.end, phrase.start())
            between = self._text[slice(*span)]
            shared = len(holders & self._holders[index].keys())
            return follows and leads, not between, BREAK not in between, shared, -near[index]

        def on_a_tie(index: int) -> float:
            """A past price follows its label. Other labels belong to the lower figure."""
            return index if label == _PAST else -self._figures[index][1]

        index = max(near, key=lambda index: (bond(index), on_a_tie(index)))
        by_colon, _, same_text, shared, _ = bond(index)
        amount = self._figures[index][1]
        is_wrapped = shared > 0 and all(
            len(holders & others.keys()) < shared
            for others, (_, other) in zip(self._holders, self._figures, strict=True)
            if other != amount
        )
        if near[index] and not is_wrapped:
            return
        if label == _PAST and (by_colon or same_text):
            yield index, Kind.NO_PRICE
        elif label == Kind.WITHOUT_TAX:
            yield index, Kind.WITHOUT_TAX
        elif by_colon or same_text or not _ADVERTISES.search(phrase[0].lower()):
            # Apart from its figure, "Lowest price in 30 days" may be a badge on the price itself.
            yield index, Kind.CONDITIONAL
