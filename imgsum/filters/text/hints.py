"""What the tagger is told about each word besides its letters: its case, whether it is well
known, and how its page and its site use it. A change here needs a new tagger, with a new
`TAGGER_FORMAT`."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote

from imgsum.filters.text.known_words import listings_of
from imgsum.filters.text.site import site_names, spelling, squashed
from imgsum.filters.text.site_repeats import rough_stem
from imgsum.filters.text.splitting import Word, keys_of
from imgsum.schemas.text import ShopText, TextKind, Usage, WordUse

HINTS = 47
_SHORTEST_PART_OF_A_NAME = 3


def hints_of(text: ShopText, words: Sequence[Word]) -> list[list[float]]:
    """`HINTS` numbers for each word, all between 0 and about 1."""
    evidence, keys = text.evidence, [word.key for word in words]
    written = [text.text[word.start : word.end] for word in words]
    usage, shop = evidence.usage or Usage(), site_names(evidence)
    in_shop, in_brand = spelling(keys, shop), spelling(keys, map(squashed, evidence.brands))
    title = "" if text.kind is TextKind.TITLE else evidence.title
    places = title, evidence.heading, evidence.path, " ".join(evidence.breadcrumb)
    of_text = [
        *(text.kind is kind for kind in TextKind),
        text.text.isupper(),
        text.text.islower(),
        sum(word[0].isupper() for word in written) / max(len(words), 1),
        bool(evidence.heading),
        *map(_size, (usage.titles, usage.texts, usage.on_page)),
    ]
    later, earlier, hints = Counter(map(rough_stem, keys)), set[str](), []
    for place, (key, word, listed) in enumerate(zip(keys, written, listings_of(keys), strict=True)):
        stem, part = rough_stem(key), squashed(key)
        later[stem] -= 1
        of_word = [
            *_case(word),
            *listed,
            stem in earlier,
            later[stem] > 0,
            place in in_shop,
            len(part) >= _SHORTEST_PART_OF_A_NAME and any(part in name for name in shop),
            place in in_brand,
            *(stem in _stems(where) for where in places),
            *_use(usage.words.get(key) or WordUse(), usage),
        ]
        earlier.add(stem)
        hints.append([*map(float, of_text), *map(float, of_word)])
    return hints


def _case(word: str) -> list[bool]:
    digits = sum(map(str.isdigit, word))
    is_mixed = not word.isupper() and word[1:] != word[1:].lower()
    return [
        word.islower(),
        word[0].isupper() and not word.isupper(),
        word.isupper(),
        is_mixed,
        digits > 0,
        digits == len(word),
    ]


def _use(use: WordUse, usage: Usage) -> list[float]:
    def share(count: int, total: int) -> float:
        # One use may be the text itself, so it says nothing.
        return math.sqrt((count - 1) / (total - 1)) if total >= count > 1 else 0.0

    return [
        share(use.titles, usage.titles),
        share(use.texts, usage.texts),
        share(use.on_page, usage.on_page),
        share(use.starts, use.texts),
        share(use.ends, use.texts),
        _size(use.titles - 1),
        _size(use.texts - 1),
        _size(use.on_page - 1),
        use.on_page > 0,
        use.lower > 0,
        _size(use.lower),
        use.titles > 0 and use.texts > 0,
    ]


def _size(count: int) -> float:
    return math.log1p(max(count, 0)) / 5


@lru_cache(maxsize=1024)
def _stems(text: str) -> frozenset[str]:
    return frozenset(map(rough_stem, keys_of(unquote(text))))
