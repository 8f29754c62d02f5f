"""A scan or a build, from its inputs to its manifest."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from imgsum.annotators.backends import Backend, choose_backends, embedding_of
from imgsum.archives.inputs import find_parts
from imgsum.fetch.units import FETCHED
from imgsum.pipeline import fetching, images, pages, samples
from imgsum.pipeline.capacity import photos_expected, photos_found, warn_if_too_large
from imgsum.pipeline.failures import one_line_errors
from imgsum.pipeline.folder import WORK, claimed, has_work, output_root
from imgsum.pipeline.job import Job
from imgsum.pipeline.progress import note
from imgsum.pipeline.publish import DESCRIPTIONS, publish
from imgsum.pipeline.runner import choose_runner
from imgsum.pipeline.stage import Stage
from imgsum.schemas.crawl import Part
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.errors import UsageError
from imgsum.schemas.ids import digest
from imgsum.schemas.manifest import Manifest, Tally
from imgsum.schemas.settings import Settings
from imgsum.schemas.version import VERSION
from imgsum.storage import files
from imgsum.storage.block_file import read_block_text
from imgsum.storage.manifest import find_manifest, write_manifest
from imgsum.storage.units import CAPTURES


@dataclass(frozen=True)
class Built:
    """A build whose shards are written, and whose manifest is not yet."""

    job: Job
    manifest: Manifest
    assembled: Stage
    """Holds the kept samples."""
    audited: list[Stage]
    """Every stage that drops something, in order."""


@dataclass(frozen=True)
class Request:
    command: Literal["scan", "build"]
    inputs: Sequence[str]
    out: str | os.PathLike[str]
    settings: Settings
    workers: int | None = None
    beam_flags: Sequence[str] = ()
    retry_failed: bool = False
    before_manifest: Callable[[Built], None] = lambda built: None


@dataclass(frozen=True)
class _Sources:
    """All that decides the result, besides the settings."""

    parts: list[Part]
    backends: dict[str, Backend]
    block_text: str | None

    def fingerprint(self, request: Request, root: str) -> str:
        models = {role: backend.identity for role, backend in self.backends.items()}
        given = request.command, request.settings, self.parts, models, self.block_text
        return digest(VERSION, *given, fetching.fetched_files(root))


def run(request: Request) -> Manifest:
    with one_line_errors():
        runner = choose_runner(request.beam_flags, request.workers)
        runner.check_storage(request.inputs, os.fspath(request.out))
        root = output_root(request.out)
        sources = _find_sources(request, root)
        runner.check_reaches([root, *(part.path for part in sources.parts)])
        if finished := _finished(request, root, sources):
            note(f"Nothing to do: {root} is up to date.")
            return finished
        for backend in sources.backends.values():
            if backend.meter:
                backend.open().check()
        with claimed(root, request.retry_failed) as (check_lock, retries):
            job = Job(root, request.settings, runner, check_lock, retries, request.retry_failed)
            return _run_stages(job, request, sources)


def _find_sources(request: Request, root: str) -> _Sources:
    """Whatever can be wrong with a call shows here, before any work."""
    settings, is_build = request.settings, request.command == "build"
    if not request.inputs:
        raise UsageError("no input was given")
    parts = find_parts(request.inputs, settings.input)
    # An input folder may hold the output folder, and so its downloads.
    parts = [p for p in parts if not p.path.startswith(files.join(root, FETCHED, ""))] or parts
    block_text = read_block_text(settings.block) if settings.block and is_build else None
    return _Sources(parts, choose_backends(settings, is_build), block_text)


def _finished(request: Request, root: str, sources: _Sources) -> Manifest | None:
    """The folder's manifest, if this request would only make the same again."""
    earlier = find_manifest(root)
    if earlier is None:
        return None
    if earlier.command == "build" and request.command == "scan":
        raise UsageError(f"{root} holds a built dataset, which a scan would replace")
    if earlier.fingerprint == sources.fingerprint(request, root) and not request.retry_failed:
        sizes = {p: n for t in ("groups", "alt_text") for p, n in files.walk(files.join(root, t))}
        whole = all(sizes.get(files.join(root, s.path)) == s.bytes for s in earlier.shards)
        described = DESCRIPTIONS if request.command == "build" and has_work(root) else ()
        whole &= all(files.exists(files.join(root, name)) for name in described)
        if whole and all(files.listing(files.join(root, t)) for t in ("pages", "audit")):
            return earlier
    elif not has_work(root):
        raise UsageError(
            f"{root} holds a dataset made from other inputs or settings, and no work folder "
            "to make it again: choose another output folder"
        )
    if earlier.settings.get("block") and not request.settings.block:
        note(f"Warning: the block list of the last run ({earlier.settings['block']}) is not given.")
    return None


