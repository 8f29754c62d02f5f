"""Removes the pages and photos on the block list, with their copies and other URLs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any
from uuid import uuid4

import apache_beam as beam

from imgsum.engine.jobs import Checkpoint
from imgsum.engine.joins import Join, LookupEach, keyed
from imgsum.engine.tables import Generate
from imgsum.engine.transform import Rows, Transform
from imgsum.filters.block_list import BlockList, photo_names
from imgsum.filters.copies import bucket_keys
from imgsum.filters.hashed_names import domain_names, name_of, names_covering, site_word
from imgsum.filters.samples import as_probes, without_photos
from imgsum.filters.true_copies import CopyFinder
from imgsum.filters.urls import host_of
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.pages import Page
from imgsum.schemas.removals import Match
from imgsum.schemas.samples import Outcome, Photo, Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.settings.dataset import GroupSettings
from imgsum.schemas.work import Probe
from imgsum.storage import files
from imgsum.storage.block_file import stored_block_list
from imgsum.storage.work_tables import JUDGED_PAGES, LOADED_PAGES, MATCHES, OTHER_PAGES, PROBES
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.outcomes import ApplyRule
from imgsum.transforms.common.step import Step
from imgsum.transforms.listings import listing_key

_ReadList = Callable[[], BlockList]


class RemoveBlocked(Step):
    """Removes the pages and photos on the block list, with their copies and other URLs.

    Takes samples, probes and optionally pages. Probes show which photo a blocked URL holds, and
    pages show that photo's other URLs. Gives kept and dropped rows, and under "matches" all that
    the list's entries matched. Workers read the list from `path`.
    """

    version = 3
    reads = ("groups.min_images",)
    reasons = {
        Drop.BLOCKED: "it is on the block list",
    }

    def __init__(self, path: str, settings: Settings, *, rows_only: bool = False) -> None:
        super().__init__(settings)
        self.path, self.rows_only = path, rows_only

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return (
            [cls(build.block, build.settings, rows_only=bool(build.export))] if build.block else []
        )

    def expand(self, inputs: tuple[Any, ...]) -> Any:
        (samples, probes, *pages), limits = inputs, self.settings.groups
        # A worker may outlive a pipeline, and a user may edit the file before the next one.
        read_list = partial(stored_block_list, self.path, uuid4().hex)
        every_page = pages | "Pages" >> beam.Flatten(pipeline=samples.pipeline)
        matches = (samples, probes, every_page) | _FindBlocked(read_list, self.rows_only)
        outcomes = (
            (samples, keyed(matches, "ByName", lambda match: match.name))
            | LookupEach(_names_in)
            | ApplyRule(lambda j: _unblocked(j[0], j[1], read_list(), limits))
        )
        return {**outcomes, "matches": matches}

    def run(self, flow: Flow) -> None:
        tables = [LOADED_PAGES] if flow.build.export else [JUDGED_PAGES, OTHER_PAGES]
        flow.take(outcomes := (flow.rows, flow.read(PROBES), *map(flow.read, tables)) | self)
        flow.write(MATCHES, outcomes["matches"])

    def finish(self, build: Build, job: Checkpoint) -> None:
        """Stores the matches with the block list, so the next job leaves them out of every file."""
        matches = {row for unit in job.units() for row in unit.rows(build.root, MATCHES)}
        build.removing = replace(build.removing, block=build.removing.block.with_matches(matches))
        build.removing.store()

    def key(self, build: Build) -> object:
        return files.name_of(self.path)


class _FindBlocked(Transform):
    """Takes samples, probes and pages, and gives a `Match` for everything that the block list
    covers: every size and copy of a blocked photo, and every URL of a blocked listing."""

    def __init__(self, read_list: _ReadList, rows_only: bool) -> None:
        """With `rows_only`, a blocked URL counts as matched only if a sample uses it."""
        super().__init__()
        self._read_list, self._rows_only = read_list, rows_only

    def expand(self, inputs: tuple[Rows[Sample], Rows[Probe], Rows[Page]]) -> Rows[Match]:
        (samples, probes, pages), read_list = inputs, self._read_list
        photos = (probes, samples | beam.FlatMap(as_probes)) | "Photos" >> beam.Flatten()
        on_pages = pages | "OnPages" >> beam.FlatMap(partial(_named_on_page, read_list))
        named = (
            keyed(photos, "PhotosByUrl", lambda photo: name_of(photo.key)),
            keyed(on_pages, "SizesByUrl", lambda match: match.name),
        ) | "Named" >> Join(partial(_named_photos, read_list))
        remembered = samples.pipeline | Generate(lambda: _remembered(read_list()))
        originals = (named, remembered) | "Originals" >> beam.Flatten()
        copies = (
            photos | "PhotoBuckets" >> beam.FlatMap(_photo_buckets),
            originals | "OriginalBuckets" >> beam.FlatMap(_original_buckets),
        ) | "Copies" >> Join(_copies)
        listings = samples | "Listings" >> beam.FlatMap(partial(_listing, read_list))
        twins = (listings,) | "Twins" >> Join(_same_listings)
        of_rows = samples | "OfRows" >> beam.FlatMap(
            lambda sample: read_list().matches(sample.page_url)
        )
        direct = of_rows if self._rows_only else on_pages
        return (direct, named, copies, twins) | "Matches" >> beam.Flatten()


def _named_on_page(read_list: _ReadList, page: Page) -> Iterator[Match]:
    """The block list's matches on one page. If one URL of a photo is blocked, all its URLs are."""
    block = read_list()
    for match in block.matches(page.url):
        yield match
        if match.name in domain_names(host_of(page.url)):
            yield Match(match.entry, site_word(page.url))
    for urls in page.photo_urls:
        found = {match for url in urls for match in block.matches(url)}
        yield from found
        for entry in {match.entry for match in found}:
            yield from (Match(entry, name_of(url)) for url in urls)


