"""Whether one word is a name, by its place, its spelling and, last, the entity model.

No one sign can be trusted alone. In a title every word has a capital, so the model takes "Cast
Iron" for a name, and the dictionary knows "Lodge" as a word.
"""

import re
from dataclasses import dataclass
from itertools import takewhile

from imgsum.filters.text.draft import (
    DESCRIBING,
    GLUE,
    NAMES,
    UNLISTED,
    Draft,
    Why,
    Word,
    Words,
    content,
    has,
    kept,
)
from imgsum.filters.text.lexicon import (
    CONJUNCTIONS,
    Sense,
    is_adjective,
    is_also_a_name,
    is_dictionary_word,
    is_misspelt,
    is_new_compound,
    is_noun,
    names_a_line,
    names_a_plant,
    names_a_use,
    names_goods,
)
from imgsum.filters.text.tags import Tags
from imgsum.filters.text.tokens import is_plural, stem

_VERSIONS = frozenset({"pro", "max", "series", "gen", "lite", "x"})
_DEVICE_VERSIONS = frozenset({"plus", "mini", "ultra", "air"})
_DEVICE = re.compile(r"\d|[a-z][A-Z]")
_INNER_CAPITAL = re.compile(r"[a-z][A-Z]")
_JOINED_WORDS = re.compile(r"[a-z]{2}[A-Z][a-z]{3}")
_VERSION = re.compile(r"^(?:\d{1,4}|\d\.\d|i{2,3}|iv|vi{1,3})")
_SUB_BRANDS = frozenset({"essentials", "basics", "classics", "originals", "home"})
_QUALITIES = frozenset({Sense.ATTRIBUTE, Sense.TOPIC, Sense.NUMBER})
_OWNERS = frozenset({"mens", "womens", "kids", "boys", "girls", "ladies", "used", "pre-owned"})
_LATIN = re.compile(r"(?:a|ii|um|us|is|oides|ens|ans)$")
_LONGEST_ACRONYM = 4
_BEFORE_NAMES = frozenset({"for", "in", "by", "from", "at"})


@dataclass(frozen=True, slots=True)
class Signs:
    draft: Draft
    tags: Tags
    common: set[str]
    """Stems that the page writes in lower case where it also uses capitals."""
    proper: set[str]
    """Words that the page capitalises in mid-sentence, before a word of the text in lower case."""
    heads: list[str]
    """Stems that the names of the page's products end in."""
    uncased: bool
    is_prose: bool
    is_product_name: bool
    names_lead: bool
    """Whether most of the site's products start with a maker's or a line's name."""

    def entity_of(self, word: Word) -> Words:
        return self.tags.entity_of(word, self.draft)


def judge(word: Word, before: Words, after: Words, signs: Signs) -> Why | None:
    if word.sense is Sense.CODE:
        return Why.CODE
    if word.sense is Sense.NAME and names_goods(word.key) and not _qualifies(after):
        word.sense = Sense.GOODS  # "Green Apple", unlike "Apple Laptops"
    return Why.NAME if _is_name(word, before, after, signs) else None


def _is_name(word: Word, before: Words, after: Words, signs: Signs) -> bool:
    if word.sense is Sense.NAME:
        return not _is_written_as_a_word(word, signs)
    if _is_version(word, before, after) or _starts_a_firm(word, before, after):
        return True
    if _is_someones(word) or (not before and _leads_where_names_do(word, after, signs)):
        return True
    if word.sense not in UNLISTED:
        leads = signs.is_product_name and not before
        return _is_coined(word, after, leads) or (leads and _leads_like_a_brand(word, after, signs))
    if stem(word.key) in signs.common and not _INNER_CAPITAL.search(word.text):
        return False
    if stem(word.key) in signs.heads and not _qualifies(after):
        return False
    if _has_odd_capitals(word, after) or _stands_out_in_prose(word, before, after, signs):
        return True
    is_name = _unknown_is_name if word.sense is Sense.UNKNOWN else _plain_is_name
    return is_name(word, before, after, signs)


def _is_someones(word: Word) -> bool:
    """Whether the word is a name's possessive: "Walker's", but not "Men's" or "Gardener's"."""
    is_possessive = word.text.endswith(("'s", "’s")) and word.text[0].isupper()
    return is_possessive and word.sense is not Sense.ATTRIBUTE and is_also_a_name(word.key[:-1])


def _leads_where_names_do(word: Word, after: Words, signs: Signs) -> bool:
    """On a site whose products start with names, so does "Daisy Peanut Butter"."""
    if not (signs.is_product_name and signs.names_lead) or stem(word.key) in signs.common:
        return False
    rest = list(takewhile(lambda other: other.sense not in GLUE, after))
    if not has(rest, Sense.GOODS) or not (word.text[0].isupper() and rest[0].text[0].isupper()):
        return False
    if word.sense is Sense.PLAIN:
        return not names_a_use(word.key) and not is_adjective(word.key)
    may_be_name = word.sense in (Sense.GOODS, Sense.NOUN) and is_also_a_name(word.key)
    return may_be_name and has(rest[1:], Sense.GOODS)


