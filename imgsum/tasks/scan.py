"""Scans one part of an archive: reads its pages, and indexes where its images are."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from imgsum.engine.guard import Watch, guarded
from imgsum.extract.html.page import Unparsed, read_or_reject
from imgsum.fetch.site_rules import is_rules_file, site_refusals
from imgsum.filters.opt_out import image_opted_out
from imgsum.filters.rule_failures import attempt
from imgsum.filters.urls import host_of, parent_domains, url_key
from imgsum.schemas.crawl import Content, Part, Response
from imgsum.schemas.drops import Drop, Dropped, Kind
from imgsum.schemas.ids import digest
from imgsum.schemas.pages import Page
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import Alias, Capture, Failure
from imgsum.sources.archive import read_part
from imgsum.storage.units import Table, Unit, UnitWriter, finished, once
from imgsum.storage.work_tables import ALIASES, AUDIT, CAPTURES, SITE_REFUSALS
from imgsum.tasks.page_store import Origin, PageStore

# Raise this whenever a scan's output changes. Every stored scan is then made again.
SCAN_VERSION = 4
SCAN_SETTINGS = (
    "input.max_body_bytes",
    "records",
    "languages",
    "pages",
    "sites.domains",
    "output.other_pages",
)
SCANS = "work/scan"


def scan_folder(settings: Settings) -> str:
    return f"{SCANS}/{digest(SCAN_VERSION, settings.values_of(SCAN_SETTINGS))[:12]}"


def part_id(part: Part) -> str:
    # `table` is left out, since that path changes when the output folder is moved.
    return digest(replace(part.public, table=""))[:16]


def page_prefix(part: Part) -> str:
    """The prefix of the ids of a part's pages. For pages from the URL index it ignores the part's
    bounds, which depend on earlier runs."""
    return digest(part.path, part.stamp)[:16] if part.table else part_id(part)


def scan_part(part: Part, root: str, settings: Settings) -> Unit:
    return finished(root, f"{scan_folder(settings)}/{part_id(part)}") or guarded(
        scan_in_place, part, root, settings.shared(), limits=settings.records, owner=root
    )


def scan_in_place(part: Part, root: str, settings: Settings, watch: Watch) -> Unit:
    prefix = f"{scan_folder(settings)}/{part_id(part)}"
    return once(root, prefix, partial(_scan, part, settings, watch))


def _scan(part: Part, settings: Settings, watch: Watch, unit: UnitWriter) -> None:
    began = time.thread_time()
    name, prefix, domains = part_id(part), page_prefix(part), frozenset(settings.sites.domains)
    pages = PageStore(unit, settings.output.other_pages)

    def is_wanted(response: Response) -> bool:
        return is_rules_file(response.url) or (
            response.content is Content.PAGE
            and (not domains or not domains.isdisjoint(parent_domains(host_of(response.url))))
        )

    for record in read_part(part, settings.input, is_wanted):
        unit.counts["found/record"] += 1
        if isinstance(record, Dropped):
            unit.add(AUDIT, record)
            if record.reason == Drop.FILE_DAMAGED:
                unit.counts[f"damaged/{part.path}"] = 1
            continue
        entries = attempt(_entries, record, name)
        if isinstance(entries, Failure):
            unit.add(AUDIT, Dropped(Kind.RECORD, record.url, entries.reason, entries.detail))
            continue
        unit.counts["kept/record"] += 1
        for table, entry in entries:
            unit.add(table, entry)
        # The last record's offset stands in for the size of a file whose size is unknown.
        if not part.size and record.offset:
            unit.counts["bytes"] = record.offset
        if record.content is Content.PAGE:
            origin = Origin(
                url=record.url,
                id=f"{prefix}-{record.ordinal}",
                file=record.file or part.path,
                offset=record.offset,
                date=record.date,
                truncated=record.truncated,
            )
            pages.add(_page(record, settings, watch), origin)
    pages.flush()
    unit.counts["cpu_ms"] = round(1000 * (time.thread_time() - began))


def _page(response: Response, settings: Settings, watch: Watch) -> Page | Unparsed:
    if response.body is None:
        return Page(response.url, drop_reason=Drop.OTHER_DOMAIN)
    if why := watch.refusal(response.ordinal):
        return Page(response.url, drop_reason=Drop.TOO_EXPENSIVE, drop_detail=why)
    try:
        with watch.record(response.ordinal):
            return read_or_reject(
                response.url, response.body, response.headers, settings.pages, settings.languages
            )
    except Exception as error:  # noqa: BLE001 - one page in billions must not end the job
        return Page(response.url, drop_reason=Drop.PAGE_UNREADABLE, drop_detail=ascii(error)[:200])


def _entries(record: Response, part: str) -> list[tuple[Table[Any], Any]]:
    """What a record adds to the index of images and to its site's rules."""
    found = [
        (CAPTURES if isinstance(e, Capture) else ALIASES, e) for e in _index_entries(record, part)
    ]
    refusals = (
        site_refusals(record.url, record.body) if record.body and is_rules_file(record.url) else []
    )
    return [*found, *((SITE_REFUSALS, refusal) for refusal in refusals)]


def _index_entries(record: Response, part: str) -> Iterator[Capture | Alias]:
    if record.content in (Content.PAGE, Content.OTHER):
        return
    key = url_key(record.url)
    if record.content is not Content.REDIRECT and (directive := image_opted_out(record.headers)):
        yield Capture(key, digest=record.digest, failure=Failure(Drop.OPTED_OUT, directive))
    elif record.content is Content.IMAGE:
        yield Capture(key, part, record.ordinal, record.digest, record.truncated)
    else:
        original = record.digest if record.content is Content.REVISIT else None
        yield Alias(key, url_key(record.target) if record.target else None, original)