def _run_stages(job: Job, request: Request, sources: _Sources) -> Manifest:
    if request.command == "build":
        warn_if_too_large(job.runner, photos_expected(sources.parts))
    scanned = pages.scan(job, sources.parts)
    warn_if_too_large(job.runner, photos_found(scanned))
    classifier = sources.backends.get("categories")
    shops = pages.classify(job, scanned, classifier) if classifier else scanned
    described = pages.describe(job, shops, sources.backends["language"])
    audited = [scanned, described]
    assembled = probed = None
    crawl = images.Crawl([scanned], [])
    if request.command == "build":
        job.block = _store_block_list(job.root, sources.block_text)
        proposed = images.propose(job, described)
        if job.settings.fetch.enabled or (job.retry_failed and fetching.fetched_files(job.root)):
            fetching.fetch(job, scanned, proposed)
        crawl = fetching.with_fetched(job, scanned)
        probed = images.probe(job, proposed, crawl)
        audited += [proposed, images.select(job, proposed, probed)]
        audited += _judge(job, audited[-1], described, sources.backends)
        assembled = samples.assemble(job, audited[-1], probed)
        audited.append(assembled)
    shards = publish(job, scanned, described, audited, assembled)
    vision = sources.backends.get("vision")
    manifest = Manifest(
        tool_version=VERSION,
        command=request.command,
        fingerprint=sources.fingerprint(request, job.root),
        settings=job.settings.model_dump(mode="json"),
        models={role: backend.identity for role, backend in sources.backends.items()},
        embedding=embedding_of(vision) if vision else None,
        inputs=list(dict.fromkeys(part.path for part in sources.parts)),
        damaged_inputs=sorted(_under(scanned.counts, "damaged/")),
        format=job.settings.output.format,
        counts=_tallies(audited, assembled),
        images_in_crawl=sum(scan.counts[CAPTURES.name] for scan in crawl.scans),
        shards=shards,
    )
    if assembled:
        request.before_manifest(Built(job, manifest, assembled, audited))
    if probed:
        job.prune()
        images.prune_packs(job, probed)
    job.check_lock()
    write_manifest(job.root, manifest)
    return manifest


def _judge(
    job: Job, selected: Stage, described: Stage, backends: dict[str, Backend]
) -> list[Stage]:
    captioned = samples.caption(job, selected, described, backends["language"])
    checked = [samples.annotate(job, captioned, backends["vision"])]
    if google := backends.get("google-vision"):
        checked.append(samples.annotate(job, checked[0], google, "google-photos"))
    embedder = None if google or job.settings.strict else backends["vision"]
    grounded = samples.ground(job, checked[-1], embedder)
    return [captioned, *checked, grounded]


def _store_block_list(root: str, text: str | None) -> str | None:
    """Workers may not share the launcher's disk, so they read a copy."""
    if text is None:
        return None
    path = files.join(root, WORK, "block", f"{digest(text)}.txt")
    files.write(path, text.encode())
    return path


def _tallies(audited: list[Stage], assembled: Stage | None) -> dict[Kind, Tally]:
    """`found` and `kept` are counted apart from the drops, so their sum is a real check."""
    every = [stage.counts for stage in audited]
    total = sum(every, Counter())
    kept = {Kind.RECORD: every[0]["kept/record"], Kind.PAGE: every[1]["kept/page"]}
    if assembled:
        last = assembled.counts
        kept |= {
            Kind.IMAGE: last["photos/group"],
            Kind.GROUP: last["kept/group"],
            Kind.PAIR: last["kept/pair"],
        }
    return {
        kind: Tally(
            found=total[f"found/{kind}"],
            kept=count,
            dropped={Drop(r): n for r, n in _under(total, f"dropped/{kind}/").items()},
        )
        for kind, count in kept.items()
    }


def _under(counts: Counter[str], prefix: str) -> dict[str, int]:
    """The counts whose keys start with a prefix, the largest first."""
    ordered = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return {key.removeprefix(prefix): n for key, n in ordered if key.startswith(prefix)}
