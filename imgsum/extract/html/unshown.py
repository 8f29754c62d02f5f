"""The elements that say something about a page but are no part of what it shows."""

from collections import defaultdict
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

Attributes = dict[str, str | None]


class Unshown(NamedTuple):
    metas: list[Attributes]
    bases: list[Attributes]
    scripts: list[LexborNode]
    styles: list[LexborNode]


def take_unshown(tree: LexborHTMLParser) -> Unshown:
    """Finds them all in one walk, and takes scripts, styles and drawings out of the tree."""
    found: dict[str | None, list[LexborNode]] = defaultdict(list)
    for node in tree.css("meta, base, script, style, svg"):
        found[node.tag].append(node)
    for node in (*found["script"], *found["style"], *found["svg"]):
        node.decompose(recursive=False)
    return Unshown(
        metas=[node.attributes for node in found["meta"]],
        bases=[node.attributes for node in found["base"]],
        scripts=found["script"],
        styles=found["style"],
    )
