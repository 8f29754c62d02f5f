"""Each card's product name. A few cards show which element holds it, and the rest follow."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from imgsum.extract.html.cards import Card
from imgsum.extract.html.currencies import codes_of
from imgsum.extract.html.outline import Branch
from imgsum.extract.html.text import squeeze
from imgsum.extract.html.wording import offer_words

MAX_NAME_CHARS = 300
_SAMPLE = 3
_MOST_TEXTS = 40
_MOST_ALIKE = 12
_LEVELS_ABOVE_TEXT = 3
_ENOUGH_POINTS = 0.5

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_NO_NAMES = frozenset({"option", "button", "label", "del", "s"})
_ASIDES = ".sr-only, .visually-hidden, .screen-reader-text, .badge"
_NAME_CLASS = re.compile(r"title|name|heading")
_OTHER_CLASS = re.compile(
    r"vendor|brand|manufacturer|categor|price|badge|swatch|option|variant|rating|review|sku|excerpt"
    r"|sub-?title|btn|button|sale|stock|colou?r-?(?:name|title)|seller|author|quick|wish|compare"
)
_PLAIN_NAME = re.compile(r"[a-zA-Z][a-zA-Z_-]*+")
_WORD = re.compile(r"[^\W_]++")
_CUT = ("...", "…")


def names_of(cards: list[Card], photos: list[Branch | None]) -> list[str | None]:
    """Each card's product name. `photos` has each card's product photo."""
    step = max(1, len(cards) // _SAMPLE)
    sample = list(zip(cards, photos, strict=True))[step // 2 :: step][:_SAMPLE]
    found = [[(node, _text_of(node)) for node in _text_holders(card)] for card, _ in sample]
    uses = Counter(text for own in found for text in {text for _, text in own})
    points: dict[str, float] = {}
    for (card, photo), own in zip(sample, found, strict=True):
        clues, best = _clues(card, photo), {"": 0.0}
        for node, text in own:
            if (value := _text_points(text, clues, uses) + _markup_points(node)) > 0:
                selector = _selector(node)
                best[selector] = max(value, best.get(selector, 0))
        for selector, value in best.items():
            points[selector] = points.get(selector, 0) + value / len(sample)
    ranked = sorted(points, key=points.__getitem__, reverse=True)[:3]
    selectors = [s for s in ranked if points[s] >= max(_ENOUGH_POINTS, points[ranked[0]] / 3)]
    return [_name(card, photo, selectors, uses) for card, photo in zip(cards, photos, strict=True)]


def _name(card: Card, photo: Branch | None, selectors: list[str], uses: Counter[str]) -> str | None:
    for selector in selectors:
        texts = list(dict.fromkeys(map(_text_of, card.branch.node.css(selector)[:_MOST_ALIKE])))
        if len(texts) > 1:
            clues = _clues(card, photo)
            texts = [max(texts, key=lambda text: _text_points(text, clues, uses))]
        if texts and (name := texts[0]):
            return _uncut(name, card, photo) if name.endswith(_CUT) else name
    return next(_labels(card, photo), None)


def _uncut(name: str, card: Card, photo: Branch | None) -> str:
    start = name.rstrip(".… ")
    return next((label for label in _labels(card, photo) if label.startswith(start)), name)


def _labels(card: Card, photo: Branch | None) -> Iterator[str]:
    """The product's names in the card's attributes: the photo's alt text and links' titles."""
    alt = photo and photo.attributes.get("alt")
    titles = (link.attrs.get("title") for link in card.branch.node.css("a[title]")[:3])
    return (squeeze(label[:MAX_NAME_CHARS]) for label in (alt, *titles) if label and label.strip())


def _clues(card: Card, photo: Branch | None) -> list[set[str]]:
    """The words of the photo's alt text and of the link, which tend to repeat the name."""
    path = card.link.partition("?")[0].removesuffix(".html").removesuffix("index").split("/")
    alt = (photo and photo.attributes.get("alt")) or ""
    texts = alt[:MAX_NAME_CHARS], unquote(max(path[-3:], key=lambda part: part.count("-")))
    return [words for text in texts if (words := set(_WORD.findall(text.lower())))]


