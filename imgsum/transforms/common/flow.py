"""A job's Beam pipeline, while its steps are added to it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import apache_beam as beam

from imgsum.engine.jobs import Plan
from imgsum.engine.tables import Generate
from imgsum.filters.redaction import released_drop
from imgsum.schemas.crawl import Part
from imgsum.storage.units import Table, UnitWriter
from imgsum.storage.work_tables import AUDIT, PARTS, PENDING_PAGES, SAMPLES
from imgsum.transforms.common.build import Build


class Flow:
    """A job's pipeline while it is being built. Each step reads `rows` (pages or samples) and
    replaces them with its output."""

    def __init__(self, build: Build, plan: Plan) -> None:
        self.build, self.plan, self.root, self.settings = build, plan, build.root, build.settings
        self.table: Table[Any] | None = None
        """The table in which `rows` are stored at the end of the job, or None if they are not."""
        self.rows: Any = None
        if build.done:
            self.table = PENDING_PAGES if build.done[-1].counts[PENDING_PAGES.name] else SAMPLES
            self.rows = plan.read(self.table, build.done[-1])
        self._dropped: list[Any] = []
        self._written: list[Any] = []

    def take(self, outcomes: Mapping[str, Any]) -> None:
        self.rows = outcomes["kept"]
        self.drop(outcomes["dropped"])

    def drop(self, audit_rows: Any) -> None:
        self._dropped.append(audit_rows)

    def read(self, table: Table[Any]) -> Any:
        """The rows that all earlier jobs wrote to `table`."""
        return self.plan.read(table, *self.build.done)

    def parts(self, name: str, parts: Sequence[Part]) -> Any:
        """The archive parts as a PCollection, largest first. URLs with passwords or signatures
        travel in the job's graph, so that they are never written to the work folder."""
        secrets = {part.path: part.secret_url for part in parts if part.secret_url}
        listed = self.listed(name, PARTS, sorted((p.public for p in parts), key=lambda p: -p.size))
        if not secrets:
            return listed
        signed = beam.Map(lambda part: replace(part, secret_url=secrets.get(part.path, "")))
        return listed | f"Signed({name})" >> signed

    def listed(self, name: str, table: Table[Any], rows: Iterable[Any]) -> Any:
        """Makes a PCollection of `rows` through a file, since a long list, such as a crawl's 90,000
        paths, would not fit in a Dataflow job's graph."""
        with UnitWriter(self.root, f"{self.plan.checkpoint.folder}/{name}") as writer:
            for row in rows:
                writer.add(table, row)
        root, unit = self.root, writer.unit
        return self.plan.pipeline | f"Listed({name})" >> Generate(lambda: unit.rows(root, table))

    def expect(self, things: str, count: int, results: Any) -> None:
        """The job fails unless `results` has this many rows, one for each of the `things`."""
        start = self.plan.pipeline | f"Given({things})" >> beam.Impulse()
        self.plan.count(f"given {things}", start, lambda _: [(f"given/{things}", count)])
        self.plan.count(f"done {things}", results, lambda _: [(f"done/{things}", 1)])

    def write(self, table: Table[Any], rows: Any, rows_per_file: int = 20_000) -> None:
        """Stores `rows` in `table` as part of the job's result."""
        self._written.append(self.plan.write(table, rows, rows_per_file))

    def units(self, label: str) -> Any:
        """The units that the build has written so far, including this job's audit rows."""
        self.write_audit()
        earlier = self.plan.units_of(label, *self.build.done)
        return [earlier, *self._written] | f"EveryUnit({label})" >> beam.Flatten()

    def write_audit(self) -> None:
        if self._dropped:
            rows, self._dropped = self._dropped | "Dropped" >> beam.Flatten(), []
            if self.build.export:
                rows |= "Redact" >> beam.Map(released_drop)
            self.write(AUDIT, rows, 200_000)
