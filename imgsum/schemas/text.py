"""What is known about a title or caption."""

from dataclasses import dataclass, field

from imgsum.schemas.drops import Drop
from imgsum.schemas.record import Record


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
    repeated: list[str] = field(default_factory=list)
    """Phrases of this page that the site repeats on many others, as letters and digits only."""
    common_words: list[str] = field(default_factory=list)
    """Stems of the page's words that the site writes in lower case within capitalised text."""
    product_heads: list[str] | None = None
    """Stems of the title's words that end several products' names. None if they have no names."""
    names_lead: bool = False
    """Whether most of the site's products start with a maker's or a line's name."""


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
