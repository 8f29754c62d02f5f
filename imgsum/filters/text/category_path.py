"""Splits a category that is written as a path, such as "Women > Shoes > Boots"."""

import re

_STEP = re.compile(r"-?>+|[»›→]")
# A slash between digits is in a fraction or a list of models, as in "iPhone 12/13/14".
_SLASH = re.compile(r"(?<!\d)/|/(?!\d)")


def levels_of(category: str) -> list[str]:
    levels = _STEP.split(category)
    if len(levels) == 1 and " / " in category:
        levels = category.split(" / ")
    # One slash between two words, as in "Hats/Caps", joins two names of one category.
    elif len(levels) == 1 and len(_SLASH.findall(category)) > 1:
        levels = _SLASH.split(category)
    return [name for level in levels if (name := level.strip())]
