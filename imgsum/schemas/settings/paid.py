"""The settings that every paid service has."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat

from imgsum.schemas.settings.section import Section

PerMinute = Annotated[float, Field(ge=1)]


class PaidSettings(Section):
    max_dollars: NonNegativeFloat | None = None
    """A limit on what a run spends here. A step whose estimate would exceed it is refused."""
    lanes: Annotated[int, Field(ge=1, le=1024)] = 8
    """The most requests in flight, from all workers together. Each lane gets an equal rate."""
    retries: Annotated[int, Field(ge=0, le=20)] = 7
    """Further attempts after a transient error."""
    backoff: Annotated[float, Field(ge=0, le=3600)] = 1.0
    """Seconds before the first retry. The wait doubles, up to 64 times this."""
    timeout: Annotated[float, Field(gt=0, le=3600)] = 60.0
    """Seconds that a request may take."""
