"""An Overpass server as a map: one query a position."""

from typing import Annotated

import shapely
from pydantic import BaseModel, Field
from shapely.geometry.base import BaseGeometry

from imgsum.places.kinds import TAGS
from imgsum.places.maps.features import (
    SETTLEMENT_RADIUS,
    SETTLEMENT_TYPES,
    Feature,
    Surroundings,
)
from imgsum.places.records import Camera
from imgsum.places.service import Limits, Service, base_of
from imgsum.places.settings import ViewSettings
from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.settings.fetch import FetchSettings

_TIMEOUT = 25
_LIMITS = Limits(after_429=30)
_BUSY = "the server is busy; try later, or use --map"
_Degrees = Annotated[float, Field(ge=-180, le=180)]


class _Point(BaseModel):
    lat: _Degrees
    lon: _Degrees


class _Member(BaseModel):
    geometry: list[_Point | None] = []


class _Element(_Member):
    type: str
    id: int
    tags: dict[str, str] = {}
    lat: _Degrees | None = None
    lon: _Degrees | None = None
    members: list[_Member] = []


class _Reply(BaseModel):
    elements: list[_Element]
    remark: str = ""


class Overpass:
    def __init__(self, url: str, settings: FetchSettings) -> None:
        url = base_of(url).removesuffix("/api")
        self.url = url if url.endswith("/interpreter") else f"{url}/api/interpreter"
        self.service = Service("Overpass", url, settings, {429: _BUSY, 504: _BUSY}, _LIMITS)

    def close(self) -> None:
        self.service.close()

    def around(self, camera: Camera, view: ViewSettings) -> Surroundings:
        reply = self.service.get(self.url, {"data": _query(camera, view)}, _Reply)
        # A query that runs out of time or memory still gets status 200, with part of its answer.
        if "error" in reply.remark:
            raise ImgsumError(f"Overpass gave up: {reply.remark[:200]}")
        around = Surroundings([], [], [])
        for element in reply.elements:
            if element.tags.get("boundary") == "administrative" and element.type == "area":
                around.regions.append(element.tags)
            elif outline := _outline(element):
                is_settlement = element.tags.get("place") in SETTLEMENT_TYPES
                layer = around.settlements if is_settlement else around.features
                layer.append(Feature(f"{element.type}/{element.id}", element.tags, outline))
        return around


def _query(camera: Camera, view: ViewSettings) -> str:
    """Only numbers and our own constants go into it."""
    here = f"{camera.lat:.7f},{camera.lon:.7f}"
    near = f"(around:{view.radius:.0f},{here})"
    rules = (rule.partition("=") for rules in TAGS.values() for rule in rules)
    landmarks = "".join(
        f'nwr.named["{key}"~"(^|;)({values})(;|$)"];' if values else f'nwr.named["{key}"];'
        for key, _, values in rules
    )
    return (
        f"[out:json][timeout:{_TIMEOUT}];nwr{near}[name]->.named;({landmarks}"
        f'way{near}["bridge:name"];'
        f"wr{near}[building];"
        f'node(around:{view.peak_radius:.0f},{here})[natural~"^(peak|volcano)$"][name];'
        f'node(around:{SETTLEMENT_RADIUS},{here})[place~"^({"|".join(SETTLEMENT_TYPES)})$"];'
        ");out geom;"
        f"is_in({here})->.holding;area.holding[boundary=administrative];out tags;"
    )


def _outline(element: _Element) -> BaseGeometry | None:
    if element.lat is not None and element.lon is not None:
        return shapely.Point(element.lon, element.lat)
    ways = ([(p.lon, p.lat) for p in way.geometry if p] for way in (element, *element.members))
    lines = shapely.MultiLineString([way for way in ways if len(set(way)) > 1])
    return shapely.build_area(shapely.node(lines)) or lines or None
