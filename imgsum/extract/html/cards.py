"""Finds a page's main run of repeated product cards."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from statistics import median_high

from imgsum.extract.html.outline import Branch, Outline
from imgsum.extract.html.text import squeeze
from imgsum.extract.html.wording import offer_words
from imgsum.extract.html.zones import Zone
from imgsum.filters.shop_words import any_of, path_segments

PRODUCT_SEGMENTS = (
    "products?|product-page|product[_-]?details?|p|pd|dp|ip|itm|item|listing|prd"
    f"|{'|'.join(path_segments('product_path'))}"
)
PRODUCT_PATH = re.compile(
    rf"/(?:{PRODUCT_SEGMENTS})/(?![ck]ategor(?:y|ie|ia|i)/)[^/?#]|[/_-]p-?\d{{4}}"
)
_SUGGESTING = re.compile(
    r"\b(?:may|might|will|ll) (?:also )?(?:like|love|enjoy|need|be interested)|recently viewed"
    r"|also (?:bought|viewed|purchased|like)|\b(?:related|similar|other) (?:prod|item|style)"
    r"|bought together|complete the look|(?:pairs?|goes) (?:well|great|it) with"
    r"|more (?:from|like) this|we recommend|recommended (?:for|prod|item)|picked for you"
    rf"|{any_of('suggested')}"
)
_FEATURING = re.compile(
    r"\b(?:best|top)[ -]?(?:sell|rated)|\b(?:popular|featured|trending)\b|\bnew (?:arriv|releas)"
    rf"|{any_of('featured')}"
)
_PROMOTED_PATH = re.compile(r"/(?:pages?|blogs?|collections|(?:product-)?category|c|content)/")
_PRODUCT_CLASS = re.compile(
    r"(?:^|\s)(?:type-)?product(?:[_-]*(?:card|item|tile|box|miniature))?(?!\S)"
)
_PRODUCT_PART = '[class*="prod" i], [class*="goods" i], [class*="catalog" i]'
_CATEGORY_PART = '[class*="categor" i]'
_DETAIL_LINK = re.compile(r"prod|goods|item|detail")
_OVERLAY = re.compile(r"modal|lightbox|mfp-hide|quick[_-]?(?:view|shop|buy)", re.IGNORECASE)
_CATEGORY_LINK = re.compile(r"[ck]ategor|collection|[?&]c(?:at\w{0,4}|id|path)=")
# Links that lead to no product page. A small shop's buy button may open an e-mail or a chat.
_NO_PAGES = ("#", "javascript:", "mailto:", "tel:", "https://wa.me/", "https://api.whatsapp.com/")
_AMOUNT = re.compile(r"\d[.,]?\d")
PRICE_SLOT = '[class*="price" i], [itemprop="price"], [data-price]'

# A card's weight, by the evidence that it is a product. Its zone then scales that weight.
PRICED, PRODUCT_LIKE, NAMED = 1.0, 0.6, 0.15
_ZONE_WEIGHTS = {
    Zone.CHROME: 0.05,
    Zone.SUGGESTIONS: 0.1,
    Zone.CAROUSEL: 0.2,
    Zone.OUTSIDE_MAIN: 0.3,
    Zone.SIDEBAR: 0.4,
    Zone.FEATURED: 0.45,
}
_WEAKEST_RUN = 0.7
_MAX_RUNS = 24
_SAMPLE = 4
_LAST_HOLDERS = 4
_LINKS_PER_CARD = 6
_ABOUT_AS_MANY = 0.8
_MOST_IN_SIDEBAR = 10
_MOST_SECTIONS = 10


@dataclass(frozen=True, slots=True)
class Card:
    branch: Branch
    text: str
    link: str
    weight: float


@dataclass(frozen=True, slots=True)
class Run:
    cards: list[Card]
    zone: int = 0

    @property
    def strength(self) -> float:
        return sum(self.products.values()) * _zone_weight(self.zone)

    @property
    def products(self) -> dict[object, float]:
        """The weight of each product. Cards with one link are one product."""
        return {card.link or card.branch: card.weight for card in self.cards}

    @property
    def usual_weight(self) -> float:
        return median_high(card.weight for card in self.cards) if self.cards else 0


@dataclass(frozen=True, slots=True)
class _Heading:
    words: str = ""
    is_marked: bool = False
    """Whether the words stand in a heading element."""


def main_run(outline: Outline) -> Run:
    """The likeliest product grid. A run is all the elements with the same `Branch.place`, so a grid
    that is split into rows is still one run."""
    places: dict[int, list[Branch]] = defaultdict(list)
    for branch in outline.branches:
        places[branch.place].append(branch)
    repeated = {place: members for place, members in places.items() if _are_repeated(members)}
    run_at = cache(lambda place: _run_of(repeated[place]))
    best = Run([])
    for members in sorted(repeated.values(), key=_most_strength, reverse=True)[:_MAX_RUNS]:
        if _most_strength(members) <= max(best.strength, _WEAKEST_RUN):
            break
        if _likely_strength(members) > max(best.strength, _WEAKEST_RUN):
            best = max(best, run_at(members[0].place), key=attrgetter("strength"))
    return _continued(_outermost(best, repeated, run_at), outline) if best.cards else best


def _are_repeated(members: list[Branch]) -> bool:
    return len(members) > 1 and any(m.parent and m.parent.children > 1 for m in members)


def _zone_around(members: list[Branch]) -> int:
    parent = members[0].parent
    if parent is None:
        return 0
    # A large grid is not in a sidebar: its "sidebar-left" class only says where the sidebar is.
    return parent.zone & ~Zone.SIDEBAR if parent.children > _MOST_IN_SIDEBAR else parent.zone


def _zone_weight(zone: int) -> float:
    if not zone:
        return 1.0
    return min((weight for bit, weight in _ZONE_WEIGHTS.items() if zone & bit), default=1.0)


def _most_strength(members: list[Branch]) -> float:
    return len(members) * _zone_weight(_zone_around(members))


def _likely_strength(members: list[Branch]) -> float:
    """Estimates a run's strength from a few members, to avoid reading every swatch and menu
    item."""
    if len(members) <= 2 * _SAMPLE:
        return _most_strength(members)
    weight = 0.0
    for member in members[1 :: len(members) // _SAMPLE] + members[2:3]:
        weight = max(weight, _card_of(member, "".join(_links_of(member)[:1])).weight)
        if weight == PRICED:
            break
    return weight * _most_strength(members)


def _run_of(members: list[Branch]) -> Run:
    members = _without_overlays(members)
    links = [_links_of(member) for member in members]
    uses = Counter(link for own in links for link in own)
    distinct: dict[tuple[str | None, ...], Card] = {}
    for member, own in zip(members, links, strict=True):
        # A link that other cards share leads to a brand or a wish list.
        card = _card_of(member, min(own, key=uses.__getitem__, default=""))
        if card.weight:
            src = member.images[0].attributes.get("src")
            distinct.setdefault((card.link, card.text, src), card)
    cards = _built_alike(_linked_alike(list(distinct.values())))
    if len(cards) < 2:
        return Run([])
    zone = _zone_around(members)
    headings = _headings_of(cards)
    # A sort control says "Featured" and "Best selling" too, but not in a heading element.
    if len(headings) == 1 and headings[0].is_marked and _FEATURING.search(headings[0].words):
        zone |= Zone.FEATURED
    suggested = next((i for i, above in headings.items() if _SUGGESTING.search(above.words)), None)
    if suggested == 0:
        return Run(cards, zone | Zone.SUGGESTIONS)
    return Run(cards[:suggested], zone)


def _without_overlays(members: list[Branch]) -> list[Branch]:
    """Leaves out quick-view pop-ups, which repeat their card's name and price."""
    cards = [m for m in members if not (m.own_zone & Zone.CHROME or _OVERLAY.search(m.kind))]
    return cards if 2 * len(cards) >= len(members) - 1 else members


