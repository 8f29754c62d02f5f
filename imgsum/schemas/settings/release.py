"""Settings for what the dataset card and the Croissant file say about a release."""

from typing import Annotated

from pydantic import Field

from imgsum.schemas.settings.section import Section

Line = Annotated[str, Field(min_length=1, max_length=500, pattern=r"^[^\x00-\x1f\x7f]+$")]


class ReleaseSettings(Section):
    license: Line | None = None
    """The licence of your own part: an identifier such as `cc-by-4.0`, or a URL."""
    creator: Line | None = None
    """The person or organization that releases the dataset."""
    url: Annotated[str, Field(pattern=r"^https?://\S+$", max_length=500)] | None = None
    """The dataset's home page."""
    date: Annotated[str, Field(pattern=r"^\d{4}-\d\d-\d\d$")] | None = None
    """The day of the release, as YYYY-MM-DD. An export takes its own day."""
