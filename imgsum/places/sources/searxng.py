"""The web, through a SearXNG server."""

from functools import partial
from itertools import zip_longest
from typing import Any

from pydantic import BaseModel

from imgsum.fetch.blocking import BlockingFetcher
from imgsum.places.records import Place
from imgsum.places.service import PURPOSE, Service, base_of
from imgsum.places.sources.documents import Hit, Page, UnusableError, read_page
from imgsum.places.sources.queries import web_queries
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.settings.fetch import FetchSettings

_MAX_RESULT_PAGES = 5
_ADVICE = {
    403: "add json to search.formats in its settings.yml",
    429: "its limiter refuses API clients; use a server of your own",
}


class _Result(BaseModel):
    url: str | None = None


class _Reply(BaseModel):
    results: list[_Result]
    unresponsive_engines: list[list[Any]] = []


class Searxng:
    def __init__(self, url: str, settings: FetchSettings) -> None:
        self.url = base_of(url).removesuffix("/search") + "/search"
        self.service = Service("SearXNG", base_of(url), settings, _ADVICE)
        # Strangers choose the results' URLs, so these get no pass to the user's network.
        self.web = BlockingFetcher(settings, PURPOSE)

    def close(self) -> None:
        self.service.close()
        self.web.close()

    def search(self, place: Place, limit: int) -> list[Hit]:
        rankings = [self._urls(query, limit) for query in web_queries(place)]
        urls = dict.fromkeys(url for rank in zip_longest(*rankings) for url in rank if url)
        return [Hit(url, partial(self._load, url)) for url in urls][:limit]

    def _urls(self, query: str, limit: int) -> list[str]:
        """The API has no page size, so pages are turned until they bring nothing new."""
        urls: dict[str, None] = {}
        for number in range(1, _MAX_RESULT_PAGES + 1):
            try:
                parameters = {"q": query, "format": "json", "pageno": str(number)}
                reply = self.service.get(self.url, parameters, _Reply)
            except ImgsumError:
                if urls:  # the best results are already in hand
                    break
                raise
            new = [result.url for result in reply.results if result.url and result.url not in urls]
            urls |= dict.fromkeys(new)
            if not urls and reply.unresponsive_engines:
                causes = "; ".join(" ".join(map(str, e)) for e in reply.unresponsive_engines)
                raise ImgsumError(f"SearXNG's engines did not answer: {causes[:200]}")
            if not new or len(urls) >= limit:
                break
        return list(urls)

    def _load(self, url: str) -> Page:
        download = self.web.get(url, "text/html,application/xhtml+xml")
        if download.failure:
            raise UnusableError(f"{download.failure}: {download.detail}")
        if "html" not in dict(download.headers).get("content-type", "html").lower():
            raise UnusableError("not HTML")
        return read_page(download.final_url, download.body, download.headers)
