"""Ranks the landmarks around a camera by how likely the photo is to show each."""

import math
import re

import numpy as np
import shapely
from numpy.typing import NDArray
from pygeomag import GeoMag
from shapely.geometry.base import BaseGeometry

from imgsum.places.kinds import kind_of_tags
from imgsum.places.maps.features import Feature, in_metres
from imgsum.places.maps.landmarks import is_landmark, is_obstacle, place_of, prominence
from imgsum.places.records import Camera, Candidate, Kind
from imgsum.places.settings import ViewSettings

_CAMERA = shapely.Point(0, 0)
_RAYS = 9
_PEAK_SIZE, _MAX_SIZE, _POINT_RADIUS = 2000, 150, 1.5
_METRES = re.compile(r"\d{1,3}(\.\d+)?")
_MAGNETIC_MODEL, _MAGNETIC_YEAR = "wmm/WMM_2025.COF", 2025.0


def rank(features: list[Feature], camera: Camera, view: ViewSettings) -> list[Candidate]:
    """Best first, each name once. Landmarks wholly outside the field of view are left out."""
    plans = in_metres([feature.outline for feature in features], camera)
    buildings = [plan for f, plan in zip(features, plans, strict=True) if is_obstacle(f.tags)]
    scene = _Scene(buildings, camera, view)
    landmarks = [
        (nearness, prominence(feature.tags), feature, plan)
        for feature, plan in zip(features, plans, strict=True)
        if is_landmark(feature.tags) and (nearness := _nearness(feature, plan, view))
    ]
    best: list[Candidate] = []
    for nearness, fame, feature, plan in sorted(landmarks, key=lambda row: -row[0] * row[1]):
        # Sight lines are expensive, and can only lower a score.
        if len(best) == view.candidates and nearness * fame < best[-1].score:
            break
        if candidate := scene.judge(feature, plan, nearness, fame):
            best = _best_of_each_name([*best, candidate])[: view.candidates]
    return best


def _best_of_each_name(candidates: list[Candidate]) -> list[Candidate]:
    best: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda c: (-c.score, c.osm)):
        best.setdefault(candidate.name, candidate)
    return list(best.values())


def _nearness(landmark: Feature, plan: BaseGeometry, view: ViewSettings) -> float:
    is_peak = kind_of_tags(landmark.tags) is Kind.MOUNTAIN
    distance = plan.distance(_CAMERA)
    if distance > (view.peak_radius if is_peak else view.radius):
        return 0
    size = _PEAK_SIZE if is_peak else _size(landmark, plan)
    return 1 / (1 + (distance / (view.reach + size / 2)) ** 2)


def true_heading(camera: Camera) -> float | None:
    if camera.heading is None or camera.heading_ref != "M":
        return camera.heading
    field = GeoMag(_MAGNETIC_MODEL).calculate(camera.lat, camera.lon, 0, _MAGNETIC_YEAR)
    return float(camera.heading + field.d) % 360


class _Scene:
    def __init__(self, buildings: list[BaseGeometry], camera: Camera, view: ViewSettings) -> None:
        self.view = view
        self.heading = true_heading(camera)
        self.field_of_view = camera.field_of_view or _usual_field_of_view(camera, view)
        # A position just inside a wall is more likely an error than a photo taken indoors.
        holding = shapely.contains(buildings, _CAMERA)
        self.buildings = shapely.STRtree(
            [
                building
                for building, holds in zip(buildings, holding, strict=True)
                if not holds or building.boundary.distance(_CAMERA) > view.position_error
            ]
        )

    def judge(
        self, landmark: Feature, plan: BaseGeometry, nearness: float, fame: float
    ) -> Candidate | None:
        distance = plan.distance(_CAMERA)
        shape = plan if plan.length else plan.buffer(_POINT_RADIUS, quad_segs=2)
        bearings = _bearings(shape)
        if not (in_view := self._in_view(bearings, distance + _radius(plan))):
            return None
        unhidden = self.view.hidden + (1 - self.view.hidden) * self._seen(plan, shape, bearings)
        factors = (nearness, in_view, unhidden, fame)
        return Candidate(
            place_of(landmark).name,
            landmark.osm,
            round(distance, 1),
            round(float(bearings[_RAYS // 2]), 1) % 360,
            *(float(f"{number:.4g}") for number in (math.prod(factors), *factors)),
        )

    def _in_view(self, bearings: NDArray[np.float64], distance: float) -> float:
        """How near the middle of the frame the outline lies, on average across its width."""
        if self.heading is None:
            return 1.0
        parallax = math.degrees(math.atan2(self.view.position_error, distance))
        doubt = math.hypot(self.view.heading_error, parallax)
        off = np.abs((bearings - self.heading + 180) % 360 - 180)
        if off.min() > self.field_of_view / 2 + 2 * doubt:
            return 0.0
        spread = math.hypot(doubt, self.field_of_view / 12)  # subjects are near the middle
        # The heavy tail allows for a compass that is far out, and a subject at the frame's edge.
        return float(np.mean((1 + (off / spread) ** 2 / 6) ** -3.5))

    def _seen(
        self, plan: BaseGeometry, shape: BaseGeometry, bearings: NDArray[np.float64]
    ) -> float:
        """The share of sight lines that reach the landmark before another building."""
        if shape.intersects(_CAMERA):
            return 1.0
        length = shapely.hausdorff_distance(shape, _CAMERA)
        angles = np.radians(bearings)
        directions = np.column_stack([np.sin(angles), np.cos(angles)])
        hits = shapely.intersection(_rays(directions * length), shape)
        ranges = np.nan_to_num(shapely.distance(hits, _CAMERA), nan=length)
        short = np.maximum(ranges - _POINT_RADIUS, 0.1)
        ray, building = self.buildings.query(_rays(directions * short[:, None]), "intersects")
        # A museum mapped as a point is seen where the building that houses it is.
        housing = shapely.intersects(self.buildings.geometries[building], plan.point_on_surface())
        return 1 - len(set(ray[~housing])) / _RAYS


def _rays(ends: NDArray[np.float64]) -> NDArray[np.object_]:
    return np.asarray(shapely.linestrings(np.stack([np.zeros_like(ends), ends], axis=1)))


def _bearings(shape: BaseGeometry) -> NDArray[np.float64]:
    """Directions spread evenly over the arc that the shape fills."""
    start, width = 0.0, 360.0
    if not shape.intersects(_CAMERA):
        east, north = shapely.get_coordinates(shape.segmentize(max(shape.length / 64, 5))).T
        corners = np.sort(np.degrees(np.arctan2(east, north)))
        gaps = np.diff(corners, append=corners[0] + 360)
        start, width = corners[(gaps.argmax() + 1) % len(corners)], 360 - gaps.max()
    return np.asarray(start + width * (np.arange(_RAYS) + 0.5) / _RAYS, dtype=np.float64)


def _radius(plan: BaseGeometry) -> float:
    return float(shapely.minimum_bounding_radius(plan))


def _size(landmark: Feature, plan: BaseGeometry) -> float:
    """Metres across or up: people stand further from larger things."""
    height = _METRES.match(landmark.tags.get("height", ""))
    across = min(2 * _radius(plan), _MAX_SIZE)
    return max(across, 4 * float(height[0]) if height else 0)


def _usual_field_of_view(camera: Camera, view: ViewSettings) -> float:
    if not camera.portrait:
        return view.field_of_view
    short_to_long = 2 / 3
    half = math.radians(view.field_of_view / 2)
    return math.degrees(2 * math.atan(short_to_long * math.tan(half)))
