"""Reads the wanted images of an archive's part, and copies the usable ones to a pack."""

import hashlib
from collections.abc import Iterator

from imgsum.archives.archive import read_part
from imgsum.extract.jpeg import inspect_jpeg
from imgsum.schemas.crawl import Part, Response
from imgsum.schemas.drops import Drop
from imgsum.schemas.ids import digest
from imgsum.schemas.samples import Span
from imgsum.schemas.settings import Settings
from imgsum.schemas.version import VERSION
from imgsum.schemas.work import Failure, Probe
from imgsum.storage.packs import PackWriter
from imgsum.storage.units import PROBES, Unit, UnitWriter, once
from imgsum.workers.scan import part_id, reading_settings

PROBE_FOLDER = "work/probe"

# A part, and for each wanted record's ordinal the keys of the URLs that lead to it.
Errand = tuple[Part, dict[int, list[str]]]


def probe_part(errand: Errand, root: str, settings: Settings) -> Unit:
    part, wanted = errand
    name = digest(VERSION, part_id(part), wanted, settings.images, reading_settings(settings))[:16]

    def work(unit: UnitWriter) -> None:
        pack = unit.enter_context(PackWriter(root, f"{unit.prefix}.pack"))
        for probe in _probes(errand, pack, settings):
            unit.add(PROBES, probe)

    return once(root, f"{PROBE_FOLDER}/{name}", work)


def _probes(errand: Errand, pack: PackWriter, settings: Settings) -> Iterator[Probe]:
    part, wanted = errand
    unseen = dict(wanted)
    packed: dict[str, Span] = {}
    for record in read_part(part, settings.input, lambda response: response.ordinal in wanted):
        if not isinstance(record, Response) or record.body is None:
            continue
        keys = unseen.pop(record.ordinal)
        found = inspect_jpeg(record.body, settings.images)
        if isinstance(found, Failure):
            yield from (Probe(key, failure=found) for key in keys)
        else:
            sha256 = hashlib.sha256(record.body).hexdigest()
            if sha256 not in packed:
                packed[sha256] = pack.add(record.body)
            yield from (Probe(k, sha256, found.width, found.height, packed[sha256]) for k in keys)
        if not unseen:
            return
    unreadable = Failure(Drop.RECORD_UNREADABLE, f"its body in {part.path} is too large or damaged")
    yield from (Probe(key, failure=unreadable) for keys in unseen.values() for key in keys)