def _headings_of(cards: list[Card]) -> dict[int, _Heading]:
    """The headings of the first and the last few holders of cards, by first card's index."""
    starts = [
        index
        for index, card in enumerate(cards)
        if index == 0 or card.branch.parent is not cards[index - 1].branch.parent
    ]
    indexes = dict.fromkeys(starts[:1] + starts[-_LAST_HOLDERS:])
    return {index: _heading_above(cards[index].branch) for index in indexes}


def _card_of(branch: Branch, link: str) -> Card:
    if (text := branch.text) is None:
        text = branch.text = squeeze(branch.node.text(separator=" ", skip_empty=True))
    words = offer_words(text) if text else ()
    if "price" in words:
        weight = PRICED
    elif not text:  # A table may have a row of photos, and then a row of their names.
        weight = NAMED if _is_described_photo(branch, link) else 0.0
    elif (slot := branch.node.css_first(PRICE_SLOT)) and _AMOUNT.search(slot.text()[:200]):
        weight = PRICED  # In a rare currency, or with a sign that an icon font draws.
    elif _is_called_product(branch, link):
        weight = PRODUCT_LIKE
    elif not link:
        weight = NAMED if has_product_class(branch) else 0.0
    else:
        weight = PRODUCT_LIKE if words or slot or PRODUCT_PATH.search(link) else NAMED
    return Card(branch, text, link, weight)


