"""The stages from samples with photos to those that the dataset keeps."""

from imgsum.annotators.backends import Backend
from imgsum.pipeline.asking import ask
from imgsum.pipeline.job import Job
from imgsum.pipeline.stage import Plan, Stage
from imgsum.schemas.settings.google import LIKELIHOODS
from imgsum.storage.units import MARKER, PROBES, SAMPLES, SHOP_PAGES
from imgsum.transforms.annotate import ReadAnswers, photo_questions
from imgsum.transforms.assemble import CapSites, Deduplicate, RemoveBlocked, SplitBySite
from imgsum.transforms.base import Transform, in_turn
from imgsum.transforms.describe import CleanCaptions, caption_questions
from imgsum.transforms.ground import KeepGrounded, KeepSafe
from imgsum.transforms.tables import MAX_FILES

# Grounding may run the text model, so its units are small.
_SAMPLES_A_UNIT = 64


def caption(job: Job, selected: Stage, described: Stage, language: Backend) -> Stage:
    answered = ask(job, "captions", language, selected, SAMPLES, caption_questions)

    def lay_out(plan: Plan) -> None:
        answers = plan.pipeline | ReadAnswers(job.root, language)
        inputs = plan.read(SAMPLES, selected), plan.read(SHOP_PAGES, described), answers
        plan.write_samples(inputs | CleanCaptions(job.settings))

    return job.run(job.stage("caption", answered), "Cleaning captions", lay_out)


def annotate(job: Job, source: Stage, vision: Backend, what: str = "photos") -> Stage:
    answered = ask(job, what, vision, source, SAMPLES, photo_questions)
    settings = job.settings
    if vision.meter:
        safety = settings.safety.model_copy(
            update={"threshold": LIKELIHOODS[settings.google.adult]}
        )
        settings = settings.model_copy(update={"safety": safety})

    def lay_out(plan: Plan) -> None:
        answers = plan.pipeline | ReadAnswers(job.root, vision)
        safe = (plan.read(SAMPLES, source), answers) | KeepSafe(settings)
        plan.write_samples(safe, max(_SAMPLES_A_UNIT, source.counts[SAMPLES.name] // MAX_FILES))

    stage = job.stage(f"safe-{what}", answered, settings.safety.threshold)
    return job.run(stage, "Checking safety", lay_out)


def ground(job: Job, annotated: Stage, embedder: Backend | None) -> Stage:
    stage = job.stage("ground", annotated, job.settings.grounding)

    def lay_out(plan: Plan) -> None:
        grounding = KeepGrounded(
            job.root, stage.folder, job.settings, embedder, pool=job.runner.threads
        )
        plan.keep(plan.holding(annotated, SAMPLES) | grounding)

    batches = sum(unit.has(SAMPLES) for unit in annotated.units())
    return job.run(
        stage, "Grounding", lay_out, job.files_made(stage.folder, MARKER, "batches", batches)
    )


def assemble(job: Job, grounded: Stage, probed: Stage) -> Stage:
    settings = job.settings

    def lay_out(plan: Plan) -> None:
        samples = plan.read(SAMPLES, grounded)
        steps: list[Transform] = [Deduplicate()]
        if job.block:
            samples = samples, plan.read(PROBES, probed)
            steps.insert(0, RemoveBlocked(job.block, settings))
        if settings.sites.max_groups:
            steps.append(CapSites(settings.sites.max_groups))
        plan.write_samples(in_turn(samples, *steps, SplitBySite(settings)))

    block = job.block and job.block.removeprefix(job.root)
    stage = job.stage("assemble", grounded, block, settings.sites.max_groups, settings.split)
    return job.run(stage, "Removing duplicates and splitting", lay_out)
