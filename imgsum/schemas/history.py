"""A row of pages/_history/: a capture or opt-out that a later merge needs, by hashed name."""

from dataclasses import dataclass
from typing import Literal

from imgsum.schemas.fetch import SiteRefusal
from imgsum.schemas.record import Record

# Parquet readers skip folders that start with "_", yet this one is copied along with pages/.
HISTORY_FOLDER = "pages/_history"


@dataclass(frozen=True, slots=True)
class Sighting(Record):
    of: Literal["capture", "url", "site"]
    """A page's capture applies until there is a newer one. A URL's or site's opt-out is final."""
    name: str
    date: str | None = None
    opted_out: bool = True
    rules: SiteRefusal | None = None
    """For a site: which of its paths have opted out."""
