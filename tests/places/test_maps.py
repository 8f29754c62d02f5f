import logging
from contextlib import closing

import pytest
import shapely

from benchmarks.places import trials
from examples.place import LAT, LON, write_map
from imgsum.places.api import caption_place
from imgsum.places.kinds import kind_of_name
from imgsum.places.maps import extract
from imgsum.places.maps.features import Feature, Surroundings, names_of
from imgsum.places.maps.landmarks import place_of
from imgsum.places.maps.locality import locate
from imgsum.places.maps.ranking import rank, true_heading
from imgsum.places.records import Camera, Kind, Place
from imgsum.places.settings import ViewSettings
from imgsum.schemas.errors import ImgsumError, UsageError

STATUE = {"historic": "memorial"}
POINT = shapely.Point(0, 0)


@pytest.fixture
def seen(tmp_path):
    """The names ranked from the middle of a map of (name, tags, east, north, width)."""

    def look(heading, *features, portrait=False):
        named = [(tags | {"name": n} if n else tags, *where) for n, tags, *where in features]
        write_map(tmp_path / "map.osm.pbf", named)
        camera, view = Camera(LAT, LON, heading, portrait=portrait), ViewSettings()
        with closing(extract.Extract(str(tmp_path / "map.osm.pbf"), str(tmp_path))) as index:
            return [c.name for c in rank(index.around(camera, view).features, camera, view)]

    return look


@pytest.mark.parametrize("heading", [355, 0, 5])
def test_what_is_ahead_beats_what_is_nearer_behind(seen, heading):
    assert seen(heading, ("Ahead", STATUE, 0, 60, 0), ("Behind", STATUE, 0, -10, 0)) == ["Ahead"]


def test_a_portrait_photo_without_a_focal_length_sees_less_to_the_side(seen):
    aside = ("Aside", STATUE, 70, 70, 0)
    assert (seen(0, aside), seen(0, aside, portrait=True)) == (["Aside"], [])


def test_without_a_heading_the_nearer_wins(seen):
    assert seen(None, ("Far", STATUE, 0, 60, 0), ("Near", STATUE, 0, -10, 0)) == ["Near", "Far"]


def test_a_famous_landmark_beats_a_plaque_in_front_of_it(seen):
    famous = {"building": "cathedral", "wikipedia": "en:Minster"}
    plaque = STATUE | {"memorial": "plaque"}
    assert seen(0, ("Plaque", plaque, 0, 20, 0), ("Minster", famous, 0, 80, 40))[0] == "Minster"


def test_a_building_hides_what_is_behind_it(seen):
    pair = [("Near", STATUE, -6, 40, 0), ("Far", STATUE, 9, 60, 0)]
    assert seen(0, *pair)[0] == "Near"
    assert seen(0, *pair, (None, {"building": "yes"}, -5, 25, 8))[0] == "Far"


def test_the_park_underfoot_yields_to_the_statue_ahead(seen):
    features = [("Park", {"leisure": "park"}, 0, 0, 200), ("Statue", STATUE, 0, 30, 0)]
    assert seen(0, *features)[0] == "Statue"
    assert seen(180, *features) == ["Park"]


def test_only_peaks_are_seen_from_afar(seen):
    far = [("Fell", {"natural": "peak"}, 0, 4000, 0), ("Cairn", STATUE, 0, 4000, 0)]
    assert seen(0, ("Hut", {"building": "yes"}, 0, -80, 5), *far) == ["Fell"]


def test_landmarks_across_the_date_line_are_near():
    statue = Feature("node/1", STATUE | {"name": "A"}, shapely.Point(-179.9999, 0))
    (found,) = rank([statue], Camera(0, 179.9999, 90), ViewSettings())
    assert found.distance == pytest.approx(22.2, abs=0.1)


def test_magnetic_headings_are_turned_to_true_north():
    # Helsinki's declination is about 10 degrees east.
    assert true_heading(Camera(60.17, 24.95, 355, "M")) == pytest.approx(5, abs=1)
    assert true_heading(Camera(60.17, 24.95, 355, "T")) == 355


