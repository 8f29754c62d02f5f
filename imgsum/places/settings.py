"""Settings for captioning geo-tagged photos."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from imgsum.schemas.settings.fetch import FetchSettings
from imgsum.schemas.settings.section import Section, Share


class ViewSettings(Section):
    radius: Annotated[float, Field(gt=0, le=5000)] = 500
    """Metres around the camera in which landmarks are sought."""
    peak_radius: Annotated[float, Field(gt=0, le=50_000)] = 10_000
    """The same for mountain peaks."""
    field_of_view: Annotated[float, Field(gt=0, le=180)] = 65
    """Degrees along the longer side of a photo whose EXIF gives no focal length."""
    position_error: Annotated[float, Field(gt=0, le=1000)] = 5
    """The usual error of the position, in metres."""
    heading_error: Annotated[float, Field(gt=0, le=180)] = 8
    """The usual error of the compass, in degrees."""
    reach: Annotated[float, Field(gt=0, le=5000)] = 25
    """Metres at which a small landmark's score halves; a large one adds half its size."""
    hidden: Share = 0.15
    """The share of its score that a landmark keeps behind buildings."""
    close_second: Share = 0.7
    """A note names the runner-up when it has more than this share of the winner's score."""
    weak_score: Share = 0.03
    """A note calls a match weak when its score, prominence aside, is under this."""
    candidates: PositiveInt = 10
    """Landmarks listed in the result."""


class SearchSettings(Section):
    results: Annotated[int, Field(ge=1, le=100)] = 20
    """Search results that are looked at."""
    documents: PositiveInt = 11
    """Results that are kept, one a domain."""
    min_mentions: PositiveInt = 2
    """Sentences that must name the place in a page whose title and opening do not."""
    min_sentence_words: PositiveInt = 4
    """Shorter sentences are left out."""
    max_sentences: Annotated[int, Field(ge=1, le=2000)] = 200
    """Sentences read from the start of each document."""
    wikipedia_api: str = "https://{language}.wikipedia.org/w/api.php"
    """The MediaWiki API that `--wikipedia` queries."""


class SummarySettings(Section):
    mode: Literal["query", "generic"] = "query"
    """Whether likeness to the place's name, city and country counts."""
    max_words: Annotated[int, Field(ge=1, le=5000)] = 200
    """The longest caption."""
    centroid_weight: NonNegativeFloat = 1.0
    """Weight of a sentence's likeness to the mean of all sentences."""
    position_weight: NonNegativeFloat = 0.5
    """Weight of standing early in its document."""
    lead_weight: NonNegativeFloat = 0.3
    """Weight of its likeness to its document's lead."""
    query_weight: NonNegativeFloat = 0.3
    """Weight of its likeness to the query."""
    coverage_weight: NonNegativeFloat = 10.0
    """Weight of the words and word pairs it would add that other documents use too."""
    fact_weight: NonNegativeFloat = 3.0
    """Weight of each fact wanted for this type of place that the caption still lacks."""
    chatter_weight: NonNegativeFloat = 10.0
    """Penalty for speaking of the writer or to the reader."""
    lead_sentences: PositiveInt = 2
    """Sentences in a document's lead."""
    repeat_weights: Annotated[list[NonNegativeFloat], Field(max_length=10)] = [0.1, 0.2, 0.3, 0.4]
    """Weights of shared 1-grams, 2-grams and so on in the test for repeats."""
    repeat_threshold: NonNegativeFloat = 0.1
    """A sentence more like a chosen one than this is a repeat."""
    max_overlap: Share = 0.5
    """So is one with no new fact, if the caption holds more than this share of its terms."""
    min_score: float = 0.2
    """The caption ends early when no sentence scores this much."""


class PlaceSettings(Section):
    view: ViewSettings = ViewSettings()
    search: SearchSettings = SearchSettings()
    summary: SummarySettings = SummarySettings()
    fetch: FetchSettings = FetchSettings()
    cache_dir: str | None = None
    """Where map and crawl indexes are kept; by default the user's cache folder."""
