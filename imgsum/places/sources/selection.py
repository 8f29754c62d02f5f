"""Which search results become documents: one a domain, all about the place."""

from dataclasses import dataclass, field
from itertools import zip_longest

from resiliparse.parse.lang import detect_fast

from imgsum.filters.urls import site_of, url_key
from imgsum.places.kinds import NOUNS
from imgsum.places.records import Document, Kind, Place, Skipped
from imgsum.places.settings import SearchSettings
from imgsum.places.sources.documents import Hit, Page, Source, UnusableError, paragraphs_of
from imgsum.places.text import Names, plain, words
from imgsum.schemas.errors import ImgsumError


@dataclass(slots=True)
class Collection:
    documents: list[Document] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """Why a source could not be searched."""
    english: bool = True


def collect(place: Place, sources: list[Source], settings: SearchSettings) -> Collection:
    """English documents, or, if there are none, those in the best result's language."""
    found = Collection()
    by_language: dict[str, dict[str, Document]] = {"en": {}}
    for hit in _search(place, sources, settings.results, found.failures):
        try:
            if len(by_language["en"]) == settings.documents:
                raise UnusableError("enough documents")
            _refuse_second(hit.url, by_language["en"])
            page = hit.load()
            sentences = about(page, place, settings)
            kept = by_language.setdefault(_language(sentences), {})
            _refuse_second(page.url, kept)  # a redirect may have led to another domain
            kept[site_of(page.url)] = Document(plain(page.url), sentences)
        except UnusableError as reason:
            found.skipped.append(Skipped(plain(hit.url), plain(str(reason))))
    found.english = bool(by_language["en"])
    chosen, *others = [list(kept.values()) for kept in by_language.values() if kept] or [[]]
    found.documents = chosen[: settings.documents]
    found.skipped += [Skipped(d.url, "enough documents") for d in chosen[settings.documents :]]
    found.skipped += [Skipped(d.url, "another language") for other in others for d in other]
    return found


def about(page: Page, place: Place, settings: SearchSettings) -> list[str]:
    """All the sentences of a page about the place; of any other, the paragraphs that name it."""
    paragraphs = paragraphs_of(page, settings)
    sentences = [text for paragraph in paragraphs for text in paragraph]
    if not sentences:
        raise UnusableError("no running text")
    if page.linked and _is_the_thing(f"{page.title} {sentences[0]}", place):
        return sentences[: settings.max_sentences]
    if not _is_subject(page.title, sentences[0], place):
        names = Names(place.names)
        naming = {text for text in sentences if names.found_in(text) and _is_the_thing(text, place)}
        if len(naming) < settings.min_mentions:
            raise UnusableError("not about the place")
        sentences = [text for paragraph in paragraphs for text in _from_first(naming, paragraph)]
    if not _is_in_the_city(page, place):
        raise UnusableError(f"does not mention {place.city}")
    return sentences[: settings.max_sentences]


def _search(place: Place, sources: list[Source], limit: int, failures: list[str]) -> list[Hit]:
    """The sources' results in turn, each URL once."""
    rankings = []
    for source in sources:
        try:
            rankings.append(source.search(place, limit))
        except ImgsumError as error:
            failures.append(plain(str(error)))
    hits: dict[str, Hit] = {}
    for hit in (hit for rank in zip_longest(*rankings) for hit in rank if hit):
        hits.setdefault(url_key(hit.url), hit)
    return list(hits.values())[:limit]


def _refuse_second(url: str, kept: dict[str, Document]) -> None:
    if site_of(url) in kept:
        raise UnusableError("same domain as a better result")


def _from_first(naming: set[str], paragraph: list[str]) -> list[str]:
    start = next((at for at, text in enumerate(paragraph) if text in naming), len(paragraph))
    return paragraph[start:]


def _is_subject(title: str, opening: str, place: Place) -> bool:
    names = Names(place.names)
    # "Hotels near the Old Church" is about hotels.
    topic = f" {' '.join(words(title))} ".partition(" near ")[0].partition(" close to ")[0]
    named = names.found_in(topic) or names.open(opening)
    return named and _is_the_thing(f"{title} {opening}", place)


def _is_the_thing(text: str, place: Place) -> bool:
    """A statue often bears a person's name, and a page about the person is not about it."""
    return place.kind is not Kind.MONUMENT or not set(words(text)).isdisjoint(NOUNS[place.kind])


def _is_in_the_city(page: Page, place: Place) -> bool:
    """Many towns have an Old Church."""
    if not place.city or place.kind is Kind.MOUNTAIN:
        return True
    city = Names([place.city, *place.other_city_names])
    return city.found_in(f"{page.title} {page.url} {page.text}") or city.found_in(place.name)


def _language(sentences: list[str]) -> str:
    return str(detect_fast(" ".join(sentences)[:5000], cutoff=100_000)[0])
