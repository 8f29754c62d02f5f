"""Settings for what the dataset card and the Croissant file say about a release."""

from datetime import datetime
from typing import Annotated

from pydantic import BeforeValidator, Field

from imgsum.schemas.settings.section import Section

Line = Annotated[str, Field(min_length=1, max_length=500, pattern=r"^[^\x00-\x1f\x7f]+$")]
Day = Annotated[
    str,
    Field(pattern=r"^\d{4}-\d\d-\d\d$"),
    BeforeValidator(
        lambda given: given.date().isoformat() if isinstance(given, datetime) else given
    ),
]


class ReleaseSettings(Section):
    license: Line | None = None
    """The licence of your work on the dataset: an identifier such as `cc-by-4.0`, or a URL."""
    creator: Line | None = None
    """The person or organization that releases the dataset."""
    url: Annotated[str, Field(pattern=r"^https?://\S+$", max_length=500)] | None = None
    """The dataset's home page."""
    date: Day | None = None
    """The day of the release, as YYYY-MM-DD. An export defaults to the day that it runs."""
