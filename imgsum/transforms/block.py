"""Applies a removal list."""

from collections.abc import Iterable, Iterator

import apache_beam as beam

from imgsum.engine.joins import LookupEach
from imgsum.engine.transform import Rows, Transform
from imgsum.filters.samples import without_photos
from imgsum.schemas.drops import Drop
from imgsum.schemas.samples import Outcome, Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.work import Probe
from imgsum.storage.block_file import stored_block_list
from imgsum.transforms.outcomes import ApplyRule, Outcomes


class RemoveBlocked(Transform):
    """The samples less the blocked pages and photos. The probes tell which photo a blocked URL
    holds, so that it goes under any URL. Workers read the list from `path`."""

    def __init__(self, path: str, settings: Settings) -> None:
        super().__init__()
        self._path, self._settings = path, settings

    def expand(self, inputs: tuple[Rows[Sample], Rows[Probe]]) -> Outcomes:
        samples, probes = inputs
        path, limits = self._path, self._settings.groups

        def blocked_photos(probe: Probe) -> Iterator[tuple[str, str]]:
            original = probe.original_sha256 or probe.sha256
            if entry := stored_block_list(path).names_photo(probe.key, probe.sha256, original):
                yield original, entry

        def unblocked(joined: tuple[Sample, dict[str, str]]) -> Iterable[Outcome]:
            (sample, by_original), block = joined, stored_block_list(path)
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

        return (
            (samples, probes | beam.FlatMap(blocked_photos))
            | LookupEach(lambda sample: [photo.original for photo in sample.photos])
            | ApplyRule(unblocked)
        )
