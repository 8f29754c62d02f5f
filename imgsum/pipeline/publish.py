"""The last stage: shards, pages/ and audit/, in place of those of any earlier run."""

from collections.abc import Sequence
from typing import Any

import apache_beam as beam
import pyarrow.parquet as pq

from imgsum.pipeline.job import Job
from imgsum.pipeline.stage import Plan, Stage
from imgsum.schemas.arrow import schema_of
from imgsum.schemas.ids import digest
from imgsum.schemas.manifest import Shard
from imgsum.schemas.shards import TABLES
from imgsum.storage import files, manifest
from imgsum.storage.units import AUDIT, OTHER_PAGES, SAMPLES, SHARDS, SHOP_PAGES, Table, Unit
from imgsum.transforms.pools import MapUnits
from imgsum.transforms.shards import WriteShards
from imgsum.transforms.tables import ReadUnits

Source = tuple[Stage, Table[Any]]

DESCRIPTIONS = "README.md", "report.html", "croissant.json"


def publish(
    job: Job, scanned: Stage, described: Stage, audited: Sequence[Stage], assembled: Stage | None
) -> list[Shard]:
    copies: dict[str, list[Source]] = {
        "pages": [(scanned, OTHER_PAGES), (described, SHOP_PAGES)],
        "audit": [(stage, AUDIT) for stage in audited],
    }
    job.check_lock()
    # The manifest goes first: from here until it is back, the folder is no finished dataset.
    files.remove(*(files.join(job.root, name) for name in (manifest.NAME, *DESCRIPTIONS)))
    for folder in (*copies, *TABLES.values()):
        files.remove_folder(files.join(job.root, folder))

    def lay_out(plan: Plan) -> None:
        for folder, sources in copies.items():
            _copy(job, plan, folder, sources)
        if assembled:
            shards = WriteShards(job.root, job.settings, pool=job.runner.threads)
            again = plan.units_of(assembled) | ReadUnits(job.root, SAMPLES)
            plan.write(SHARDS, (plan.read(SAMPLES, assembled), again) | shards)

    written = job.run(job.fresh_stage("publish"), "Writing", lay_out)
    shards = (shard for unit in written.units() for shard in unit.rows(job.root, SHARDS))
    return sorted(shards, key=lambda shard: shard.path)


def _copy(job: Job, plan: Plan, folder: str, sources: list[Source]) -> None:
    """Whole files are copied, so that the pages that are no shops never enter a shuffle."""
    root = job.root
    if not any(stage.counts[table.name] for stage, table in sources):
        # A table with no rows still has its columns.
        with files.create(files.join(root, folder, "empty.parquet")) as file:
            pq.write_table(schema_of(sources[0][1].record).empty_table(), file)

    def paths(unit: Unit, stage: Stage, table: Table[Any]) -> tuple[str, str]:
        name = f"{stage.name}-{digest(files.name_of(unit.prefix))[:12]}.parquet"
        return unit.path(root, table), files.join(root, folder, name)

    def copy(source_and_target: tuple[str, str]) -> Unit:
        files.copy(*source_and_target)
        return Unit("", {})

    pairs = [
        plan.holding(stage, table)
        | f"Paths({folder}.{stage.name})" >> beam.Map(paths, stage, table)
        for stage, table in sources
    ]
    plan.keep(
        pairs
        | f"Files({folder})" >> beam.Flatten()
        | f"Copy({folder})" >> MapUnits(copy, job.runner.threads)
    )
