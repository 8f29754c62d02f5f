"""Splits a category that is written as a path, such as "Women > Shoes > Boots"."""

import re

_STEP = re.compile(r"-?>+|[»›→]")


def levels_of(category: str) -> list[str]:
    levels = _STEP.split(category)
    # One slash between two words, as in "Hats/Caps", joins two names of one category.
    if len(levels) == 1 and (" / " in category or category.count("/") > 1):
        levels = category.split("/")
    return [name for level in levels if (name := level.strip())]
