"""Finds the photos that a page's style blocks set as backgrounds."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

_PHOTO = re.compile(r"url\([^()]{1,2000}\)")
_PHOTO_FILE = re.compile(r"\.(?:jpe?g|png|webp|avif)\b", re.IGNORECASE)
# A rule for one product names it by a number. Only classes and ids are followed.
_PLAIN_SELECTOR = re.compile(r"[\w\s.#>-]{1,300}")
_NUMBER = re.compile(r"\d")
_FEWEST_PHOTOS = 5
_MOST_RULES = 200
_MOST_ELEMENTS = 2


def inline_backgrounds(tree: LexborHTMLParser, styles: list[LexborNode]) -> bool:
    """Copies each such photo to its element's style attribute, where photos are looked for.
    Returns whether there were enough of them for a grid."""
    photos: dict[str, str] = {}
    for style in styles:
        sheet = style.text()
        for rule in sheet.split("}") if "url(" in sheet else ():
            if "url(" in rule and len(photos) < _MOST_RULES:
                selector, photo = _selector_and_photo(rule)
                if photo and _PLAIN_SELECTOR.fullmatch(selector) and _NUMBER.search(selector):
                    photos[_shortened(selector)] = photo
    if len(set(photos.values())) < _FEWEST_PHOTOS:
        return False
    for selector, photo in photos.items():
        try:
            nodes = tree.css(selector)
        except SelectolaxError:
            continue
        for node in nodes if len(nodes) <= _MOST_ELEMENTS else ():
            node.attrs["style"] = f"{node.attrs.get('style') or ''};background-image:{photo}"
    return True


def _shortened(selector: str) -> str:
    """Its last part, under the last that has a number. Each further part would multiply the time
    that matching takes by the depth of the page."""
    *above, last = selector.replace(">", " ").split()
    return " ".join([*list(filter(_NUMBER.search, above))[-1:], last])


def _selector_and_photo(rule: str) -> tuple[str, str]:
    """A rule's first selector, without its pseudo-classes, and its photo as `url(...)` or ""."""
    head, _, declarations = rule.rpartition("{")
    selector = head.rpartition("{")[2].partition(",")[0].partition(":")
    photo = _PHOTO.search(declarations)
    if not photo or not _PHOTO_FILE.search(photo[0]) or "hover" in selector[2]:
        return "", ""
    return selector[0].strip(), photo[0]
