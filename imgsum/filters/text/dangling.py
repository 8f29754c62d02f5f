"""Removes the "by", "&" and punctuation that other removals leave with nothing to join."""

from itertools import groupby, pairwise

from imgsum.filters.text.draft import GLUE, NAMES, Draft, Why, Word, Words, content, kept, remove
from imgsum.filters.text.lexicon import ARTICLES, CONJUNCTIONS, PREPOSITIONS, Sense

_MEANINGFUL_MARKS = frozenset(",.;:/-–—%'’\"”″′°×()")
_SUFFIXES = frozenset("%'’\"”″′°")


def remove_dangling(draft: Draft) -> None:
    words = draft.words
    suffixes = {word for before, word in pairwise(words) if _is_suffix(before, word)}
    inches = (b for a, b in pairwise(words) if a in suffixes and a.text == b.text == "'")
    suffixes |= set(inches)
    remove((w for w in words if _is_clutter(w) and w not in suffixes), Why.DANGLING)
    _remove_broken_brackets(words)

    def is_solid(word: Word) -> bool:
        bracket = word.text in "()"
        return word.why is None and (word.sense not in GLUE or word in suffixes or bracket)

    runs = [list(run) for _, run in groupby(words, key=is_solid)]
    for before, gap, after in zip([[], *runs], runs, [*runs[1:], []], strict=False):
        if not is_solid(gap[0]):
            opens = not before or before[-1].text == "("
            closes = not after or after[0].text == ")"
            cut_short = bool(after) and after[0].text == "(" and gap[-1].why is not None
            wanted = _joint(gap, opens, closes or cut_short)
            if _is_lone_conjunction(before, wanted, gap, after):
                wanted = []
            remove((word for word in gap if word not in wanted), Why.DANGLING)
    for comma, word in pairwise(kept(words)):
        if comma.text == "," and word.text in ("&", "+", ",", "."):
            comma.why = Why.DANGLING


def _is_lone_conjunction(before: Words, wanted: Words, gap: Words, after: Words) -> bool:
    """Whether a conjunction lost its other half: the "&" of "Red & Zorblat Sling Bag" joined "Red"
    to the removed name, and not to "Sling"."""
    if len(wanted) != 1 or wanted[0].key not in CONJUNCTIONS or not (before and after):
        return False
    is_cut = gap[-1].why in NAMES and gap[-1].sense not in GLUE
    return is_cut and before[-1].sense is Sense.ATTRIBUTE and after[0].sense is not Sense.ATTRIBUTE


def _is_suffix(before: Word, word: Word) -> bool:
    """Whether a mark belongs to the word before it, as in `12"`, "100%" and "kids'"."""
    if before.why is not None or before.end != word.start or word.text not in _SUFFIXES:
        return False
    return before.text[-1].isdigit() or (
        word.text in "'’" and before.sense is Sense.ATTRIBUTE and before.key.endswith("s")
    )


def _is_clutter(word: Word) -> bool:
    return word.sense is Sense.MARK and word.text not in _MEANINGFUL_MARKS - _SUFFIXES


def _remove_broken_brackets(words: Words) -> None:
    """Brackets stay only as a pair around words that are kept."""
    whole: set[Word] = set()
    opened = None
    for place, word in enumerate(words):
        if word.text == "(":
            opened = place
        elif word.text == ")" and opened is not None:
            inside = words[opened : place + 1]
            if content(kept(inside)) and inside[0].why is word.why is None:
                whole |= {inside[0], word}
            opened = None
    remove((word for word in words if word.text in "()" and word not in whole), Why.DANGLING)


def _joint(gap: Words, opens: bool, closes: bool) -> Words:
    """Which of the linking words and punctuation between two kept words to keep."""
    glue = kept(gap)
    if closes:
        return []
    if opens:
        return [word for word in glue[-1:] if word.key in ARTICLES]
    if len(glue) == len(gap):
        return glue
    cuts = [place for place, word in enumerate(gap) if word.why is not None]
    before, after = gap[: cuts[0]], gap[cuts[-1] + 1 :]
    if before and before[-1].key in ("by", "at", "from"):
        return after or [word for word in before if word.sense is Sense.MARK]
    if any(word.key in PREPOSITIONS for word in after):
        return [word for word in after if word.sense is Sense.LINK and word.key not in CONJUNCTIONS]
    if after and (not before or before[-1].key in CONJUNCTIONS or before[-1].sense is Sense.MARK):
        return after
    if after and after[0].sense is Sense.MARK:
        return after
    if [word.text for word in glue] == ["/"] and glue[0].end == gap[cuts[0]].start:
        return []  # "Red/Zorblat Mug"
    return before or glue[:1]
