"""Settings for the back end that asks a language model."""

import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeFloat, NonNegativeInt, model_validator

from imgsum.schemas.settings.paid import PaidSettings, PerMinute
from imgsum.schemas.settings.section import Section


class LlmPrices(Section):
    input: NonNegativeFloat = 0.0
    """Dollars for a million tokens sent."""
    output: NonNegativeFloat = 0.0
    """Dollars for a million tokens received."""


class LlmSettings(PaidSettings):
    url: str | None = None
    """The base URL of an OpenAI-compatible endpoint, such as `http://localhost:8000/v1`."""
    model: str | None = None
    """The model's name at that endpoint. Answers are cached under this name."""
    key_variable: str | None = None
    """The name of the environment variable that holds the API key. Without it, none is sent."""
    batch_size: Annotated[int, Field(ge=1, le=256)] = 16
    """The most texts in one request. They are all of one site."""
    requests_a_minute: PerMinute = 450.0
    """The most requests a minute, from all workers together."""
    reasoning_tokens: NonNegativeInt = 0
    """Tokens added to the limit on each reply, for a model that thinks before it answers."""
    prices: LlmPrices = LlmPrices()

    # The whole section is checked at once, since an error about one key would quote its value.
    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.url is not None and not _is_web_address(self.url.strip()):
            raise ValueError("url should be like http://localhost:8000/v1, or start with https://")
        if not re.fullmatch(r"|[A-Z_][A-Z0-9_]*", self.key_variable or ""):
            raise ValueError(
                "key_variable should be an environment variable's name in capitals, such as "
                "OPENAI_API_KEY, and not the key itself"
            )
        if self.max_dollars is not None and not (self.prices.input or self.prices.output):
            raise ValueError("max_dollars limits nothing without prices.input and prices.output")
        return self


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