def _named_photos(
    read_list: _ReadList, url: str, photos: Iterable[Probe], sizes: Iterable[Match]
) -> Iterator[Match]:
    block, by_size = read_list(), {match.entry for match in sizes}
    for photo in set(photos):
        hashes = photo.sha256, photo.original_sha256, photo.unblurred_sha256
        found = list(block.matches(photo.key, *hashes))
        yield from found
        by_hash = {match.entry for match in block.matches("", *hashes)}
        for entry in by_size | {match.entry for match in found}:
            # A photo that was matched as a copy gives no fingerprint. Otherwise each run would also
            # remove the copies of the last run's copies.
            is_copy = entry in by_hash and bool(block.entries[entry].fingerprints)
            yield Match(entry, url)
            for name in photo_names(*hashes):
                yield Match(entry, name, b"" if is_copy else photo.fingerprint)


def _remembered(block: BlockList) -> Iterator[Match]:
    for entry, removal in block.entries.items():
        yield from (Match(entry, entry, fingerprint) for fingerprint in removal.fingerprints)


def _photo_buckets(photo: Probe) -> Iterator[tuple[str, Probe]]:
    """The buckets in which to compare a photo. Its hashes are included, since the same file may
    appear elsewhere without a fingerprint."""
    yield from ((key, photo) for key in bucket_keys(photo.fingerprint))
    bare = replace(photo, fingerprint=b"")
    yield from ((name, bare) for name in photo_names(photo.sha256, photo.original_sha256))


def _original_buckets(match: Match) -> Iterator[tuple[str, Match]]:
    yield match.name, replace(match, fingerprint=b"")
    yield from ((key, match) for key in bucket_keys(match.fingerprint))


def _copies(_: str, photos: Iterable[Probe], originals: Iterable[Match]) -> Iterator[Match]:
    if not (blocked := sorted({(match.fingerprint, match.entry) for match in originals})):
        return
    fingerprints = [fingerprint for fingerprint, _ in blocked]
    finder = CopyFinder(fingerprints) if all(fingerprints) else None
    for photo in photos:
        places = finder.originals_of(photo.fingerprint) if finder else range(len(blocked))
        for entry in {blocked[place][1] for place in places}:
            names = name_of(photo.key), *photo_names(photo.sha256, photo.original_sha256)
            yield from (Match(entry, name) for name in names)


_Listing = tuple[str, list[str], list[str]]
"""A group's URL, its photos' hashes, and the entries that block it."""


def _listing(read_list: _ReadList, sample: Sample) -> Iterator[tuple[str, _Listing]]:
    if sample.kind is not Kind.PAIR:
        entries = [match.entry for match in read_list().matches(sample.page_url)]
        listing = sample.page_url, [photo.original for photo in sample.photos], entries
        yield listing_key(sample), listing


def _same_listings(_: str, groups: Iterable[_Listing]) -> Iterator[Match]:
    """Given one site's groups with the same summary, matches those that share most of their photos
    with a blocked group."""
    blocking: dict[str, set[str]] = defaultdict(set)
    for url, photos, entries in groups:
        yield from (Match(entry, name_of(url)) for entry in entries)
        for photo in photos if entries else ():
            blocking[photo].update(entries)
    for url, photos, _entries in groups if blocking else ():
        shared = Counter(entry for photo in photos for entry in blocking.get(photo, ()))
        yield from (Match(e, name_of(url)) for e, n in shared.items() if 2 * n > len(photos))


def _names_in(sample: Sample) -> list[str]:
    return [name_of(sample.page_url), *chain.from_iterable(map(_names_of_photo, sample.photos))]


def _names_of_photo(photo: Photo) -> list[str]:
    hashes = photo_names(photo.sha256, photo.original, photo.unstripped)
    return [*hashes, *names_covering(photo.url)]


def _unblocked(
    sample: Sample, matched: Container[str], block: BlockList, limits: GroupSettings
) -> Iterable[Outcome]:
    if block.names(sample.page_url) or name_of(sample.page_url) in matched:
        return sample.drop(Drop.BLOCKED)
    blocked = {
        photo.sha256: ""
        for photo in sample.photos
        if any(name in matched or block.knows(name) for name in _names_of_photo(photo))
    }
    return without_photos(sample, blocked, Drop.BLOCKED, limits)
