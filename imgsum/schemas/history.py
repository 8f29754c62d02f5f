"""A row of pages/_history/: what a later merge must know, under a hashed name."""

from dataclasses import dataclass
from typing import Literal

from imgsum.schemas.fetch import SiteRefusal
from imgsum.schemas.record import Record

# Parquet readers pass over a folder whose name starts so, and it goes wherever pages/ is copied.
HISTORY_FOLDER = "pages/_history"


@dataclass(frozen=True, slots=True)
class Sighting(Record):
    of: Literal["capture", "url", "site"]
    """A page's capture counts until there is a newer one. A URL's or a site's opt-out stays."""
    name: str
    date: str | None = None
    opted_out: bool = True
    rules: SiteRefusal | None = None
    """For a site: which of its paths have opted out."""
