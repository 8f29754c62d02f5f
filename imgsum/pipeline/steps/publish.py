"""The rules that look across the whole dataset, and its files."""

from dataclasses import replace
from typing import Any

import apache_beam as beam

from imgsum.engine.jobs import Checkpoint
from imgsum.pipeline.step import Build, Flow, step
from imgsum.schemas.drops import Drop
from imgsum.storage import files
from imgsum.storage.block_file import stored_block_list
from imgsum.storage.work_tables import (
    JUDGED_PAGES,
    LOADED_PAGES,
    MATCHES,
    OTHER_PAGES,
    PROBES,
    SHARDS,
    TABLE_FILES,
    kept,
)
from imgsum.transforms.block import FindBlocked, unblocked
from imgsum.transforms.duplicates import CapSites, KeepSplits, OneGroupAListing, SplitBySite
from imgsum.transforms.merge import MergeTables
from imgsum.transforms.outcomes import ApplyRule
from imgsum.transforms.release import PagesOfRows
from imgsum.transforms.shards import WriteShards
from imgsum.transforms.survey.step import Survey


def staging(job: Checkpoint) -> str:
    """Where the new dataset waits until it is whole."""
    return job.path("dataset")


@step(
    when=lambda build: build.block, prepare=lambda build: build.block and files.name_of(build.block)
)
def find_blocked(flow: Flow) -> None:
    """Finds the other sizes and copies of blocked photos, and blocked listings' other URLs."""
    tables = [LOADED_PAGES] if flow.build.is_release else [JUDGED_PAGES, OTHER_PAGES]
    pages = [flow.read(table) for table in tables] | "Pages" >> beam.Flatten()
    inputs = flow.rows, flow.read(PROBES), pages
    flow.plan.write(MATCHES, inputs | FindBlocked(flow.build.block or "", flow.build.is_release))


def _remember_matches(build: Build) -> None:
    matches = {row for unit in build.done[-1].units() for row in unit.rows(build.root, MATCHES)}
    build.removing = replace(build.removing, block=build.removing.block.with_matches(matches))
    build.removing.store()


@step(
    version=3,
    settings=["block", "groups.min_images"],
    reasons=[Drop.BLOCKED, Drop.TOO_FEW_IMAGES],
    when=lambda build: build.block,
    prepare=_remember_matches,
)
def block_list(flow: Flow) -> None:
    """Removes the pages and photos that the block list stands for."""
    path, limits = flow.build.block, flow.settings.groups
    flow.apply(
        "Block", ApplyRule(lambda sample: unblocked(sample, stored_block_list(path), limits))
    )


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
    plan, build = flow.plan, flow.build
    units = [plan.units_of("earlier", *build.done), *flow.write_audit()]
    if build.is_release:
        units.append(plan.write(OTHER_PAGES, (flow.read(LOADED_PAGES), flow.rows) | PagesOfRows()))
    every = units | "EveryUnit" >> beam.Flatten()
    # An export's tables name nothing but its rows as it is.
    block = None if build.is_release else build.block
    plan.write(TABLE_FILES, every | MergeTables(flow.root, staging(plan.checkpoint), block))
    return every