def _stands_out_in_prose(word: Word, before: Words, after: Words, signs: Signs) -> bool:
    """Whether a word is capitalised mid-sentence: "A model wears the Willow jumpsuit"."""
    is_inside = signs.is_prose and bool(before) and before[-1].text.islower()
    return is_inside and word.text.istitle() and _qualifies(after) and after[0].text.islower()


def _is_written_as_a_word(word: Word, signs: Signs) -> bool:
    """Whether a listed name is used as an ordinary word: "A kettle for the pour-over method"."""
    return word.text.islower() and not signs.uncased and is_dictionary_word(word.key)


def _is_coined(word: Word, after: Words, leads: bool) -> bool:
    """Whether a name is made of words for goods, like "JamStands" or a leading "Wavebreaker"."""
    is_joined = word.sense in (Sense.GOODS, Sense.NOUN) and _JOINED_WORDS.search(word.text)
    if is_joined and is_new_compound(word.key) and not is_plural(word.text):
        return True
    is_compound = word.sense is Sense.GOODS and word.text.istitle() and is_new_compound(word.key)
    return bool(is_joined or (is_compound and leads)) and has(after, Sense.GOODS)


def _leads_like_a_brand(word: Word, after: Words, signs: Signs) -> bool:
    """A maker may be named for goods: "Anvil Modern Floor Lamp" is no anvil."""
    if word.sense not in (Sense.GOODS, Sense.NOUN) or is_plural(word.text):
        return False
    if not has(takewhile(lambda other: other.sense is not Sense.MARK, after), Sense.GOODS):
        return False
    if not after[0].text[0].isupper() or stem(word.key) in signs.common:
        return False
    if _is_before_name(after):
        return not names_a_plant(word.key) and not is_acronym(after[0])
    return after[0].sense is Sense.ATTRIBUTE and bool(signs.entity_of(word))


def _starts_a_firm(word: Word, before: Words, after: Words) -> bool:
    """Whether the word starts a firm's name, like "Jack" in "Jack & Jones"."""
    is_joined = len(after) > 1 and after[0].text == "&" and after[1].sense is Sense.NAME
    return is_joined and not before and not is_plural(word.text) and word.sense not in _QUALITIES


def _unknown_is_name(word: Word, before: Words, after: Words, signs: Signs) -> bool:
    """A word outside the dictionary is a name, unless it stands where only goods do."""
    if _is_head(word, after) and _is_listed_with_goods(before, after):
        return False
    if signs.is_product_name and not content(before):
        return True
    if _is_term(word, before, after):
        return False
    if not _is_head(word, after) and (signs.uncased or _stands_where_names_do(before)):
        return True
    if signs.is_product_name and not _is_head(word, after) and not is_adjective(word.key):
        return True
    return bool(signs.entity_of(word))


def _is_listed_with_goods(before: Words, after: Words) -> bool:
    """Whether the word is in a list with known goods: "Zabutons & Cushions", "Hijabs &
    Undercaps"."""
    if len(before) > 1 and before[-1].key in CONJUNCTIONS and before[-2].is_plural_goods:
        return True
    return has(after, Sense.GOODS) and after[0].key in CONJUNCTIONS


def is_acronym(word: Word) -> bool:
    return word.text.isupper() and len(word.text) <= _LONGEST_ACRONYM


def _is_term(word: Word, before: Words, after: Words) -> bool:
    """Whether an unknown word is a technical term, judged by the describing word before it."""
    if not before or before[-1].why is not None or before[-1].sense not in DESCRIBING:
        return False
    if before[-1].key in _OWNERS and _qualifies(after):
        return False
    is_species = names_a_plant(before[-1].key) and bool(_LATIN.search(word.key))
    is_only_noun = not has([*before, *after], Sense.GOODS) and not has(_phrase(after), *UNLISTED)
    return is_acronym(word) or is_species or is_only_noun or is_misspelt(word.key)


def _plain_is_name(word: Word, before: Words, after: Words, signs: Signs) -> bool:
    """A dictionary word is a name only with a capital and a second sign."""
    if not word.text[0].isupper() or (is_adjective(word.key) and not names_a_line(word.key)):
        return False
    if before and before[-1].key == "by" and _qualifies(after) and _is_before_name(after):
        return True  # "by Chef Alan"
    if signs.is_product_name and _is_product_line(word, before, after):
        return True
    if names_a_use(word.key):
        return False
    may_be_name = not _is_head(word, after) and _stands_where_names_do(before)
    if may_be_name and _has_second_sign(word, before, after, signs):
        return True
    if not any(other.sense is Sense.NAME for other in (*before[-2:], *after[:2])):
        return False
    is_beside_name = Sense.NAME in [other.sense for other in (*before[-1:], *after[:1])]
    if signs.is_product_name and is_beside_name and is_also_a_name(word.key):
        return True  # "Joe Browns"
    entity = signs.entity_of(word)
    is_with_name = any(other.sense is Sense.NAME for other in entity)
    return is_with_name and (_is_exact(entity) or is_also_a_name(word.key))