def _is_called_product(card: Branch, link: str) -> bool:
    """Whether a card's class says "product". Category tiles may have that class too, and fail."""
    classes = (card.node.attrs.get("class") or "")[:500].lower()
    is_category = "product-category" in classes or _CATEGORY_LINK.search(link.lower())
    return bool(_PRODUCT_CLASS.search(classes)) and not is_category


def has_product_class(card: Branch) -> bool:
    """Whether a class of the card, or of a part of it, mentions products and none a category."""
    node = card.node
    return bool(node.css_first(_PRODUCT_PART)) and not node.css_first(_CATEGORY_PART)


def _is_described_photo(card: Branch, link: str) -> bool:
    return bool(card.images[0].attributes.get("alt") and _DETAIL_LINK.search(link.lower()))


def _links_of(card: Branch) -> list[str]:
    """The card's first few links, each once. Those with the path of a product come first."""
    links: dict[str, None] = {}
    for anchor in card.node.css("a")[:_LINKS_PER_CARD]:
        link = anchor.attrs.get("href") or anchor.attrs.get(":href")
        if link and not link.startswith(_NO_PAGES):
            links[link[:500].partition("#")[0].strip()] = None
    if len(links) < 2:
        return list(links)
    return sorted(links, key=_unlike_a_product)


def _unlike_a_product(link: str) -> int:
    return 0 if PRODUCT_PATH.search(link) else 2 if _PROMOTED_PATH.search(link) else 1


def _linked_alike(cards: list[Card]) -> list[Card]:
    """If most cards link to products, drops those that link to a story or a collection."""
    if sum(bool(PRODUCT_PATH.search(card.link)) for card in cards) <= len(cards) / 2:
        return cards
    return [c for c in cards if PRODUCT_PATH.search(c.link) or not _PROMOTED_PATH.search(c.link)]


def _built_alike(cards: list[Card]) -> list[Card]:
    """The cards that are built like the others. That leaves out promotions set into a grid."""
    usual_weight = Run(cards).usual_weight
    shapes = [{image.shape for image in card.branch.images[:8]} for card in cards]
    uses: Counter[int] = Counter()
    for card, own in zip(cards, shapes, strict=True):
        if card.weight >= usual_weight:
            uses.update(own)
    usual_shapes = {shape for shape, count in uses.items() if count > max(1, len(cards) / 5)}
    regular = [not usual_shapes.isdisjoint(own) for own in shapes]
    if 2 * sum(regular) <= len(cards):
        return []
    length = median_high(len(card.text) for card in cards)
    return [
        card
        for card, is_regular in zip(cards, regular, strict=True)
        if (is_regular and card.weight >= min(usual_weight, PRODUCT_LIKE))
        or (card.weight == PRICED and card.link and length / 2 < len(card.text) < length * 2)
    ]


