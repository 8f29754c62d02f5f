"""Chooses each word's mark from the tagger's probabilities."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from imgsum.filters.text.splitting import Word, words_of
from imgsum.schemas.text import Mark, Tagging

# A name that stays makes a text wrong, while a lost adjective only makes it poorer.
_COST_OF_A_NAME = 1.3
# Keeping half of "8 UK" or "pack of 6" is worse than keeping none of it.
_COST_OF_OPTIONAL = 0.1
_LEAST_CHANCE_OF_GOODS = 0.2
_PLAUSIBLE = 0.3
_SURE = 0.8


def decoded(text: str, chances: NDArray[np.float32], has_goods: float) -> Tagging:
    """`chances` has a row for each word and a column for each `Mark`."""
    if not (spans := words_of(text)):
        return Tagging("", 0.0)
    words = [text[word.start : word.end] for word in spans]
    goods, keep, optional, delete, name = chances.T
    is_kept = goods + keep > delete + _COST_OF_A_NAME * name + _COST_OF_OPTIONAL * optional
    is_kept |= _scenery(words, (optional > keep) & (optional + keep > _SURE))
    # The tagger is often less sure of one half of "all terrain" or "coffee tables".
    is_beside_kept = np.zeros_like(is_kept)
    for pair in _joined(text, spans, ("", " ")):
        is_beside_kept[pair] |= is_kept[pair][::-1]
    is_kept |= is_beside_kept & (goods + keep > _PLAUSIBLE) & (goods + keep > name)
    # Half of "non-toxic" or "tarnish-free" says something else than the whole.
    for compound in _joined(text, spans, ("-",)):
        if max(name[compound].max(), delete[compound].max()) < _SURE:
            is_kept[compound] = is_kept[compound].any()
    is_goods = is_kept & (goods > keep + optional)
    if has_goods >= _LEAST_CHANCE_OF_GOODS:
        is_kept[goods.argmax()] = is_goods[goods.argmax()] = True
    else:
        is_goods[:] = False
    marks = np.select(
        [is_goods, is_kept, optional > np.maximum(delete, name), name > delete],
        [Mark.GOODS, Mark.KEEP, Mark.OPTIONAL, Mark.NAME],
        Mark.DELETE,
    )
    return Tagging("".join(marks), round(has_goods * float(np.prod(1 - name[is_kept])), 2))


def _joined(text: str, words: Sequence[Word], joints: Sequence[str]) -> Iterator[slice]:
    """The places of each two words that have one of these joints between them."""
    for place, (left, right) in enumerate(pairwise(words)):
        if text[left.end : right.start] in joints:
            yield slice(place, place + 2)


def _scenery(words: Sequence[str], is_optional: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The optional words of a sentence, such as "on a wooden shelf". A photo shows what they say,
    unlike a size or a weight. Three in a row in lower case make a text a sentence."""
    is_prose = is_optional & [word.isalpha() and word.islower() for word in words]
    return is_optional & (is_prose[:-2] & is_prose[1:-1] & is_prose[2:]).any()
