"""A product feed's rows, once they are read and sorted by category."""

from dataclasses import dataclass, field

FEED = "feed:"
"""Starts the name of an input that is a feed, and the URL of a page or photo that only it has."""
SPLIT_KEY = "split_key"
"""The column that decides the split of a row from one shop's feed, in place of its site."""


def is_feed(name: str) -> bool:
    return name[: len(FEED)].lower() == FEED


@dataclass(frozen=True, slots=True)
class FeedPhoto:
    url: str
    path: str | None = None
    """The absolute path of a local file. It is never published."""


@dataclass(frozen=True, slots=True)
class FeedProduct:
    name: str
    photos: list[FeedPhoto]
    url: str
    brand: str
    description: str
    price: str
    currency: str
    """`description`, `price` and `currency` are as the feed writes them."""
    rows: int
    """The number of the feed's rows that it was made from."""


@dataclass(frozen=True, slots=True)
class FeedListing:
    """Some products of one site, language and category."""

    url: str
    category: list[str]
    """From the broadest name to the narrowest. Empty for products that have no category."""
    language: str
    splits_by_category: bool
    products: list[FeedProduct] = field(default_factory=list)
