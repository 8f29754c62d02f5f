"""Settings for summaries, captions and the Language back end."""

from typing import Literal

from pydantic import Field, PositiveInt

from imgsum.schemas.settings.section import Section, Share

# The local entity models read no further into a text.
MAX_TEXT_CHARS = 1000


class SummarySettings(Section):
    method: Literal["evidence", "literal"] = "evidence"
    """`literal` is the paper's method: remove only names, and keep every other word."""
    min_confidence: Share = 0.3
    """A summary or caption is dropped if the tagger's confidence in it is lower."""
    max_title_chars: int = Field(default=300, ge=20, le=MAX_TEXT_CHARS)
    """Words past this many characters of a title are left out."""
    min_entity_score: float = Field(default=0.5, ge=0, le=1)
    """A back end's entity with less confidence than this is ignored (not by `literal`)."""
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
    min_confidence: Share = 0.6
    """A pair is dropped if the tagger's confidence in its caption is lower. Pairs are plentiful,
    so this is stricter than `summary.min_confidence`, which applies too."""


class LanguageSettings(Section):
    backend: str = "local"
    """`local`, `llm`, `google`, or `package.module:factory` for your own."""
    tagger: str | None = None
    """A file from `imgsum train-tagger`, to use in place of the built-in tagger."""
    model: str | None = None
    """An entity model whose names are removed too: a token classifier, or `spacy:NAME`."""
    precision: Literal["auto", "int8", "fp32"] = "auto"
    """`auto` runs the tagger in int8 on an x86-64 CPU, which is several times as fast."""
    batch_size: int = Field(default=32, ge=1, le=1024)
    """The most texts that a local model reads at once."""

    @property
    def is_asked(self) -> bool:
        """Whether texts go to the back end. Without that, the tagger works alone."""
        return self.backend != "local" or self.model is not None

    @property
    def is_llm(self) -> bool:
        """Whether the back end marks the words itself, in place of the tagger."""
        return self.backend == "llm"

    @property
    def judges_profanity(self) -> bool:
        """Whether the back end's verdict replaces that of the word lists."""
        return self.backend not in ("local", "llm")
