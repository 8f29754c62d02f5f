"""What all groups of settings share."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

MB = 1 << 20

Seconds = Annotated[float, Field(gt=0, le=86_400)]
Share = Annotated[float, Field(ge=0, le=1)]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        strict=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
    )

    def values_of(self, keys: Iterable[str]) -> dict[str, Any]:
        """By dotted key. A key may name a whole section."""
        return {key: attrgetter(key)(self) for key in keys}
