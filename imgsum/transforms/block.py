"""Applies a removal list."""

from collections.abc import Iterable, Iterator
from functools import cache

import apache_beam as beam

from imgsum.engine.joins import Join, keyed
from imgsum.engine.transform import Rows, Transform
from imgsum.filters.copies import bucket_keys, same_photo
from imgsum.filters.samples import without_photos
from imgsum.schemas.drops import Drop
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import Probe
from imgsum.storage.block_file import stored_block_list
from imgsum.transforms.outcomes import ApplyRule, Outcomes

# A photo's hash and fingerprint, and the id of a sample with it or the entry that blocks it.
_Photo = tuple[str, bytes, str]


class RemoveBlocked(Transform):
    """The samples less the blocked pages and photos. The probes tell which photo a blocked URL
    holds, so that it goes under any URL and at any size. Workers read the list from `path`."""

    def __init__(self, path: str, settings: Settings) -> None:
        super().__init__()
        self._path, self._settings = path, settings

    def expand(self, inputs: tuple[Rows[Sample], Rows[Probe]]) -> Outcomes:
        samples, probes = inputs
        path, limits = self._path, self._settings.groups

        def blocked_photos(probe: Probe) -> Iterator[tuple[str, _Photo]]:
            original = probe.original_sha256 or probe.sha256
            if entry := stored_block_list(path).names_photo(probe.key, probe.sha256, original):
                yield from _in_buckets(original, probe.fingerprint, entry)

        def unblocked(sample: Sample, found: Iterable[tuple[str, str]]) -> Iterable[Outcome]:
            # Sorted, so that a photo under several entries gets the same one in every run.
            by_original, block = dict(sorted(found)), stored_block_list(path)
            if entry := block.names_url(sample.page_url):
                return sample.drop(Drop.BLOCKED, entry)
            blocked = {
                p.sha256: entry
                for p in sample.photos
                if (
                    entry := by_original.get(p.original)
                    or block.names_photo(p.url, p.sha256, p.original)
                )
            }
            return without_photos(sample, blocked, Drop.BLOCKED, limits)

        buckets = (
            samples | "Used" >> beam.FlatMap(_used_photos),
            probes | "Blocked" >> beam.FlatMap(blocked_photos),
        )
        by_id = keyed(samples, "ById", lambda s: s.id), buckets | "Copies" >> Join(_blocked_uses)
        with_entries = Join(lambda _, same, found: ((sample, list(found)) for sample in same))
        return by_id | "Remove" >> with_entries | ApplyRule(lambda joined: unblocked(*joined))


def _in_buckets(original: str, fingerprint: bytes, note: str) -> Iterator[tuple[str, _Photo]]:
    yield original, (original, b"", note)
    yield from ((key, (original, fingerprint, note)) for key in bucket_keys(fingerprint))


def _used_photos(sample: Sample) -> Iterator[tuple[str, _Photo]]:
    for photo in sample.photos:
        yield from _in_buckets(photo.original, photo.fingerprint, sample.id)


def _blocked_uses(
    _: str, used: Iterable[_Photo], blocked: Iterable[_Photo]
) -> Iterator[tuple[str, tuple[str, str]]]:
    """For each sample id: a photo's hash, and the entry that blocks it or a copy of it."""
    entries: dict[bytes, str] = {}
    for _, fingerprint, entry in blocked:
        entries[fingerprint] = min(entry, entries.get(fingerprint, entry))

    @cache
    def entry_for(photo: bytes) -> str:
        matches = (e for other, e in entries.items() if other == photo or same_photo(other, photo))
        return min(matches, default="")

    for original, fingerprint, sample_id in used if entries else ():
        if entry := entry_for(fingerprint):
            yield sample_id, (original, entry)