def _heading_above(card: Branch) -> _Heading:
    """The heading just above a run, in lower case, unless it is the page's own."""
    holder: Branch | None = card
    while holder is not None and card.depth - holder.depth < 7:
        sibling = holder.node.prev
        for _ in range(6):
            if sibling is None:
                break
            if len(words := sibling.text(separator=" ", strip=True)) > 400:
                return _Heading()
            if len((words := squeeze(words).lower()).encode()) > 8:
                is_element = sibling.is_element_node
                if len(words) >= 80 or "sort" in words or (is_element and sibling.css_first("h1")):
                    return _Heading()
                return _Heading(words, is_element and bool(sibling.css_first("h2, h3, h4")))
            sibling = sibling.prev
        holder = holder.parent
    return _Heading()


def _continued(run: Run, outline: Outline) -> Run:
    """The run with the rest of its grid, which a banner or a lazy loader may set in a wrapper."""
    middle = run.cards[len(run.cards) // 2].branch
    if run.zone & ~Zone.OUTSIDE_MAIN or not middle.kind:
        return run
    build = _build(middle)
    parts: dict[int, list[Branch]] = defaultdict(list)
    for branch in outline.branches:
        if branch.kind == middle.kind and branch.place != middle.place and _build(branch) == build:
            parts[branch.place].append(branch)
    if not parts:
        return run
    cards = list(run.cards)
    for part in map(_run_of, list(parts.values())[:_MAX_RUNS]):
        if part.zone == run.zone and part.usual_weight >= max(run.usual_weight, PRODUCT_LIKE):
            links = {card.link for card in cards}
            cards += [card for card in part.cards if card.link not in links]
    order = {branch: index for index, branch in enumerate(outline.branches)}
    return Run(sorted(cards, key=lambda card: order[card.branch]), run.zone)


def _build(card: Branch) -> tuple[object, ...]:
    holder = card.parent or card
    return card.tag, holder.tag, holder.kind, holder.zone


def _outermost(run: Run, repeated: dict[int, list[Branch]], run_at: Callable[[int], Run]) -> Run:
    """The run, or an enclosing one if its members turn out to be only parts of cards."""
    holder = run.cards[len(run.cards) // 2].branch
    while holder.parent is not None:
        holder = holder.parent
        members = repeated.get(holder.place, [])
        enough = _ABOUT_AS_MANY * len(run.products)
        if len(members) >= enough:
            outer = run_at(holder.place)
            if len(outer.products) >= enough:
                run = outer
        elif members and ((variants := _are_variants(run, members)) or _are_halves(run, members)):
            outer = run_at(holder.place)
            # A few holders without prices may be page sections that each open with a banner.
            many = variants and len(outer.cards) > _MOST_SECTIONS
            if outer.usual_weight >= (run.usual_weight if many else PRICED):
                run = outer
    return run


def _are_halves(run: Run, holders: list[Branch]) -> bool:
    """Whether the run's members are halves of cards, such as a photo and its quick view."""
    return run.usual_weight < PRICED and len(run.products) <= 2 * len(holders)


def _are_variants(run: Run, holders: list[Branch]) -> bool:
    """Whether the run's members are variants within cards. Variants lack a price or a page of their
    own, and the card that holds them has its own photo."""
    pages = {card.link.partition("?")[0] for card in run.cards}
    if run.usual_weight == PRICED and len(pages) > len(holders):
        return False
    images = {image for card in run.cards for image in card.branch.images}
    firsts = [holder.images[0] for holder in holders if not images.isdisjoint(holder.images)]
    return len(firsts) > 1 and 2 * len(images.intersection(firsts)) < len(firsts)
