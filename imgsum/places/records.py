"""What a caption is made of. `dataclasses.asdict` of a PlaceCaption is the command's JSON."""

from dataclasses import dataclass, field
from enum import StrEnum


class Kind(StrEnum):
    """A type of place, as far as it changes what people want to know."""

    WORSHIP = "place of worship"
    BRIDGE = "bridge"
    TOWER = "tower"
    CASTLE = "castle"
    MUSEUM = "museum"
    MONUMENT = "monument"
    VENUE = "venue"
    STATION = "station"
    PARK = "park"
    SQUARE = "square"
    MOUNTAIN = "mountain"
    WATER = "water"
    BUILDING = "building"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Camera:
    lat: float
    lon: float
    heading: float | None = None
    """Degrees clockwise from north, as recorded."""
    heading_ref: str | None = None
    """T for true north, M for magnetic north."""
    field_of_view: float | None = None
    """Degrees from left to right, if the focal length is known."""
    portrait: bool = False
    """The photo, as it is shown, is taller than wide."""


@dataclass(frozen=True, slots=True)
class Place:
    name: str
    kind: Kind = Kind.OTHER
    city: str | None = None
    country: str | None = None
    other_names: tuple[str, ...] = ()
    """The local name first."""
    other_city_names: tuple[str, ...] = ()
    osm: str | None = None
    """Such as way/123."""
    wikipedia: str | None = None
    """Such as fi:Title."""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.other_names)

    @property
    def label(self) -> str:
        return ", ".join(dict.fromkeys(filter(None, (self.name, self.city, self.country))))


@dataclass(frozen=True, slots=True)
class Candidate:
    """A landmark that the photo may show. Its score is the product of the last four fields."""

    name: str
    osm: str
    distance: float
    """Metres to the nearest point of its outline."""
    bearing: float
    score: float
    nearness: float
    in_view: float
    unhidden: float
    prominence: float


@dataclass(frozen=True, slots=True)
class Document:
    url: str
    sentences: list[str]


@dataclass(frozen=True, slots=True)
class Skipped:
    """A search result that was not used."""

    url: str
    reason: str


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    url: str
    score: float
    features: dict[str, float]
    facts: list[str]


@dataclass(slots=True)
class PlaceCaption:
    """All that was found for one photo. Where the work stopped short, `problem` says why."""

    photo: str | None
    camera: Camera | None = None
    place: Place | None = None
    caption: str | None = None
    sources: list[str] = field(default_factory=list)
    """The URLs that the caption quotes."""
    problem: str | None = None
    notes: list[str] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)
    documents: list[str] = field(default_factory=list)
    """The URLs that were summarized."""
    skipped: list[Skipped] = field(default_factory=list)
