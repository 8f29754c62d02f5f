"""When a page was captured several times, only the newest capture counts."""

from collections.abc import Iterable

from imgsum.filters.urls import schemeless_key
from imgsum.schemas.drops import Drop
from imgsum.schemas.pages import Page
from imgsum.schemas.work import Failure, Visit

_TO_THE_SECOND = len("2026-01-01T00:00:00")


def is_capture(page: Page) -> bool:
    """False for rows that say nothing about a page: one outside the chosen domains, or blocked."""
    return page.drop_reason not in (Drop.OTHER_DOMAIN, Drop.BLOCKED)


def age_rank(visit: Visit) -> tuple[str, bool]:
    """Orders captures, oldest first. Within one second, one that opts out counts as newer."""
    return (visit.date or "")[:_TO_THE_SECOND], visit.opted_out


def refusal(date: str | None, newest: Visit) -> Failure | None:
    """Why a capture from `date` is outdated by `newest`, or None. Ties within a second all stay."""
    if age_rank(newest) <= age_rank(Visit(newest.url, date, False)):
        return None
    reason = Drop.OPTED_OUT if newest.opted_out else Drop.SUPERSEDED
    return Failure(reason, f"by its capture of {newest.date}")


class NewestCaptures:
    """Finds the newest capture of each page in `of_interest`. Other pages take no memory."""

    def __init__(self, of_interest: Iterable[Visit]) -> None:
        self._newest: dict[str, Visit] = {}
        for visit in of_interest:
            key = schemeless_key(visit.url)
            self._newest[key] = max(self._newest.get(key, visit), visit, key=age_rank)

    def compare(self, others: Iterable[Visit]) -> None:
        for visit in others:
            if (key := schemeless_key(visit.url)) in self._newest:
                self._newest[key] = max(self._newest[key], visit, key=age_rank)

    def refusal(self, url: str, date: str | None) -> Failure | None:
        return refusal(date, self._newest[schemeless_key(url)])
