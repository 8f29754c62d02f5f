"""Runs a recipe in a folder, and puts its result in place of the dataset that was there."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from imgsum.engine.cache import CACHES
from imgsum.engine.failures import one_line_errors
from imgsum.engine.jobs import CHECKPOINTS
from imgsum.engine.progress import note
from imgsum.fetch.store import fetched_files, is_of_format_1
from imgsum.filters.opt_out import signals_checked
from imgsum.pipeline.balance import check_files, kept_counts
from imgsum.pipeline.estimate import estimate
from imgsum.pipeline.execute import ActiveJob, execute
from imgsum.pipeline.folder import claimed
from imgsum.pipeline.install import install
from imgsum.report.write import write_descriptions
from imgsum.schemas.columns import written_columns
from imgsum.schemas.drops import Kind
from imgsum.schemas.errors import DamagedWorkError
from imgsum.schemas.manifest import Manifest, Tally
from imgsum.schemas.settings.tasks import chosen_tasks
from imgsum.schemas.version import VERSION
from imgsum.storage import files
from imgsum.storage.units import Table, remove_work
from imgsum.storage.work_tables import CAPTURES, SHARDS, TABLE_FILES
from imgsum.tasks.probe import PROBE_FOLDER
from imgsum.tasks.scan import SCANS, scan_folder
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.fetched import repair_downloads
from imgsum.transforms.custom import UNBLURRED_STEP_CACHES
from imgsum.transforms.shards import staging
from imgsum.transforms.survey.step import read_findings

_ATTEMPTS = 3


def make_dataset(
    jobs: Sequence[ActiveJob],
    build: Build,
    described: Manifest,
    fingerprint: Callable[[], str],
) -> Manifest:
    """Runs the jobs and installs their dataset. `described` is its manifest without the results."""
    root = build.root
    with claimed(root, build.retry_failed) as (build.check_lock, build.retries):
        build.removing.store()
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                with one_line_errors():
                    manifest = _staged(jobs, build, described)
                break
            except DamagedWorkError as error:
                if attempt == _ATTEMPTS:
                    raise DamagedWorkError(f"{error}, again: check the disk") from error
                # Only the jobs' results are deleted. Scans, probes and annotations are checked as
                # they are reused, so intact ones are not made again.
                note(f"{error}: redoing the work that depends on it.")
                remove_work(files.listing(files.join(root, CHECKPOINTS)))
                build.done, build.spent = [], Counter()
        made = fingerprint()
        manifest = manifest.model_copy(update={"fingerprint": made, "id": manifest.id or made})
        build.check_lock()
        manifest = install(root, staging(build.done[-1]), manifest)
        _prune(build, manifest)
        build.removing.report()
        return manifest


def _staged(jobs: Sequence[ActiveJob], build: Build, described: Manifest) -> Manifest:
    if described.command == "build":
        repair_downloads(build)
    execute(jobs, build)
    root, last, counts = build.root, build.done[-1], build.counts
    results = {
        "tool_version": VERSION,
        "format": build.settings.output.format,
        "damaged_inputs": sorted(_under(counts, "damaged/")),
        "counts": _tallies(counts, last.counts, described),
        "tasks": {t.value: counts[f"task/{t}"] for t in chosen_tasks(build.settings.output.tasks)},
        "images_in_crawl": counts[CAPTURES.name],
        "recoverable": _under(counts, "recoverable/"),
        "llm_answers": _under(counts, "llm/"),
        "steps": described.steps + [step.record for job in jobs for step in job.steps],
        "photos_replaced": described.photos_replaced + counts["replaced"],
        "added_columns": build.added_columns,
        "columns": written_columns(build.settings.output, build.added_columns),
    }
    listings: dict[str, Table[Any]] = {"shards": SHARDS, "files": TABLE_FILES}
    for name, table in listings.items():
        rows = (row for unit in last.units() for row in unit.rows(root, table))
        results[name] = sorted(rows, key=lambda row: row.path)
    if not described.is_export:
        fetched = bool(fetched_files(root)), is_of_format_1(root)
        results["signals"] = signals_checked(*fetched, has_block_list=bool(build.block))
    manifest = build.removing.hidden_in(described.model_copy(update=results))
    check_files(manifest, counts)
    manifest = manifest.model_copy(update={"estimate": estimate(build, manifest)})
    if manifest.command == "build":
        write_descriptions(root, staging(last), manifest, read_findings(root, last.units()))
    return manifest


def _tallies(total: Counter[str], last: Counter[str], described: Manifest) -> dict[Kind, Tally]:
    of_pages = [] if described.is_export else [Kind.RECORD, Kind.PAGE]
    of_samples = [Kind.IMAGE, Kind.GROUP, Kind.PAIR] if described.command == "build" else []
    of_samples += [Kind.VIEW, Kind.PRODUCT] if of_samples and described.is_full else []
    kept = kept_counts(last, total)
    return {
        kind: Tally(
            found=total[f"found/{kind}"],
            kept=kept[kind],
            dropped=_under(total, f"dropped/{kind}/"),
        )
        for kind in (*of_pages, *of_samples)
    }


def _under(counts: Counter[str], prefix: str) -> dict[str, int]:
    """The counts whose keys start with a prefix, the largest first."""
    ordered = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return {key.removeprefix(prefix): n for key, n in ordered if key.startswith(prefix)}


def _prune(build: Build, manifest: Manifest) -> None:
    """Deletes stored work that is out of date. Annotations and downloads stay, and so do scans of
    other inputs that were made with the same settings."""
    build.removing.prune()
    root, jobs = build.root, build.done[:-1]
    used = {job.folder for job in jobs} | {scan_folder(build.settings)}
    for parent in (CHECKPOINTS, SCANS):
        start = files.join(root, parent, "")
        names = {path.removeprefix(start).partition("/")[0] for path in files.listing(start)}
        for folder in (start + name for name in names if f"{parent}/{name}" not in used):
            remove_work(files.listing(folder))
            files.remove_folder(folder)
    if manifest.is_blurred:
        start = files.join(root, CACHES, UNBLURRED_STEP_CACHES)
        remove_work(p for p in files.listing(files.join(root, CACHES)) if p.startswith(start))
    if manifest.command == "build":
        packs = {files.name_of(unit.prefix) for job in jobs for unit in job.units()}
        stored = files.listing(files.join(root, PROBE_FOLDER))
        remove_work(path for path in stored if files.name_of(path).partition(".")[0] not in packs)
