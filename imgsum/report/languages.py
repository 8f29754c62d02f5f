"""A dataset's rows by language, and the checks that could not be made in each."""

from collections import Counter
from importlib.resources import files
from typing import NamedTuple

from imgsum.filters.shop_words import has_shop_words
from imgsum.filters.text.profanity import has_profanity_list
from imgsum.schemas.languages import ENGLISH, name_of
from imgsum.transforms.survey.statistics import ROWS_IN

_FEWEST_LABELS = 150


def _has_tagger_labels(language: str) -> bool:
    labels = files("imgsum") / "tagger_training" / "labels" / "written" / f"{language}.txt"
    return labels.is_file() and labels.read_bytes().count(b"\n") >= _FEWEST_LABELS


# Each check that needs words of a language, with what to say of a language that has none.
_CHECKS = (
    (_has_tagger_labels, "The built-in tagger has few or no labels in it, so more names may stay."),
    (has_profanity_list, "No profanity list: only English profanity was looked for."),
    (has_shop_words, "No shop words: listings and prices were told by markup and signs alone."),
)
NOT_GROUNDED = (
    "Grounding was not known to read any language but English, so it may have dropped most "
    "texts in the others."
)


class LanguageRows(NamedTuple):
    code: str
    name: str
    groups: int
    pairs: int
    products: int
    unchecked: str


def rows_by_language(sums: Counter[str], grounds_only_english: bool) -> list[LanguageRows]:
    """The languages that gave a row, the largest first."""
    grounding = (lambda code: code == ENGLISH or not grounds_only_english, NOT_GROUNDED)
    checks = (*_CHECKS, grounding)
    codes = {key.rpartition("/")[2] for key in sums if key.startswith(ROWS_IN)}
    rows = (
        LanguageRows(
            code,
            name_of(code),
            groups=sums[f"{ROWS_IN}group/{code}"],
            pairs=sums[f"{ROWS_IN}pair/{code}"],
            products=sums[f"{ROWS_IN}product/{code}"],
            unchecked=" ".join(note for is_made, note in checks if not is_made(code)),
        )
        for code in codes
    )
    return sorted(rows, key=lambda row: (-row.groups, -row.pairs, row.code))
