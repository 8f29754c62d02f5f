"""Whether what is left of an alt text names a thing, and reads as English."""

import re
from itertools import groupby, pairwise

from imgsum.filters.text.draft import (
    DESCRIBING,
    GLUE,
    NAMES,
    Draft,
    Why,
    Word,
    Words,
    are_attributes,
    content,
    has,
    heads,
    kept,
)
from imgsum.filters.text.lexicon import (
    ARTICLES,
    CONJUNCTIONS,
    VAGUE_HEADS,
    Sense,
    is_dictionary_word,
    is_noun,
)
from imgsum.filters.text.tokens import is_plural, stem

_ABSTRACT = re.compile(r"(?:ity|ness|ism|[ae]n?cy|ship|hood|[ae]nce|[st]ion|ment|th|ogy)$")
_MISDECODED = re.compile("â€|Ã[\xa1-\xbf]")
_STRANDED = frozenset({"labeled", "labelled", "branded", "named", "called", "featuring", "is"})
_AFTER_SUBJECT = frozenset({"with", "featuring", "showing", "on"})
_FOREIGN_LINKS = frozenset(
    """avec com con da das de del della der des di die du el em en et fur la las le les los met mit
    para per por pour sur un una und une van voor y""".split()  # noqa: SIM905
)
_MOST_HOLES = 2


def names_a_thing(draft: Draft) -> bool:
    """Whether the text has listed goods, or else its first phrase ends in a noun. After a name was
    removed, the noun needs a qualifier, since it may be the rest of the name ("Zorblat Ghost")."""
    words = kept(draft.words)
    if has(words, Sense.GOODS):
        return True
    is_named = any(word.why in NAMES for word in draft.words)
    is_enough = len(content(words)) > (2 if is_named or are_attributes(content(words)) else 1)
    if is_enough and words[-1].key in ("set", "pack"):
        return True
    return any(_is_thing(head, words, is_named) for head in heads(words)[:1])


def _is_thing(head: Word, words: Words, is_named: bool) -> bool:
    place = words.index(head)
    before = [word for word in words[:place][-1:] if word.sense not in (Sense.NUMBER, *GLUE)]
    is_qualified = has(before, *DESCRIBING)
    if head.key in VAGUE_HEADS:
        return bool(before)
    if head.sense is Sense.UNKNOWN:
        return is_qualified or is_plural(head.text)
    is_listed = head.sense in (Sense.TOPIC, Sense.NOUN)
    if not is_listed and (head.sense is not Sense.PLAIN or _ABSTRACT.search(stem(head.key))):
        return False
    if is_plural(head.text) or head.key.endswith(("er", "or")):
        return bool(before) or is_listed or not is_named
    if head.sense is Sense.NOUN and not is_dictionary_word(head.key):  # like "kimchi"
        return True
    if not is_named and (is_listed or (is_qualified and is_noun(head.key))):
        return True
    is_last = not has(words[place + 1 : place + 2], Sense.ATTRIBUTE)
    is_noun_phrase = is_qualified and (is_listed or is_noun(head.key))
    return is_last and (is_noun_phrase or head.sense is Sense.TOPIC)


def is_garbled(draft: Draft) -> bool:
    words = kept(draft.words)
    return (
        _MISDECODED.search(draft.text) is not None
        or _is_foreign([word for word in content(draft.words) if word.why is not Why.EXTRA])
        or _is_mostly_figures(content(words))
        or _lost_its_subject(draft.words)
        or _holes(draft.words) > _MOST_HOLES
        or _has_broken_grammar(words)
    )


def _is_foreign(words: Words) -> bool:
    """Names have capitals, so unknown words in lower case are of another language."""
    foreign = [
        word
        for word in words
        if (word.sense is Sense.UNKNOWN and not word.text[0].isupper())
        or (word.key in _FOREIGN_LINKS and word.text.islower() and word.sense not in DESCRIBING)
    ]
    return len(foreign) > 1 and 5 * len(foreign) >= 2 * len(words)


def _is_mostly_figures(words: Words) -> bool:
    scraps = sum(len(word.key) < 3 and word.sense not in DESCRIBING for word in words)
    figures = sum(word.key.isdigit() and len(word.key) > 2 for word in words)
    return scraps + figures > max(3, 0.7 * len(words))


def _lost_its_subject(words: Words) -> bool:
    """Whether the subject was removed as a name. "Zorblat Air with a matching cable" must not
    become a caption about the cable."""
    ends = (place for place, word in enumerate(words) if word.text in _AFTER_SUBJECT)
    subject = content(words[: next(ends, 0)])
    is_name = bool(subject) and subject[-1].why in NAMES
    return is_name and not has(subject, Sense.GOODS, Sense.NOUN, Sense.TOPIC, Sense.PLAIN)


def _holes(words: Words) -> int:
    """The number of places where a name was cut from between two words of a phrase."""
    runs = [list(run) for _, run in groupby(words, key=lambda word: word.why is None)]
    return sum(
        before[-1].why is None
        and Sense.MARK not in (before[-1].sense, after[0].sense)
        and any(word.why in NAMES for word in hole)
        for before, hole, after in zip(runs, runs[1:], runs[2:], strict=False)
    )


def _has_broken_grammar(words: Words) -> bool:
    joints = ((a, b) for a, b in pairwise(words) if a.sense is Sense.LINK and a.text.islower())
    is_bare_amount = words[0].sense is Sense.NUMBER and [w.key for w in words[1:2]] == ["in"]
    if is_bare_amount and not words[0].key.isdigit():  # "5mg in a pen", unlike "12 in ruler"
        return True
    return words[-1].key in _STRANDED or any(
        b.sense is Sense.LINK and (a.key == b.key or (a.key in ARTICLES and b.key in CONJUNCTIONS))
        for a, b in joints
    )
