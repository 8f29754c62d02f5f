"""The stages from crawl files to summarized pages."""

from functools import partial

import apache_beam as beam

from imgsum.annotators.backends import Backend
from imgsum.pipeline.asking import ask
from imgsum.pipeline.job import Job
from imgsum.pipeline.stage import Plan, Stage
from imgsum.schemas.crawl import Part
from imgsum.storage import files
from imgsum.storage.tables import write_table
from imgsum.storage.units import AUDIT, MARKER, PARTS, SHOP_PAGES, Unit
from imgsum.transforms.annotate import ReadAnswers
from imgsum.transforms.base import Rows
from imgsum.transforms.describe import (
    ClassifyPages,
    SummarizeTitles,
    page_questions,
    title_questions,
)
from imgsum.transforms.scan import ScanParts
from imgsum.workers.scan import part_id, scan_folder


def scan(job: Job, parts: list[Part], name: str = "scan") -> Stage:
    folder = scan_folder(job.settings)
    stage = job.stage(name, folder, [part_id(part) for part in parts])
    if stage.is_done:
        return stage
    # Through a file, since 90,000 paths would not fit in a Dataflow job's graph.
    listed = Unit(f"{stage.folder}/all", {PARTS.name: len(parts)})
    largest_first = sorted(parts, key=lambda part: -part.size)
    write_table(listed.path(job.root, PARTS), Part, largest_first)

    def lay_out(plan: Plan) -> None:
        root = job.root
        start: Rows = plan.pipeline | beam.Impulse() | "Listed" >> beam.Map(lambda _: listed)
        plan.keep(start)
        plan.keep(
            start
            | "Parts" >> beam.FlatMap(lambda unit: unit.rows(root, PARTS))
            | ScanParts(root, job.settings, pool=job.runner.processes)
        )

    scanned = set(map(files.name_of, files.listing(files.join(job.root, folder), suffix=MARKER)))
    new = [part for part in parts if part_id(part) + MARKER not in scanned]
    new_files, all_files = (len({part.path for part in some}) for some in (new, parts))
    label = (
        f"Scanning {new_files:,} of {all_files:,} {'input' if name == 'scan' else 'fetched'} files"
    )
    return job.run(stage, label, lay_out, job.files_made(folder, MARKER, "parts", len(new)))


def classify(job: Job, scanned: Stage, classifier: Backend) -> Stage:
    """Leaves the shop pages for `describe`, which audits those that this stage refuses."""
    settings = job.settings
    questions = partial(page_questions, settings=settings)
    with_pairs = settings.alt_text.enabled
    answered = ask(job, "pages", classifier, scanned, SHOP_PAGES, questions, with_pairs)

    def lay_out(plan: Plan) -> None:
        answers = plan.pipeline | ReadAnswers(job.root, classifier)
        pages = (plan.read(SHOP_PAGES, scanned), answers) | ClassifyPages(settings)
        plan.write(SHOP_PAGES, pages, rows_per_file=10_000)

    accepted = settings.google.categories, settings.google.min_category
    return job.run(job.stage("classify", answered, *accepted), "Classifying pages", lay_out)


def describe(job: Job, scanned: Stage, language: Backend) -> Stage:
    answered = ask(job, "titles", language, scanned, SHOP_PAGES, title_questions)

    def lay_out(plan: Plan) -> None:
        answers = plan.pipeline | ReadAnswers(job.root, language)
        pages = (plan.read(SHOP_PAGES, scanned), answers) | SummarizeTitles(job.settings)
        plan.write(SHOP_PAGES, pages, rows_per_file=10_000)
        dropped = pages | "Dropped" >> beam.FlatMap(
            lambda p: [p.audit_row()] if p.drop_reason else []
        )
        plan.write(AUDIT, dropped)

    stage = job.stage("describe", answered, job.settings.summary, job.settings.google.profanity)
    return job.run(stage, "Summarizing titles", lay_out)
