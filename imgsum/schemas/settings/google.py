"""Settings for the Google Cloud back ends."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeFloat

from imgsum.schemas.settings.paid import PaidSettings, PerMinute
from imgsum.schemas.settings.section import Section, Share

# SafeSearch's answers, as the `unsafe` scores that stand for them.
LIKELIHOODS = {
    "very_unlikely": 0.0,
    "unlikely": 0.25,
    "possible": 0.5,
    "likely": 0.75,
    "very_likely": 1.0,
}

# Categories are topics: a furniture shop is /Home & Garden, and a bike shop /Sports.
_TOPICS_OF_GOODS = [
    "/Shopping",
    "/Arts & Entertainment/Music & Audio",
    "/Arts & Entertainment/Visual Art & Design",
    "/Autos & Vehicles",
    "/Beauty & Fitness",
    "/Books & Literature",
    "/Business & Industrial",
    "/Computers & Electronics",
    "/Food & Drink",
    "/Games",
    "/Health",
    "/Hobbies & Leisure",
    "/Home & Garden",
    "/Internet & Telecom/Communications Equipment",
    "/Internet & Telecom/Mobile & Wireless",
    "/People & Society/Family & Relationships",
    "/Pets & Animals",
    "/Sports",
]


def _category(typed: str) -> str:
    if names := [name.strip() for name in typed.split("/") if name.strip()]:
        return "/" + "/".join(names)
    raise ValueError("should be a category such as /Shopping")


def _endpoint(typed: str) -> str:
    endpoint = typed.strip().lower().removeprefix("https://").rstrip("/")
    if re.fullmatch(r"[\w.-]+(:\d+)?|http://[\w.-]+:\d+", endpoint):
        return endpoint
    raise ValueError("should be HOST, HOST:PORT or http://HOST:PORT")


Endpoint = Annotated[str, AfterValidator(_endpoint)]


class GooglePrices(Section):
    categories: NonNegativeFloat = 2.0
    """Dollars for 1,000 units of content classification. A unit is 1,000 characters."""
    entities: NonNegativeFloat = 1.0
    """Dollars for 1,000 units of entity analysis. A unit is 1,000 characters."""
    moderation: NonNegativeFloat = 0.5
    """Dollars for 1,000 units of text moderation. A unit is 100 characters."""
    labels: NonNegativeFloat = 1.5
    """Dollars for the labels and SafeSearch of 1,000 photos."""


class GoogleSettings(PaidSettings):
    categories: list[Annotated[str, AfterValidator(_category)]] = _TOPICS_OF_GOODS
    """A shop page must be in or below one of these categories. Empty turns the check off."""
    min_category: Share = 0.1
    """The confidence at which a page is in a category."""
    profanity: Share = 0.7
    """A text is profane when moderation's confidence in Profanity reaches this."""
    adult: Literal["unlikely", "possible", "likely", "very_likely"] = "likely"
    """A photo is pornographic when SafeSearch's `adult` is this or above."""
    photo_side: Annotated[int, Field(ge=64, le=1600)] = 640
    """Photos are scaled down to this many pixels on their long side before they are sent."""
    prices: GooglePrices = GooglePrices()
    texts_a_minute: PerMinute = 540.0
    """The most Natural Language requests a minute, from all workers together."""
    photos_a_minute: PerMinute = 1620.0
    """The most photos sent to Vision a minute, from all workers together."""
    language_endpoint: Endpoint = "language.googleapis.com"
    """Natural Language's address. `http://HOST:PORT` is used without TLS or credentials."""
    vision_endpoint: Endpoint = "vision.googleapis.com"
    """Vision's address. `http://HOST:PORT` is used without TLS or credentials."""
