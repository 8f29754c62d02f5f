"""An image's alt text to its caption."""

import re
from functools import cache

from imgsum.filters.text.boilerplate import remove_boilerplate
from imgsum.filters.text.dangling import remove_dangling
from imgsum.filters.text.draft import NAMES, Draft, Why, content, has, kept, remove
from imgsum.filters.text.lexicon import Sense
from imgsum.filters.text.names import remove_names
from imgsum.filters.text.profanity import is_profane
from imgsum.filters.text.summary import finish, remove_entities, unusable
from imgsum.filters.text.wordlists import word_list
from imgsum.schemas.drops import Drop
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.text import AltTextSettings, SummarySettings
from imgsum.schemas.text import Cleaned, Evidence, TextFacts

_FILE_NAME = re.compile(
    r"""\.(?:jpe?g|png|gif|webp|avif|svg|bmp|tiff?|heic)\b | https?:// | ^(?:www\.|/)
    | ^(?:img|dsc[fn]?|pxl|screen\ ?shot|whatsapp\ image)[\ _-]*\d
    | \{\{ | \$\{ | <[a-z/][^>]*>""",
    re.IGNORECASE | re.VERBOSE,
)
_SLUG = re.compile(r"\S*(?:[_\d]|-\S+-\S+-)\S*")
_WORD = re.compile(r"(?<!\w)[^\W\d_]{2,}(?!\w)")
_SYMBOL = re.compile(r"\b(?:logos?|icons?)\W*$", re.IGNORECASE)
_POSITION = re.compile(
    r"^(?:shop|view) (?!lights?|vacs?)"
    r"|\b(?:image|photo|picture|view|slide) #?\d+(?: of \d+)?(?: of| showing)?\b"
    r"|\b(?:sku|item|model)[ :#]+\d\S*",
    re.IGNORECASE,
)
_MOST_WORDS_OF_A_SYMBOL = 5


def screen_alt(alt: str, settings: AltTextSettings) -> Drop | None:
    """The cheap rules, which spare the entity model most of a page's alt texts."""
    alt = alt.strip()
    if len(alt) > settings.max_chars:
        return Drop.CAPTION_TOO_LONG
    words = _WORD.findall(alt.lower())
    has_digits = any(map(str.isdigit, alt))
    if _FILE_NAME.search(alt) or _SLUG.fullmatch(alt) or (has_digits and not words):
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
    """`facts` is the Language back end's answer for exactly this alt text."""
    if drop := screen_alt(alt, settings) or unusable(facts):
        return Cleaned(None, drop=drop)
    draft = Draft(alt, "caption_noise", len(alt))
    if summary_settings.method == "literal":
        remove_entities(draft, facts)
        return finish(draft, Drop.NO_CAPTION)
    for words in draft.matches(_POSITION):
        remove(words, Why.COUNT)
    remove_boilerplate(draft)
    remove_names(draft, evidence, facts, summary_settings, is_product_name=True)
    remove((word for word in draft.words if re.fullmatch(r"\d{5,}", word.key)), Why.CODE)
    words = content(kept(draft.words))
    # Ordinary words that are left over from a name, with no goods among them, describe nothing.
    is_unnamed = not any(word.why in NAMES for word in draft.words)
    describes = has(words, Sense.GOODS, Sense.TOPIC, Sense.NOUN) or (
        is_unnamed and has(words, Sense.PLAIN)
    )
    if len(words) < settings.min_words or not describes:
        remove(words, Why.EXTRA)
    remove_dangling(draft)
    return finish(draft, Drop.NO_CAPTION)


def clean_product_name(name: str | None, evidence: Evidence, settings: Settings) -> str | None:
    """A card's name as a caption, or None. The entity model does not read these."""
    if not name:
        return None
    facts = TextFacts(profane=is_profane(name))
    return clean_caption(name, evidence, facts, settings.alt_text, settings.summary).text


@cache
def _empty_words() -> frozenset[str]:
    noise = (word for entry in word_list("caption_noise") for word in entry.split())
    return frozenset({*noise, *word_list("controls")})
