"""Settings for reading product feeds."""

import io
from typing import Annotated, Literal

from pydantic import AfterValidator

from imgsum.schemas.languages import code_of
from imgsum.schemas.settings.section import Section

FeedField = Literal[
    "name",
    "photos",
    "category",
    "link",
    "brand",
    "description",
    "price",
    "currency",
    "language",
    "id",
    "parent_id",
]


def _language(typed: str) -> str:
    if code := code_of(typed):
        return code
    raise ValueError("should be an ISO 639-1 code, such as en")


def _encoding(typed: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), typed)
    except LookupError:
        raise ValueError("should be a text encoding, such as cp1251") from None
    return typed


class FeedSettings(Section):
    columns: dict[FeedField, str | list[str]] = {}
    """For a field, such as `name` or `photos`, the feed's own column or columns."""
    language: Annotated[str, AfterValidator(_language)] | None = None
    """The language of the rows that state no known one. If unset, it is told for each shop."""
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    """The encoding of a CSV or JSON feed that is not UTF-8, UTF-16 or Windows-1252."""
