"""What `verify` checks in tasks/, besides its files and its splits."""

from collections import Counter
from collections.abc import Iterator

from imgsum.schemas.manifest import Manifest
from imgsum.schemas.shards import TABLES, Row


class TaskChecks:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._rows = Counter[str]()
        self._sources = set[int]()

    def problems_of(self, row: Row) -> Iterator[str]:
        self._rows[row["task"]] += 1
        self._sources.update(map(hash, row["source_ids"]))
        photos, most = len(row["images"]), self._manifest.settings["output"]["max_photos"]
        slots = sum(part["type"] == "image" for turn in row["messages"] for part in turn["content"])
        if slots != photos:
            yield f"the row {row['id']} has {photos} photos, and its messages have room for {slots}"
        if photos > most:
            yield f"the row {row['id']} has {photos} photos, and output.max_photos is {most}"

    def problems_of_counts(self) -> Iterator[str]:
        """Call it after every row was seen."""
        stated, counts = self._manifest.tasks, self._manifest.counts
        for task in sorted({*stated, *self._rows}):
            if (found := self._rows[task]) != (listed := stated.get(task, 0)):
                yield f"{task} has {found:,} rows, and the manifest says {listed:,}"
        kept = sum(counts[kind].kept for kind in TABLES if kind in counts)
        if kept != len(self._sources):
            yield f"{kept:,} rows were kept, and tasks/ names {len(self._sources):,}"
