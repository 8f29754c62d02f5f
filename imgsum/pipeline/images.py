"""The stages from pages to the samples whose photos are at hand."""

from dataclasses import dataclass

import apache_beam as beam

from imgsum.fetch.units import FETCHED
from imgsum.pipeline.job import Job, remove_work
from imgsum.pipeline.stage import Plan, Stage
from imgsum.storage import files
from imgsum.storage.units import (
    ALIASES,
    CAPTURES,
    FETCH_LOG,
    MARKER,
    PARTS,
    PROBES,
    SAMPLES,
    SHOP_PAGES,
)
from imgsum.transforms.base import Rows
from imgsum.transforms.fetch import capture_of
from imgsum.transforms.locate import LocateImages
from imgsum.transforms.probe import ChoosePhotos, ProbeImages
from imgsum.transforms.propose import ProposeSamples, found_on
from imgsum.transforms.tables import ReadFolder
from imgsum.workers.probe import PROBE_FOLDER


@dataclass(frozen=True)
class Crawl:
    """Where images may be."""

    scans: list[Stage]
    fetch_logs: list[str]


def propose(job: Job, described: Stage) -> Stage:
    settings = job.settings

    def lay_out(plan: Plan) -> None:
        pages = plan.read(SHOP_PAGES, described)
        plan.count("Found", pages, lambda page: found_on(page, settings))
        plan.write_samples(pages | ProposeSamples(settings))

    stage = job.stage("propose", described, settings.groups.min_images, settings.alt_text)
    return job.run(stage, "Listing wanted photos", lay_out)


def located(job: Job, plan: Plan, samples: Rows, crawl: Crawl) -> Rows:
    captures = plan.read(CAPTURES, *crawl.scans)
    if crawl.fetch_logs:
        log = plan.pipeline | ReadFolder(files.join(job.root, FETCHED), FETCH_LOG)
        captures = (captures, log | beam.Map(capture_of)) | "WithFailures" >> beam.Flatten()
    has_aliases = any(scan.counts[ALIASES.name] for scan in crawl.scans)
    hops = job.settings.images.max_redirects if has_aliases else 0
    return (samples, captures, plan.read(ALIASES, *crawl.scans)) | LocateImages(hops)


def probe(job: Job, proposed: Stage, crawl: Crawl) -> Stage:
    def lay_out(plan: Plan) -> None:
        captures = located(job, plan, plan.read(SAMPLES, proposed), crawl)
        plan.write(CAPTURES, captures | "Failed" >> beam.Filter(lambda capture: capture.failure))
        parts = plan.read(PARTS, *crawl.scans)
        plan.keep(
            (captures, parts) | ProbeImages(job.root, job.settings, pool=job.runner.processes)
        )

    stage = job.stage("probe", proposed, *crawl.scans, crawl.fetch_logs, job.settings.images)
    gauge = job.files_made(PROBE_FOLDER, MARKER, "parts", None)
    return job.run(stage, "Reading photos", lay_out, gauge)


def select(job: Job, proposed: Stage, probed: Stage) -> Stage:
    def lay_out(plan: Plan) -> None:
        samples = plan.read(SAMPLES, proposed)
        found = plan.read(PROBES, probed), plan.read(CAPTURES, probed)
        plan.write_samples((samples, *found) | ChoosePhotos(job.settings))

    stage = job.stage("select", probed, job.settings.groups, job.settings.strict)
    return job.run(stage, "Choosing photos", lay_out)


def prune_packs(job: Job, probed: Stage) -> None:
    """Packs are the bulk of the work folder, so those of earlier settings go."""
    used = {files.name_of(unit.prefix) for unit in probed.units()}
    stored = files.listing(files.join(job.root, PROBE_FOLDER))
    remove_work([path for path in stored if files.name_of(path).partition(".")[0] not in used])
