"""Settings for summaries, captions and the Language back end."""

from typing import Literal

from pydantic import Field, PositiveInt

from imgsum.schemas.settings.section import Section

# The local entity models read no further into a text.
MAX_TEXT_CHARS = 1000


class SummarySettings(Section):
    method: Literal["evidence", "literal"] = "evidence"
    """`literal` is the paper's method: remove only the names that the entity model finds."""
    max_title_chars: int = Field(default=300, ge=20, le=MAX_TEXT_CHARS)
    """Words past this many characters of a title are left out."""
    min_entity_score: float = Field(default=0.5, ge=0, le=1)
    """An entity found with less confidence than this is ignored (not by `literal`)."""
    keep_words: list[str] = Field(default_factory=list)
    """Single words of your own that name goods, and are never taken for names."""
    remove_names: list[str] = Field(default_factory=list)
    """Names of your own that are always removed, in any letter case."""


class AltTextSettings(Section):
    enabled: bool = True
    """Whether to build pairs at all."""
    max_repeats: PositiveInt = 5
    """The most photos of a site that keep the same alt text. If more products share it, none do."""
    max_chars: int = Field(default=300, ge=1, le=MAX_TEXT_CHARS)
    """A longer alt text is dropped."""
    min_words: PositiveInt = 1
    """A caption with fewer words, once cleaned, is dropped."""


class LanguageSettings(Section):
    backend: str = "local"
    """`local`, `google`, or `package.module:factory` for your own."""
    model: str = "dslim/bert-base-NER"
    """A token classifier on the hub or in a folder, or `spacy:NAME` for a spaCy pipeline."""
    precision: Literal["auto", "int8", "fp32"] = "auto"
    """`auto` runs a BERT model in int8 on an x86-64 CPU, which is at least twice as fast."""
    batch_size: int = Field(default=32, ge=1, le=1024)
    """The most texts that the local entity model reads at once."""
