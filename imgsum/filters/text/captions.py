"""Turns an image's alt text, or a product's name, into its caption."""

import re
from functools import cache

from imgsum.filters.text.boilerplate import remove_boilerplate
from imgsum.filters.text.caption_names import remove_quoted_names, remove_whole_names
from imgsum.filters.text.caption_parts import (
    remove_echoes,
    remove_extra_parts,
    remove_index,
    remove_page_noise,
)
from imgsum.filters.text.damage import is_damaged
from imgsum.filters.text.dangling import remove_dangling
from imgsum.filters.text.draft import Draft, Why, content, kept, remove
from imgsum.filters.text.hyphens import parting_hyphens
from imgsum.filters.text.names import remove_names
from imgsum.filters.text.profanity import is_profane
from imgsum.filters.text.readable import is_garbled, names_a_thing
from imgsum.filters.text.summary import finish, remove_entities, unusable
from imgsum.filters.text.tags import Tags
from imgsum.filters.text.wordlists import word_list
from imgsum.schemas.drops import Drop
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.text import AltTextSettings, SummarySettings
from imgsum.schemas.text import Cleaned, Evidence, TextFacts

_FILE_NAME = re.compile(
    r"""\.(?:jpe?g|png|gif|webp|avif|svg|bmp|tiff?|heic)\b | https?:// | ^(?:www\.|/)
    | ^(?:img|dsc[fn]?|pxl|screen\ ?shot|whatsapp\ image)[\ _-]*\d
    | \{\{ | \$\{ | <[a-z/][^<>]*>""",
    re.IGNORECASE | re.VERBOSE,
)
_WORD = re.compile(r"(?<!\w)[^\W\d_]{2,}+(?!\w)")
_SYMBOL = re.compile(r"\b(?:logos?|icons?)\W*$|^(?:an? )?(?:logo|icon) of\b", re.IGNORECASE)
_MOST_WORDS_OF_A_SYMBOL = 5
_FEWEST_HYPHENS_OF_A_SLUG = 3


def screen_alt(alt: str, settings: AltTextSettings) -> Drop | None:
    """Why the alt text is no caption, by the cheap rules that need no dictionary, or None."""
    if len(alt.strip()) > settings.max_chars:
        return Drop.CAPTION_TOO_LONG
    if is_damaged(alt):
        return Drop.TEXT_DAMAGED
    alt = alt.strip()
    words = _WORD.findall(alt.lower())
    has_digits = any(map(str.isdigit, alt))
    is_slug = has_digits or "_" in alt or alt.count("-") >= _FEWEST_HYPHENS_OF_A_SLUG
    if _FILE_NAME.search(alt) or (is_slug and len(alt.split()) == 1) or (has_digits and not words):
        return Drop.CAPTION_FILE_NAME
    if _SYMBOL.search(alt) and len(words) <= _MOST_WORDS_OF_A_SYMBOL and " with " not in alt:
        return Drop.CAPTION_BOILERPLATE
    return Drop.CAPTION_BOILERPLATE if _empty_words().issuperset(words) else None


def clean_caption(
    alt: str,
    evidence: Evidence,
    facts: TextFacts,
    settings: AltTextSettings,
    summary_settings: SummarySettings,
) -> Cleaned:
    """`facts` is the Language back end's annotation of exactly this alt text."""
    if drop := screen_alt(alt, settings) or unusable(facts):
        return Cleaned(None, drop=drop)
    if summary_settings.method == "literal":
        draft = Draft(alt, "caption_noise", len(alt))
        remove_entities(draft, facts)
        return finish(draft, Drop.NO_CAPTION)
    tags = Tags(facts.entities, summary_settings.min_entity_score)
    draft = _without_names(alt, evidence, tags, summary_settings)
    remove_whole_names(draft, evidence)
    remove_extra_parts(draft, evidence)
    remove_echoes(draft)
    remove_dangling(draft)
    remove_index(draft)
    remove_dangling(draft)
    if len(content(kept(draft.words))) < settings.min_words or not names_a_thing(draft):
        remove(draft.words, Why.EXTRA)
    elif is_garbled(draft):
        return Cleaned(None, draft.removals(), Drop.CAPTION_GARBLED)
    return finish(draft, Drop.NO_CAPTION, mend=True)


def alt_needs_entities(alt: str, evidence: Evidence, settings: Settings) -> bool:
    """Whether the entity model's answer could change this alt text's caption."""
    if screen_alt(alt, settings.alt_text):
        return False
    tags = Tags([], 0)
    _without_names(alt, evidence, tags, settings.summary)
    return tags.consulted or settings.summary.method == "literal"


def clean_product_name(name: str | None, evidence: Evidence, settings: Settings) -> str | None:
    """A product's name as a caption, or None. Names are not sent to the entity model."""
    if not name:
        return None
    facts = TextFacts(profane=is_profane(name))
    by_evidence = settings.summary.model_copy(update={"method": "evidence"})
    return clean_caption(name, evidence, facts, settings.alt_text, by_evidence).text


def _without_names(alt: str, evidence: Evidence, tags: Tags, settings: SummarySettings) -> Draft:
    draft = Draft(alt, "caption_noise", len(alt), parting_hyphens(alt, evidence))
    remove_page_noise(draft)
    remove_boilerplate(draft)
    remove_quoted_names(draft)
    remove_names(draft, evidence, tags, settings, is_product_name=True)
    return draft


@cache
def _empty_words() -> frozenset[str]:
    noise = (entry for entry in word_list("caption_noise") if " " not in entry)
    return frozenset({*noise, *word_list("controls")})