def test_names_are_english_then_local_then_the_article_title():
    tags = {"name": "Kirkko;Kyrka", "name:en": "Church\x1b", "wikipedia": "fi:Iso_kirkko (Turku)"}
    place = place_of(Feature("way/1", tags | {"building": "church"}, POINT))
    assert place.names == ("Church", "Kirkko", "Kyrka", "Iso kirkko")


@pytest.mark.parametrize("link", ["evil.example/x:Title", "https://fi.wikipedia.org/wiki/A", "fi:"])
def test_a_wikipedia_tag_cannot_name_a_host(link):
    assert place_of(Feature("node/1", {"name": "A", "wikipedia": link}, POINT)).wikipedia is None


@pytest.mark.parametrize(
    ("name", "kind"),
    [("Tower Bridge", Kind.BRIDGE), ("Tower of the Old Park", Kind.TOWER), ("Oodi", Kind.OTHER)],
)
def test_a_name_tells_the_type(name, kind):
    assert kind_of_name(name) is kind


@pytest.mark.parametrize(
    ("lat", "lon", "label"),
    [
        (60.184, 24.95, "X, Helsinki, Finland"),
        (-33.857, 151.215, "X, Sydney, Australia"),
        (-40.0, -140.0, "X"),
    ],
)
def test_the_gazetteer_stands_in_for_missing_boundaries(cache, lat, lon, label):
    assert locate(Place("X"), Camera(lat, lon), Surroundings([], [], []), cache).label == label


@pytest.mark.parametrize(
    ("name", "position", "heading", "label"),
    [
        ("helsinki", (60.16975, 24.95220), 0, "Helsinki Cathedral, Helsinki, Finland"),
        ("helsinki", (60.16975, 24.95220), 175, "Alexander II, Helsinki, Finland"),
        ("monaco", (43.7312, 7.4210), 280, "Palais Princier de Monaco, Monaco"),
        ("monaco", (43.7447, 7.4010), 80, "Trophée d'Auguste, La Turbie, France"),
    ],
)
def test_real_maps(shared, settings, name, position, heading, label):
    file = shared / f"data/places/{name}.osm.pbf"
    result = caption_place(map=file, position=position, heading=heading, settings=settings)
    assert result.place.label == label


def test_the_index_is_rebuilt_only_when_it_must_be(tmp_path, caplog, monkeypatch):
    file, cache = tmp_path / "map.osm", tmp_path / "cache"
    caplog.set_level(logging.INFO, "imgsum.places")

    def builds():
        caplog.clear()
        extract.Extract(str(file), str(cache)).close()
        return "Indexing" in caplog.text

    write_map(file)
    assert [builds(), builds()] == [True, False]
    write_map(file, [(STATUE | {"name": "New"}, 0, 0, 0)])
    assert [builds(), builds()] == [True, False]
    monkeypatch.setattr(extract, "VERSION", extract.VERSION + 1)
    assert builds()
    (index,) = cache.iterdir()
    index.write_bytes(index.read_bytes()[:5000])
    assert builds()


@pytest.mark.parametrize("name", ["cut.osm.pbf", "map.txt", "cut.osm"])
def test_a_broken_map_is_refused_and_leaves_no_index(town, tmp_path, name):
    (tmp_path / name).write_bytes((town / "town.osm.pbf").read_bytes()[:-20])
    with pytest.raises(UsageError, match="not a readable OpenStreetMap file"):
        extract.Extract(str(tmp_path / name), str(tmp_path / "cache"))
    assert not list((tmp_path / "cache").iterdir())


def test_a_cache_that_cannot_be_written_is_named(town):
    with pytest.raises(ImgsumError, match=r"cannot build the map index in .*photo\.jpg"):
        extract.Extract(str(town / "town.osm.pbf"), str(town / "photo.jpg"))


def test_nine_in_ten_viewpoints_around_notable_landmarks_are_right(shared, cache):
    right = []
    placed = trials(shared / "data/places", cache, 1, True, lambda tags: "wikipedia" in tags)
    for index, tags, camera, _ in list(placed)[::3]:
        best = rank(index.around(camera, ViewSettings()).features, camera, ViewSettings())[0]
        right.append(best.name in names_of(tags))
    assert len(right) >= 30 and sum(right) >= 0.9 * len(right)
