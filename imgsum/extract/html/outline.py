"""The part of a page's tree that leads to its images."""

import re
from dataclasses import dataclass, field
from functools import lru_cache, partial

from selectolax.lexbor import LexborNode

from imgsum.extract.html.patterns import PatternSet
from imgsum.extract.html.tree import TooComplexError
from imgsum.extract.html.zones import Zone, zone_of
from imgsum.schemas.settings.pages import PageSettings

# Each selector costs a walk of the tree, so only those whose words are in the markup are used.
_OTHER_IMAGES = PatternSet(
    {"amp-img": "<amp-img", '[style*="url("]': r"url(\(|&)"}
    | {
        f"[{name}]": name
        for name in ("data-src", "data-bg", "data-bgset", "data-background-image", "data-original")
    }
)
_NO_IMAGES = frozenset({"source", "iframe", "video", "audio", "input", "option", "button"})
_MAIN = "main, [role=main], #maincontent, #MainContent, #main-content"
_without_position = partial(re.compile(r"\d+|odd|even|first|last|active").sub, "")
_MAX_NAME_CHARS = 500
_FEW_IMAGES = 3
_MOST_FRAMES = 4
_SORTS = ("sort", "orderby")


@dataclass(slots=True, eq=False)
class Branch:
    """An element that is an image or holds one."""

    node: LexborNode
    parent: "Branch | None"
    tag: str
    depth: int
    own_zone: int
    zone: int
    """The zones of the element and of all that hold it."""
    kind: str
    """Its first class, without digits or words like "odd" and "first"."""
    place: int
    """Equal for elements of one tag whose ancestors have the same tags, kinds and zones."""
    shape: int
    """Equal for elements with the same tags from the root down."""
    images: "list[Branch]"
    children: int = 0
    attributes: dict[str, str | None] = field(default_factory=dict)
    """Set only for an image."""
    text: str | None = None
    """Set only for an element that may be a card."""


@dataclass(frozen=True, slots=True)
class Landmarks:
    body: LexborNode
    main: LexborNode | None
    heading: LexborNode | None


@dataclass(frozen=True, slots=True)
class Outline:
    branches: list[Branch]
    images: list[Branch]

    def close(self) -> None:
        """Breaks the cycles that would keep a whole tree in memory until a full collection."""
        for branch in self.branches:
            branch.images.clear()
        self.images.clear()


def landmarks_of(body: LexborNode) -> Landmarks:
    main = body.css_first(_MAIN)
    for heading in (main and main.css("h1")[:5]) or body.css("h1")[:5]:
        is_logo = heading.css_first('img, a[href="/"]') is not None
        if not is_logo and heading.text(strip=True):
            return Landmarks(body, main, heading)
    return Landmarks(body, main, None)


def outline_of(page: Landmarks, markup: bytes, limits: PageSettings) -> Outline:
    """Every branch and every image, in page order. Each element is visited once."""
    images = len(page.body.css("img"))
    if images > limits.max_images:
        raise TooComplexError(f"over {limits.max_images} images")
    top = _searched_part(page, images)
    nodes = top.css(", ".join(["img", *sorted(_OTHER_IMAGES.found_in(markup))]))[
        : limits.max_images
    ]
    frame = ancestors(page.heading) | ancestors(page.main) | ancestors(_sort_control(top))
    outside = Zone.OUTSIDE_MAIN if page.main and top is page.body else 0
    root = Branch(top, None, "", 0, 0, outside, "", 0, 0, [])
    known = {top.mem_id: root}
    main_id = page.main.mem_id if page.main else 0
    for node in nodes:
        if node.mem_id in known or node.tag in _NO_IMAGES:
            continue
        image = _grow(node, known, frame, main_id)
        if image.depth > limits.max_depth:
            raise TooComplexError(f"over {limits.max_depth} levels deep")
        image.attributes = node.attributes
        holder: Branch | None = image
        while holder is not None:
            holder.images.append(image)
            holder = holder.parent
    return Outline(list(known.values())[1:], root.images)


def _searched_part(page: Landmarks, images: int) -> LexborNode:
    """The element to search for images: the main one, unless a stray end tag or streaming has left
    most of the content outside it."""
    in_main = len(page.main.css("img")) if page.main else 0
    if page.main is None or in_main <= _FEW_IMAGES:
        return page.body
    if 2 * in_main < images:
        frames = page.body.css("header, footer")[:_MOST_FRAMES]
        images -= sum(len(frame.css("img")) for frame in frames)
    return page.main if 2 * in_main >= images else page.body


def _sort_control(top: LexborNode) -> LexborNode | None:
    for select in top.css("select"):
        if any(word in f"{select.id} {select.attrs.get('name')}".lower() for word in _SORTS):
            return select
    return None


def _grow(node: LexborNode, known: dict[int, Branch], frame: set[int], main_id: int) -> Branch:
    """Adds the branches from the nearest known one down to `node`."""
    new = []
    while (key := node.mem_id) not in known:
        new.append((key, node))
        node = node.parent or node
    parent = known[key]
    for key, node in reversed(new):
        attributes, tag = node.attributes, node.tag or ""  # Twice as fast as `attrs`.
        own_zone, kind = _describe(tag, (attributes.get("class") or "")[:_MAX_NAME_CHARS])
        if name := attributes.get("id") or attributes.get("role"):
            own_zone |= zone_of(name[:_MAX_NAME_CHARS])
        # An element that holds the heading, the main content or the sort control is in no side
        # zone.
        if key in frame:
            own_zone = 0
        zone = 0 if key == main_id else parent.zone | own_zone
        place = hash((parent.place, parent.kind, parent.zone, tag))
        shape = hash((parent.shape, tag))
        parent.children += 1
        parent = known[key] = Branch(
            node, parent, tag, parent.depth + 1, own_zone, zone, kind, place, shape, []
        )
    return parent


@lru_cache(maxsize=16_384)
def _describe(tag: str, classes: str) -> tuple[int, str]:
    kinds = filter(None, map(_without_position, classes.split()))
    return zone_of(f"{tag} {classes}"), next(kinds, "")


def ancestors(node: LexborNode | None) -> set[int]:
    """The ids of the node and of all that hold it."""
    ids = set()
    while node is not None:
        ids.add(node.mem_id)
        node = node.parent
    return ids