def _text_holders(card: Card) -> Iterator[LexborNode]:
    """Each element with text of its own, and the headings and titles around it."""
    seen = set()
    nodes = card.branch.node.traverse(include_text=True, skip_empty=True)
    for text in islice((node for node in nodes if node.is_text_node), _MOST_TEXTS):
        node = text.parent
        for level in range(_LEVELS_ABOVE_TEXT):
            if node is None or node.mem_id in seen or node.tag in _NO_NAMES:
                break
            seen.add(node.mem_id)
            if level == 0 or _names_title(node):
                yield node
            node = None if node.mem_id == card.branch.node.mem_id else node.parent


def _text_of(node: LexborNode) -> str:
    """An element's text without badges, screen-reader notes, or a trailing price or stock note."""
    text = node.text(separator="\ufdd1", skip_empty=True)[: 4 * MAX_NAME_CHARS]
    pieces = text.split("\ufdd1")[:_MOST_ALIKE]
    if len(pieces) > 1:
        asides = {aside.text(strip=True) for aside in node.css(_ASIDES)[:_MOST_ALIKE]}
        pieces = [piece for piece in pieces if piece.strip() not in asides] or pieces
    while len(pieces) > 1 and offer_words(squeeze(" ".join(pieces[1:]))):
        pieces.pop()
    if len(pieces) > 1 and codes_of(pieces[-1].strip(), surely_price=False):
        pieces.pop()
    return squeeze(" ".join(pieces))[:MAX_NAME_CHARS]


def _text_points(text: str, clues: list[set[str]], uses: Counter[str]) -> float:
    words = set(_WORD.findall(text.lower()))
    if not words:
        return -10
    offer = offer_words(text) if len(words) < 7 else set()
    is_amount = sum(word.isalpha() and len(word) > 3 for word in words) < 2
    overlap = max((2 * len(words & clue) / (len(words) + len(clue)) for clue in clues), default=0)
    return (
        5 * overlap
        + min(len(words), 4) / 3
        - 1.5 * max(0, uses[text] - 1)
        - 2 * (len(words) > 25)
        - (1 if offer == {"price"} and not is_amount else 3 * bool(offer))
        - 3 * (not any(map(str.isalpha, text)))
    )


def _markup_points(node: LexborNode) -> float:
    parent = node.parent or node
    own, outer = _class_points(_classes(node)), _class_points(_classes(parent))
    is_heading = node.tag in _HEADINGS or parent.tag in _HEADINGS
    is_link = "a" in (node.tag, parent.tag) or node.css_first("a") is not None
    is_declared = node.attrs.get("itemprop") == "name"
    return (own or 0.8 * outer) + 1.5 * is_heading + is_link + is_declared


def _names_title(node: LexborNode) -> bool:
    return node.tag in _HEADINGS or _class_points(_classes(node)) > 0


def _classes(node: LexborNode) -> str:
    attributes = node.attrs
    return (attributes["class"] or "")[:200] if "class" in attributes else ""


@lru_cache(maxsize=4096)
def _class_points(classes: str) -> float:
    classes = classes.lower()
    if not _NAME_CLASS.search(classes):
        return -2 if _OTHER_CLASS.search(classes) else 0
    titles = [name for name in classes.split() if _NAME_CLASS.search(name)]
    return -1 if all(map(_OTHER_CLASS.search, titles)) else 2.5


def _selector(node: LexborNode) -> str:
    """A CSS selector for the same element in other cards. It uses only names that need no
    escaping."""
    parts = []
    for part in (node.parent or node, node):
        tag = part.tag if _PLAIN_NAME.fullmatch((part.tag or "").rstrip("123456")) else "*"
        names = [name for name in _classes(part).split() if _PLAIN_NAME.fullmatch(name)]
        telling = max(names, key=lambda name: abs(_class_points(name)), default="")
        parts.append(f"{tag}.{telling}" if telling else f"{tag}")
    return " > ".join(parts)
