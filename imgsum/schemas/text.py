"""What is known about a title or caption."""

from dataclasses import dataclass, field
from enum import StrEnum

from imgsum.schemas.drops import Drop
from imgsum.schemas.record import Record


class TextKind(StrEnum):
    TITLE = "title"
    NAME = "name"
    """A product's name."""
    ALT = "alt"


class Mark(StrEnum):
    """The part that a word plays in a shop's text."""

    GOODS = "g"
    KEEP = "k"
    """It says what kind the goods are, or how they look."""
    OPTIONAL = "o"
    """It is true but cannot be seen, such as a size, a flavour or praise, so it is removed."""
    DELETE = "d"
    """Sales talk, paging, a slogan or a repeat."""
    NAME = "n"
    """The name of a shop, a maker or a model, or a code."""


KEPT = frozenset({Mark.GOODS, Mark.KEEP})


@dataclass(frozen=True, slots=True)
class WordUse(Record):
    """How many of a site's different titles and photo texts hold one word."""

    titles: int = 0
    texts: int = 0
    starts: int = 0
    ends: int = 0
    """The photo texts that start with the word, and those that end with it."""
    lower: int = 0
    """The texts with capitals that write the word in lower case, as names seldom are."""
    on_page: int = 0
    """The photo texts of this page that hold the word, or another form of it."""


@dataclass(frozen=True, slots=True)
class Usage(Record):
    titles: int = 0
    texts: int = 0
    on_page: int = 0
    """How many texts were compared, for the counts of the same names in `words`."""
    words: dict[str, WordUse] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Evidence(Record):
    """What a page says about itself, which helps to tell names from words for goods in its
    texts."""

    host: str = ""
    site_names: list[str] = field(default_factory=list)
    """The site's names, from meta tags and structured data."""
    logos: list[str] = field(default_factory=list)
    """The logo's text, read only if no site name is stated. It may also hold a slogan."""
    brands: list[str] = field(default_factory=list)
    heading: str = ""
    breadcrumb: list[str] = field(default_factory=list)
    description: str = ""
    """The meta description. It is prose, so its capitals mean more than a title's."""
    path: str = ""
    """The URL's path and query."""
    title: str = ""
    usage: Usage | None = None
    """How the site uses this page's words. It is not published, as it serves only the tagger."""
    brands_are_sure: bool = False
    """Whether `brands` come from a feed's column, and not from a guess about markup."""


@dataclass(frozen=True, slots=True)
class ShopText:
    """A text to clean, with what its page and its site say about its words."""

    text: str
    kind: TextKind
    evidence: Evidence


@dataclass(frozen=True, slots=True)
class Tagging(Record):
    """What is to become of each word of a text."""

    marks: str
    """A `Mark` for each word. A text with no `Mark.GOODS` names no goods."""
    confidence: float | None = None
    """The estimated chance that the kept words name the goods and hold no name."""


@dataclass(frozen=True, slots=True)
class Entity(Record):
    """A name in a text, by code point offsets."""

    start: int
    end: int
    label: str
    score: float = 1.0


@dataclass(frozen=True, slots=True)
class TextFacts(Record):
    """A Language back end's annotation of one text."""

    entities: list[Entity] = field(default_factory=list)
    profane: bool = False
    categories: dict[str, float] = field(default_factory=dict)
    """Content categories and their confidence, from a classifier."""
    error: str | None = None
    """Why the text could not be checked. Such a text is never used."""
    marks: str | None = None
    """A language model's `Mark` for each word, which are used in place of the tagger's."""


@dataclass(frozen=True, slots=True)
class Removal(Record):
    """Words taken out of a text: code point offsets into the original, and why."""

    start: int
    end: int
    text: str
    why: str


@dataclass(frozen=True, slots=True)
class Cleaned:
    """A summary or a caption. `text` is None exactly when `drop` is set."""

    text: str | None
    removed: list[Removal] = field(default_factory=list)
    drop: Drop | None = None
    goods: list[str] = field(default_factory=list)
    """The phrases of `text` that say what the things are."""
    confidence: float | None = None
    error: str | None = None
    """What went wrong, if the text was dropped for a failure."""

    @property
    def scores(self) -> dict[str, float]:
        """Its part of a page's `scores`."""
        return {} if self.confidence is None else {"confidence": self.confidence}
