"""What all groups of settings share."""

from collections.abc import Iterable
from datetime import date, time
from operator import attrgetter
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)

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

    @field_validator("*", mode="wrap")
    @classmethod
    def _unquoted_text(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """Accepts an unquoted date, time or number where a string is expected."""
        try:
            return validate(value)
        except ValidationError as error:
            if all(details["type"] != "string_type" for details in error.errors()):
                raise
        return validate(_as_text(value))

    def values_of(self, keys: Iterable[str]) -> dict[str, Any]:
        """The values of these dotted keys. A key may name a whole section."""
        return {key: attrgetter(key)(self) for key in keys}


def _as_text(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_as_text, value))
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value) if type(value) in (int, float) else value
