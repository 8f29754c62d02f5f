"""The rules that look across the whole dataset, and its files."""

from typing import Any

import apache_beam as beam

from imgsum.engine.jobs import Checkpoint
from imgsum.pipeline.step import Flow, step
from imgsum.report.survey import Survey
from imgsum.schemas.drops import Drop
from imgsum.storage.work_tables import PROBES, SHARDS, TABLE_FILES, kept
from imgsum.transforms.block import RemoveBlocked
from imgsum.transforms.duplicates import CapSites, KeepSplits, OneGroupAListing, SplitBySite
from imgsum.transforms.merge import MergeTables
from imgsum.transforms.shards import WriteShards


def staging(job: Checkpoint) -> str:
    """Where the new dataset waits until it is whole."""
    return job.path("dataset")


@step(
    version=2,
    settings=["block", "groups.min_images"],
    reasons=[Drop.BLOCKED, Drop.TOO_FEW_IMAGES],
    when=lambda build: build.block,
)
def block_list(flow: Flow) -> None:
    """Removes the pages and photos that the block list names, and copies of those photos."""
    flow.apply("Block", RemoveBlocked(flow.build.block or "", flow.settings), flow.read(PROBES))


@step(
    version=4,
    settings=["split", "groups.min_images"],
    reasons=[Drop.IMAGE_REPEATED, Drop.HELD_OUT_PHOTO, Drop.TOO_FEW_IMAGES, Drop.DUPLICATE],
    columns=["id"],
    prepare=lambda build: build.keeps_splits,
)
def splits(flow: Flow) -> None:
    """Splits by site, takes held-out photos and their copies out of training, and deduplicates."""
    split = KeepSplits if flow.build.keeps_splits else SplitBySite
    flow.apply("Split", split(flow.settings))


@step(version=2, reasons=[Drop.DUPLICATE])
def one_group_a_listing(flow: Flow) -> None:
    """Keeps the largest of a listing's sortings, filters and URLs."""
    flow.apply("Listings", OneGroupAListing())


@step(
    settings=["sites.max_groups"],
    reasons=[Drop.SITE_CAP],
    when=lambda build: build.settings.sites.max_groups,
)
def site_cap(flow: Flow) -> None:
    """Keeps at most so many groups of a site."""
    flow.apply("Cap", CapSites(flow.settings.sites.max_groups or 0))


@step(settings=["output"])
def shards(flow: Flow) -> None:
    """Writes the shards, pages/ and audit/, and gathers what the report shows."""
    build, job = flow.build, flow.plan.checkpoint
    write = WriteShards(flow.root, flow.settings, folder=staging(job), added=build.added_columns)
    flow.plan.write(SHARDS, flow.rows | write)
    flow.plan.count("Kept", flow.rows, kept)
    survey = Survey(flow.root, build.block, job.folder, flow.settings)
    flow.plan.keep((_write_tables(flow), flow.rows) | survey)
    flow.table = None


@step()
def tables(flow: Flow) -> None:
    """Writes pages/ and audit/."""
    _write_tables(flow)


def _write_tables(flow: Flow) -> Any:
    plan = flow.plan
    units = [plan.units_of("earlier", *flow.build.done), *flow.write_audit()]
    every = units | "EveryUnit" >> beam.Flatten()
    plan.write(TABLE_FILES, every | MergeTables(flow.root, staging(plan.checkpoint)))
    return every
