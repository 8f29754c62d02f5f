"""What a listing's bare "$" or "kr" means, where other pages of its site state that."""

import re
from collections import defaultdict

from imgsum.filters.urls import schemeless_key
from imgsum.schemas.pages import Page

_LOCALE = re.compile(r"[a-z]{2}(?:[_-][a-z]{2,4})?|usa|can|aus|intl?|global")
_MARKET_PARAMETER = re.compile(r"(?:curr?(?:ency)?|country|locale|market|store)=[^&]*")


class SiteCurrencies:
    """Call `add` with all of a site's shop pages, and then `of` for each page's currency."""

    def __init__(self) -> None:
        self._stated: dict[str, set[str]] = defaultdict(set)

    def add(self, page: Page) -> None:
        if len(page.possible_currencies) == 1:
            self._stated[_market(page.url)].update(page.possible_currencies)

    def of(self, page: Page) -> str | None:
        """The page's currency, or else the one meaning of its sign that the site states
        elsewhere."""
        if page.currency or not (page.price or any(page.product_prices)):
            return page.currency
        fitting = self._stated[_market(page.url)].intersection(page.possible_currencies)
        return fitting.pop() if len(fitting) == 1 else None


def _market(url: str) -> str:
    """A key for the site's regional store, which its host, a folder or a parameter marks."""
    address, _, query = schemeless_key(url).lower().partition("?")
    host, *folders = address.split("/")[:3]
    return " ".join([host, *filter(_LOCALE.fullmatch, folders), *_MARKET_PARAMETER.findall(query)])
