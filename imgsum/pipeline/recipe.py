"""Every step of a build, in order. A job ends only where expensive work must be kept."""

from collections.abc import Sequence

from imgsum.pipeline.step import Job, Step
from imgsum.pipeline.steps import annotate, fetch, load, pages, photos, publish
from imgsum.storage.work_tables import SAMPLES


def recipe(own: Sequence[Step], with_photos: bool = True) -> list[Job]:
    def yours(*kinds: str) -> list[Step]:
        return [step for step in own if step.own in kinds]

    judge_pages = [
        pages.scan,
        pages.newest_captures,
        pages.categories,
        pages.summaries,
        *yours("page"),
        pages.page_captions,
        pages.list_pages,
    ]
    if not with_photos:
        return [
            Job("pages", "Scanning", judge_pages),
            Job("publish", "Writing", [publish.tables]),
        ]
    find_photos = [fetch.fetch, photos.choose_photos, photos.captions]
    judge_photos = [*yours("photo"), annotate.safety, annotate.google_safety, annotate.grounding]
    return [
        Job("pages", "Scanning", [*judge_pages, pages.propose]),
        Job("photos", "Reading photos", find_photos, SAMPLES),
        Job("annotate", "Annotating photos", judge_photos, SAMPLES),
        *last_jobs(yours("group", "pair")),
    ]


def export_recipe(
    read: Step, restores: bool, resize: Step | None, own: Sequence[Step]
) -> list[Job]:
    jobs = [Job("load", "Reading the datasets", [read])]
    if resize:
        restoring = [fetch.fetch, load.restore] if restores else []
        jobs.append(Job("photos", "Reading photos", [*restoring, resize], SAMPLES))
    return [*jobs, *last_jobs(own)]


def last_jobs(own: Sequence[Step]) -> list[Job]:
    last_steps = [
        publish.block_list,
        *own,
        publish.splits,
        publish.one_group_a_listing,
        publish.site_cap,
        publish.shards,
    ]
    return [
        Job("removals", "Finding what is to be removed", [publish.find_blocked], SAMPLES),
        Job("publish", "Writing", last_steps, SAMPLES),
    ]
