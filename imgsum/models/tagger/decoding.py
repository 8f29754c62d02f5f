"""Chooses each word's mark from the tagger's probabilities."""

import numpy as np
from numpy.typing import NDArray

from imgsum.schemas.text import Mark, Tagging

# A name that stays makes a text wrong, while a lost adjective only makes it poorer.
_COST_OF_A_NAME = 1.5
_WORTH_OF_OPTIONAL = 0.5
_LEAST_CHANCE_OF_GOODS = 0.2


def decoded(chances: NDArray[np.float32], has_goods: float) -> Tagging:
    """`chances` has a row for each word and a column for each `Mark`."""
    goods, keep, optional, delete, name = chances.T
    is_kept = goods + keep + _WORTH_OF_OPTIONAL * optional > delete + _COST_OF_A_NAME * name
    is_goods = is_kept & (goods > keep + optional)
    if len(chances) and has_goods >= _LEAST_CHANCE_OF_GOODS:
        is_kept[goods.argmax()] = is_goods[goods.argmax()] = True
    else:
        is_goods[:] = False
    marks = np.select(
        [is_goods, is_kept & (keep > optional), is_kept, name > delete],
        [Mark.GOODS, Mark.KEEP, Mark.OPTIONAL, Mark.NAME],
        Mark.DELETE,
    )
    return Tagging("".join(marks), round(has_goods * float(np.prod(1 - name[is_kept])), 2))
