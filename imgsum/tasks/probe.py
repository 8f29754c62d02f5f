"""Reads the wanted images of an archive's part, and copies the usable ones to a pack."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from imgsum.engine.guard import Watch, guarded
from imgsum.extract.images.faces import blurred
from imgsum.extract.images.image import read_photo
from imgsum.filters.urls import url_key
from imgsum.schemas.crawl import Part, Response
from imgsum.schemas.drops import Drop, Dropped
from imgsum.schemas.errors import DamagedWorkError
from imgsum.schemas.ids import digest
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.input import InputSettings
from imgsum.schemas.work import Failure, Probe
from imgsum.sources.archive import read_part
from imgsum.sources.feeds.photos import read_photos
from imgsum.storage import files
from imgsum.storage.packs import PackWriter
from imgsum.storage.units import MARKER, Unit, UnitWriter, finished, once, required
from imgsum.storage.work_tables import LISTINGS, PROBES
from imgsum.tasks.scan import part_id, scan_folder

PROBE_VERSION = 4
PROBE_SETTINGS = ("input.max_body_bytes", "records", "images")
PROBE_FOLDER = "work/probe"

# A part, and for each wanted image: its record's ordinal, the record's URL key, and the wanted
# URL's key, which differs after a redirect.
Task = tuple[Part, list[tuple[int, str, str]]]


def probe_part(task: Task, root: str, settings: Settings) -> Unit:
    key = digest(PROBE_VERSION, part_id(task[0]), task[1], settings.values_of(PROBE_SETTINGS))
    prefix = f"{PROBE_FOLDER}/{key[:16]}"
    return finished(root, prefix) or guarded(
        _probe_in_place, task, root, prefix, settings.shared(), limits=settings.records, owner=root
    )


def _probe_in_place(task: Task, root: str, prefix: str, settings: Settings, watch: Watch) -> Unit:
    def work(unit: UnitWriter) -> None:
        for probe in _probes(task, unit, settings, watch):
            unit.add(PROBES, probe)

    return once(root, prefix, work)


def _probes(task: Task, unit: UnitWriter, settings: Settings, watch: Watch) -> Iterator[Probe]:
    part, unseen = task[0], defaultdict[int, list[tuple[str, str]]](list)
    for ordinal, record_key, key in task[1]:
        unseen[ordinal].append((record_key, key))
    checked: dict[str, Probe] = {}
    for record in _records(part, frozenset(unseen), unit.root, settings.input):
        if not isinstance(record, Response) or record.body is None:
            continue
        wanted = unseen.pop(record.ordinal)
        if wanted[0][0] not in ("", url_key(record.url)):
            files.remove(files.join(unit.root, scan_folder(settings), part_id(part) + MARKER))
            raise DamagedWorkError(f"{part.path} has changed since it was scanned")
        sha256 = hashlib.sha256(record.body).hexdigest()
        if why := watch.refusal(sha256):
            checked[sha256] = Probe("", failure=Failure(Drop.TOO_EXPENSIVE, why))
        elif sha256 not in checked:
            with watch.record(sha256):
                checked[sha256] = _probe(record.body, sha256, unit.pack, settings)
        yield from (replace(checked[sha256], key=key) for _, key in wanted)
        if not unseen:
            return
    name = files.name_of(part.path)
    unreadable = Failure(Drop.RECORD_UNREADABLE, f"its body in {name} is too large or damaged")
    yield from (Probe(key, failure=unreadable) for wanted in unseen.values() for _, key in wanted)


def _records(
    part: Part, ordinals: frozenset[int], root: str, settings: InputSettings
) -> Iterator[Response | Dropped]:
    if part.feed_unit:
        listings = required(root, part.feed_unit).rows(root, LISTINGS)
        return read_photos(listings, ordinals, settings.max_body_bytes)
    return read_part(part, settings, lambda response: response.ordinal in ordinals)


def _probe(data: bytes, sha256: str, pack: PackWriter, settings: Settings) -> Probe:
    photo = read_photo(data, settings.images)
    if isinstance(photo, Failure):
        return Probe("", failure=photo)
    faces, unblurred = None, ""
    if settings.images.blur_faces:
        if isinstance(found := blurred(photo.jpeg), Failure):
            return Probe("", failure=found)
        faces = found.faces
        if found.jpeg != photo.jpeg:
            unblurred = hashlib.sha256(photo.jpeg).hexdigest()
            # The fingerprint stays, so that copies and block lists still match the photo.
            photo = replace(photo, jpeg=found.jpeg, unstripped=found.jpeg)
    is_changed, is_bare = photo.jpeg != data, photo.jpeg == photo.unstripped
    return Probe(
        "",
        hashlib.sha256(photo.jpeg).hexdigest() if is_changed else sha256,
        photo.width,
        photo.height,
        pack.add(photo.jpeg),
        original_sha256=sha256 if is_changed else "",
        fingerprint=photo.fingerprint,
        unstripped_sha256="" if is_bare else hashlib.sha256(photo.unstripped).hexdigest(),
        faces=faces,
        unblurred_sha256=unblurred,
    )