def _has_second_sign(word: Word, before: Words, after: Words, signs: Signs) -> bool:
    """Whether there is more evidence of a name than that the word stands where names do."""
    if word.key in signs.proper:
        return True
    if not is_noun(stem(word.key)) and not is_also_a_name(word.key):
        return False
    if _follows_name(before):
        return has(_phrase(after), Sense.GOODS) or bool(signs.entity_of(word))
    if _is_misplaced(word, after):
        is_titled = signs.is_product_name and not after[0].text.islower()
        return is_titled or bool(signs.entity_of(word))
    entity = signs.entity_of(word)
    return _is_exact(entity) and not is_plural(entity[-1].text)


def _is_product_line(word: Word, before: Words, after: Words) -> bool:
    """Whether the word is a product line's name, as in "Heritage Patchwork Corset". A word right
    before the goods usually says what kind they are, so it counts only if it is in the list of
    lines."""
    rest = list(takewhile(lambda other: other.sense not in GLUE, after))
    if names_a_line(word.key):
        return bool(content(before)) or not rest or not rest[0].text.islower()
    if names_a_use(word.key) or is_plural(word.text) or not _stands_where_names_do(before):
        return False
    is_title = len(rest) > 1 and not any(other.text.islower() for other in rest)
    if not is_title or not has(rest[1:], Sense.GOODS):
        return False
    return is_noun(word.key) or is_also_a_name(word.key) or names_a_line(rest[0].key)


def _is_exact(entity: Words) -> bool:
    """Whether an entity holds no describing word. If it does, title case misled the model."""
    return bool(entity) and not any(word.sense in DESCRIBING for word in entity)


def _is_misplaced(word: Word, after: Words) -> bool:
    """Whether a noun comes before the adjectives. One that describes the goods would follow
    them."""
    if not _qualifies(after) or not has(after, Sense.GOODS, Sense.TOPIC):
        return False
    before_quality = after[0].sense in _QUALITIES or after[0].key in _SUB_BRANDS
    return _is_before_name(after) or (is_noun(word.key) and before_quality)


def _is_before_name(after: Words) -> bool:
    return after[0].sense in (Sense.NAME, Sense.UNKNOWN)


def _is_head(word: Word, after: Words) -> bool:
    return is_plural(word.text) and not _qualifies(after)


def _stands_where_names_do(before: Words) -> bool:
    """Whether a word is at the start, after "Men's" or the like, or after a word such as "by"."""
    earlier = kept(before)
    if earlier and earlier[-1].key in _BEFORE_NAMES:
        return True
    return all(word.key in _OWNERS for word in content(earlier))


def _is_version(word: Word, before: Words, after: Words) -> bool:
    """Whether the word continues a name, as in "iPhone 15 Pro" or "Acme Essentials"."""
    if not _follows_name(before):
        return False
    if word.key in _SUB_BRANDS:
        return has(_phrase(after), Sense.GOODS)
    if word.key in _DEVICE_VERSIONS:  # "MacBook Air", unlike "Ninja Air Fryers"
        return bool(_DEVICE.search(before[-1].text))
    is_amount = bool(after) and (after[0].text in "%\"”'" or _is_unit(after[0]))
    return word.key in _VERSIONS or (bool(_VERSION.fullmatch(word.key)) and not is_amount)


def _is_unit(word: Word) -> bool:
    return word.sense is Sense.NUMBER and not word.key[0].isdigit()


def _has_odd_capitals(word: Word, after: Words) -> bool:
    """Whether capitals mark the word as a name, as in "iRobot" or "BILLY bookcase"."""
    if _INNER_CAPITAL.search(word.text):
        return True
    shouts = word.text.isupper() and len(word.text) > 3
    return shouts and any(not other.text.isupper() for other in content(after))


def _follows_name(before: Words) -> bool:
    return bool(before) and before[-1].why in NAMES and before[-1].sense is not Sense.MARK


def _qualifies(after: Words) -> bool:
    """Whether more of the same phrase follows."""
    return bool(after) and after[0].sense not in (Sense.LINK, Sense.MARK, Sense.BOILERPLATE)


def _phrase(after: Words) -> Words:
    return list(takewhile(lambda word: word.sense is not Sense.LINK, after))
