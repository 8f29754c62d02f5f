"""Caption geo-tagged photos from what is written about the place."""

import argparse
import json
import logging
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

from imgsum.schemas.errors import UsageError

if TYPE_CHECKING:
    from imgsum.places.records import PlaceCaption
    from imgsum.places.settings import PlaceSettings

JSON_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photos", nargs="*", metavar="PHOTO", help="a photo or a folder of photos")
    add = parser.add_argument_group("which place").add_argument
    add("--map", metavar="FILE.osm.pbf", help="an OpenStreetMap extract; indexed once")
    add("--overpass", metavar="URL", help="an Overpass server, instead of --map")
    add("--name", help='skip the map: "Place", "Place, City" or "Place, City, Country"')
    add("--lat", type=float, help="latitude in degrees, south negative; overrides EXIF")
    add("--lon", type=float, help="longitude in degrees, west negative; overrides EXIF")
    add("--heading", type=float, help="degrees clockwise from true north; overrides EXIF")
    add = parser.add_argument_group("which documents (any of these)").add_argument
    add(
        "--crawl",
        nargs="+",
        action="extend",
        default=[],
        metavar="INPUT",
        help="crawl files, folders or globs; indexed once",
    )
    add("--searxng", metavar="URL", help="search the web through this SearXNG server")
    add("--wikipedia", action="store_true", help="ask Wikipedia's API")
    add(
        "--fetch-allow",
        action="append",
        default=[],
        metavar="CIDR",
        help="a non-public network from which search results may be fetched",
    )
    add = parser.add_argument_group("output and settings").add_argument
    add("--max-words", type=int, metavar="N", help="the longest caption (default 200)")
    add("--mode", choices=["query", "generic"], help="the kind of summary (default query)")
    add("--json", action="store_true", help="a JSON object a line, with candidates and scores")
    add("--config", metavar="FILE.toml", help="settings; flags override them")
    add("--cache-dir", metavar="DIR", help="where indexes are kept")


def run(args: argparse.Namespace) -> int:
    from imgsum.places.api import check_installed
    from imgsum.places.exif import find_photos

    check_installed()
    if (args.lat is None) != (args.lon is None):
        raise UsageError("give both --lat and --lon")
    position = None if args.lat is None else (args.lat, args.lon)
    photos: list[str | None] = [*find_photos(args.photos)]
    settings = _settings(args)

    from imgsum.places.captioner import Captioner

    failed = False
    logging.basicConfig(format="%(message)s")
    logging.getLogger("imgsum.places").setLevel(logging.INFO)
    with Captioner(settings, args.name, position, args.heading) as captioner:
        captioner.check(has_photo=bool(photos))
        captioner.open_map(args.map, args.overpass)
        captioner.open_sources(args.crawl, args.searxng, args.wikipedia)
        for photo in photos or [None]:
            result = captioner.caption(photo)
            _show(result, as_json=args.json)
            failed |= result.problem is not None
    return int(failed)


def _settings(args: argparse.Namespace) -> "PlaceSettings":
    from imgsum.places.settings import PlaceSettings
    from imgsum.storage.settings_file import overridden, read_settings

    settings = read_settings(args.config, PlaceSettings) if args.config else PlaceSettings()
    flags = {
        "summary.max_words": args.max_words,
        "summary.mode": args.mode,
        "fetch.allow": [*settings.fetch.allow, *args.fetch_allow],
        "cache_dir": args.cache_dir,
    }
    return overridden(settings, flags)


def _show(result: "PlaceCaption", *, as_json: bool) -> None:
    from imgsum.places.text import plain

    prefix = f"{plain(result.photo)}: " if result.photo else ""
    if as_json:
        print(json.dumps({"version": JSON_VERSION, **asdict(result)}), flush=True)
    elif result.place:
        lines = [prefix + result.place.label, *(f"Note: {note}" for note in result.notes)]
        lines += [result.caption] if result.caption else []
        lines += [f"Source: {url}" for url in result.sources]
        print(*lines, "", sep="\n", flush=True)
    if result.problem:
        print(f"imgsum: {prefix}{result.problem}", file=sys.stderr)
