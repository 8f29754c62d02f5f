"""From a photo to its caption: the camera, the landmark, the documents, the summary."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Self

from imgsum.places.exif import read_camera
from imgsum.places.kinds import kind_of_name
from imgsum.places.maps.extract import Extract
from imgsum.places.maps.features import Map
from imgsum.places.maps.landmarks import place_of
from imgsum.places.maps.locality import locate
from imgsum.places.maps.overpass import Overpass
from imgsum.places.maps.ranking import rank
from imgsum.places.records import Camera, Candidate, Place, PlaceCaption
from imgsum.places.settings import PlaceSettings, ViewSettings
from imgsum.places.sources.crawl import Crawl
from imgsum.places.sources.documents import Source
from imgsum.places.sources.searxng import Searxng
from imgsum.places.sources.selection import Collection, collect
from imgsum.places.sources.wikipedia import Wikipedia
from imgsum.places.summary.summarizer import summarize
from imgsum.places.text import plain, words
from imgsum.schemas.errors import ImgsumError, UsageError


class Captioner:
    """Keeps its indexes open, and each place's documents, from one photo to the next."""

    def __init__(
        self,
        settings: PlaceSettings,
        name: str | None,
        position: tuple[float, float] | None,
        heading: float | None,
    ) -> None:
        if position and not (abs(position[0]) <= 90 and abs(position[1]) <= 180):
            raise UsageError(f"{position} is not a latitude (±90) and a longitude (±180)")
        if heading is not None and not math.isfinite(heading):
            raise UsageError(f"the heading must be a number of degrees, not {heading}")
        self.settings, self.position, self.heading = settings, position, heading
        self.named = None if name is None else _named(name)
        self._map: Map | None = None
        self._sources: list[Source] = []
        self._collections: dict[Place, Collection] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for opened in filter(None, [self._map, *self._sources]):
            opened.close()

    def check(self, *, has_photo: bool) -> None:
        if not (has_photo or self.position or self.named):
            raise UsageError("give a photo, a position (--lat and --lon) or a place (--name)")

    def open_map(self, file: str | None, overpass: str | None) -> None:
        if file and overpass:
            raise UsageError("give --map or --overpass, not both")
        if self.named:
            return
        if file:
            self._map = Extract(file, self.settings.cache_dir)
        elif overpass:
            self._map = Overpass(overpass, self.settings.fetch)
        else:
            raise UsageError("say where landmarks come from: --map FILE, --overpass URL or --name")

    def open_sources(self, crawl: Sequence[str], searxng: str | None, wikipedia: bool) -> None:
        if wikipedia:
            self._sources.append(Wikipedia(self.settings.search.wikipedia_api, self.settings.fetch))
        if searxng:
            self._sources.append(Searxng(searxng, self.settings.fetch))
        if crawl:
            self._sources.append(Crawl(crawl, self.settings.cache_dir))

    def caption(self, photo: str | None) -> PlaceCaption:
        result = PlaceCaption(photo)
        try:
            result.place = self.named or self._identify(result)
            self._describe(result.place, result)
        except ImgsumError as error:
            result.problem = plain(str(error))
        return result

    def _identify(self, result: PlaceCaption) -> Place:
        assert self._map
        view = self.settings.view
        camera = result.camera = read_camera(result.photo, self.position, self.heading)
        around = self._map.around(camera, view)
        result.candidates = rank(around.features, camera, view)
        if not result.candidates:
            raise ImgsumError(_nothing_seen(camera, view.radius))
        result.notes += _doubts(camera, result.candidates, view)
        best = result.candidates[0]
        landmark = next(feature for feature in around.features if feature.osm == best.osm)
        return locate(place_of(landmark), camera, around, self.settings.cache_dir)

    def _describe(self, place: Place, result: PlaceCaption) -> None:
        if not self._sources:
            result.notes.append("for a caption, add --crawl INPUT, --searxng URL or --wikipedia")
            return
        found = self._collections.get(place) or collect(place, self._sources, self.settings.search)
        if not found.failures:
            self._collections[place] = found
        result.documents = [document.url for document in found.documents]
        result.skipped = list(found.skipped)
        if not found.documents:
            raise ImgsumError(_no_documents(place, found))
        result.notes += found.failures
        if not found.english:
            result.notes.append("no English document was found")
        query = " ".join([*place.names, place.city or "", place.country or ""])
        result.sentences = summarize(found.documents, self.settings.summary, query, place)
        if not result.sentences:
            limit = self.settings.summary.max_words
            raise ImgsumError(f"no sentence that can stand alone fits in {limit} words")
        result.caption = " ".join(sentence.text for sentence in result.sentences)
        result.sources = list(dict.fromkeys(sentence.url for sentence in result.sentences))


def _named(text: str) -> Place:
    name, city, country = [*map(plain, text.split(",", 2)), "", ""][:3]
    if not words(name):
        raise UsageError(f'--name needs a place, such as "Tower Bridge, London", not {text!r}')
    return Place(name, kind_of_name(name), city or None, country or None)


def _doubts(camera: Camera, candidates: list[Candidate], view: ViewSettings) -> Iterator[str]:
    best, *rest = candidates
    if camera.heading is None:
        rival = f"; next best is {rest[0].name}" if rest else ""
        yield f"no compass heading, so this choice is less sure{rival}"
    elif rest and rest[0].score > view.close_second * best.score:
        yield f"the photo may show {rest[0].name} instead"
    if best.score < view.weak_score * best.prominence:
        yield f"a weak match: it is {best.distance:.0f} m away, and may be hidden or out of frame"


def _nothing_seen(camera: Camera, radius: float) -> str:
    facing = "" if camera.heading is None else f", facing {camera.heading:.0f}°"
    return (
        f"the map has no landmark within {radius:g} m of {camera.lat:.5f}, {camera.lon:.5f}{facing}"
    )


def _no_documents(place: Place, found: Collection) -> str:
    reasons = Counter(skipped.reason for skipped in found.skipped).most_common(3)
    causes = [*found.failures, *(f"{n} skipped: {reason}" for reason, n in reasons)]
    return f"no documents about {place.name} ({'; '.join(causes) or 'the search found nothing'})"
