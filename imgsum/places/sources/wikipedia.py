"""English Wikipedia, through the MediaWiki API."""

import logging
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import quote, urljoin

from pydantic import BaseModel

from imgsum.places.records import Place
from imgsum.places.service import Limits, Service
from imgsum.places.sources.documents import Hit, Page, UnusableError
from imgsum.places.sources.queries import web_queries
from imgsum.places.text import Names
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.settings.fetch import FetchSettings

_COMMON = {"action": "query", "format": "json", "formatversion": "2"}
_ADVICE = dict.fromkeys((403, 429), "set fetch.contact, as Wikimedia asks of API clients")
_MAX_ARTICLES = 5  # a whole extract costs a request, and one article is kept
_ANONYMOUS_RATE, _IDENTIFIED_RATE = 10, 200  # requests a minute, over all Wikimedia's sites

log = logging.getLogger(__name__)


class _Title(BaseModel):
    title: str


class _Article(BaseModel):
    extract: str = ""
    fullurl: str = ""
    title: str = ""
    langlinks: list[_Title] = []
    pageprops: dict[str, Any] = {}


class _Query(BaseModel):
    search: list[_Title] = []
    pages: list[_Article] = []


class _Error(BaseModel):
    code: str
    info: str = ""


class _Reply(BaseModel):
    query: _Query | None = None
    error: _Error | None = None


class Wikipedia:
    def __init__(self, api: str, settings: FetchSettings) -> None:
        self.api = api
        rate = _IDENTIFIED_RATE if settings.contact.strip() else _ANONYMOUS_RATE
        if rate == _ANONYMOUS_RATE:
            log.info(
                "Wikimedia allows %d requests a minute; set fetch.contact for %d",
                _ANONYMOUS_RATE,
                _IDENTIFIED_RATE,
            )
        limits = Limits(between_requests=60 / rate)
        self.service = Service("Wikipedia", self._url("en"), settings, _ADVICE, limits)

    def close(self) -> None:
        self.service.close()

    def search(self, place: Place, limit: int) -> list[Hit]:
        """The article that the map links to, else those that a search finds."""
        with suppress(ImgsumError):  # the link may name a language that has no Wikipedia
            if place.wikipedia and (linked := self._in_english(place.wikipedia)):
                return [self._hit(linked, linked=True)]
        titles = dict.fromkeys(
            result.title
            for query in web_queries(place, with_country=False)
            for result in self._query(
                "en", list="search", srsearch=query, srlimit=str(limit)
            ).search
        )
        names = Names(place.names)
        best = sorted(titles, key=lambda title: not names.found_in(title))
        return [self._hit(title, linked=False) for title in best[:_MAX_ARTICLES]]

    def _in_english(self, link: str) -> str | None:
        language, _, title = link.partition(":")
        if language == "en":
            return title
        pages = self._query(
            language, titles=title, prop="langlinks", lllang="en", redirects="1"
        ).pages
        return next((link.title for page in pages for link in page.langlinks), None)

    def _hit(self, title: str, *, linked: bool) -> Hit:
        url = urljoin(self._url("en"), f"/wiki/{quote(title.replace(' ', '_'))}")
        return Hit(url, partial(self._load, title, linked))

    def _load(self, title: str, linked: bool) -> Page:
        try:
            pages = self._query(
                "en",
                titles=title,
                prop="extracts|info|pageprops",
                explaintext="1",
                inprop="url",
                ppprop="disambiguation",
                redirects="1",
            ).pages
        except ImgsumError as error:
            raise UnusableError(str(error)) from error
        if not pages or not pages[0].extract or "disambiguation" in pages[0].pageprops:
            raise UnusableError("no such article")
        return Page(pages[0].fullurl, pages[0].title, pages[0].extract, linked)

    def _query(self, language: str, **parameters: str) -> _Query:
        reply = self.service.get(self._url(language), _COMMON | parameters, _Reply)
        if reply.error:  # these come with status 200
            raise ImgsumError(f"Wikipedia refused: {reply.error.code}: {reply.error.info[:200]}")
        return reply.query or _Query()

    def _url(self, language: str) -> str:
        return self.api.replace("{language}", language)
