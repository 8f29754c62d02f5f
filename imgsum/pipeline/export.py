"""An export: a new dataset from published ones, by the build's own last steps."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any

from imgsum import recipe
from imgsum.engine.progress import note
from imgsum.extract.images.faces import check_can_blur
from imgsum.fetch.store import FETCHED
from imgsum.pipeline import datasets
from imgsum.pipeline.execute import versions_of
from imgsum.pipeline.folder import WORK, claimed, has_work
from imgsum.pipeline.publishing import make_dataset
from imgsum.pipeline.replacing import as_successor, check_apart, up_to_date
from imgsum.pipeline.run import Call, plan_jobs, started, take_custom_steps
from imgsum.schemas.drops import TRANSIENT
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.ids import digest
from imgsum.schemas.manifest import FIT_VERSION, Manifest
from imgsum.schemas.shards import DETECTED_COLUMNS, TABLES, shard_schema
from imgsum.storage import files
from imgsum.storage.shards.conditions import ids_where
from imgsum.tasks.load import Loading
from imgsum.transforms.common.build import Build, Export
from imgsum.transforms.common.removals import remembered, removing
from imgsum.transforms.detect import DetectFacesAndText


@dataclass(frozen=True)
class Selection:
    keep_groups: str | None = None
    keep_pairs: str | None = None
    max_side: int | None = None
    keep_products: str | None = None


def export(call: Call, given: Mapping[str, Any], selection: Selection) -> Manifest:
    """Runs an export. `given` holds only the settings that the user has set."""
    with started(call) as build:
        sources = datasets.read_sources(call.inputs)
        check_apart(build.root, sources)
        build.runner.check_reaches([build.root, *(source.folder for source in sources)])
        settings = build.settings = datasets.export_settings(sources, given)
        applied = [remembered(source.folder, source.manifest) for source in sources]
        build.removing = removing(build.root, settings, applied)
        holds_removed = any(
            build.removing.block - block or source.manifest.removals != len(block.entries)
            for source, block in zip(sources, applied, strict=True)
        )
        build.added_columns = datasets.added_columns(sources)
        take_custom_steps(build, call)
        if refused := next((s for s in build.custom_steps if s.kind == "page"), None):
            raise UsageError(f"the step {refused.name}: an export takes no page steps")
        build.export = _work_of(sources, build, selection)
        if build.export.to_blur:
            check_can_blur()
        jobs = plan_jobs(recipe.EXPORT, build)
        read = [(file.path, file.sha256) for file in build.export.files]
        fingerprint = digest(given, selection, build.removing.key, versions_of(jobs, build), read)
        described = datasets.described(sources, settings, build.removing.block)
        if manifest := up_to_date(build, fingerprint):
            build.removing.report()
        else:
            described = as_successor(build, described, fingerprint, sources)
            with _no_trace_if_stopped(build) if holds_removed else nullcontext():
                manifest = make_dataset(jobs, build, described, lambda: fingerprint)
        _leave_only_the_release(build, manifest, holds_removed)
        return manifest


def _work_of(sources: Sequence[datasets.Source], build: Build, selection: Selection) -> Export:
    settings, restores = build.settings, _check_pixels(sources, build, selection)
    has_pixels = datasets.has_all_pixels(sources, settings)
    # Formats 1 and 2 stored photos with all their metadata.
    strips = has_pixels and any(source.manifest.format_version < 3 for source in sources)
    numbered = {str(place): source for place, source in enumerate(sources)}
    blurred = numbered if settings.images.blur_faces else {}
    unblurred = frozenset(n for n, source in blurred.items() if not source.is_blurred)
    downloaded = frozenset(n for n, source in blurred.items() if restores and not source.has_pixels)
    edits_photos = bool(unblurred) or any(step.kind == "photo" for step in build.custom_steps)
    resizes = restores or strips or bool(selection.max_side or unblurred)
    # A release without photos may have been exported from a dataset that had no detections.
    lacks_detections = edits_photos or restores or not all(s.has_detections for s in sources)
    detects = has_pixels and lacks_detections and DetectFacesAndText.options_in(settings).enabled
    of_steps = (c.name for step in build.custom_steps for c in step.columns if c.of == "photo")
    loading = Loading(
        build.root,
        build.block,
        _conditions(selection, build),
        build.added_columns,
        needs_pixels=settings.output.pixels or resizes or detects or bool(build.custom_steps),
        # Copies are searched for in all of the datasets or in none.
        finds_copies=has_pixels,
        filled=sorted({*of_steps, *(DETECTED_COLUMNS if detects else ())}),
    )
    return Export(
        list(datasets.source_files(sources)),
        loading,
        keeps_splits=datasets.keeps_splits(sources, settings),
        restores=restores,
        resizes=resizes,
        max_side=selection.max_side,
        checks_hashes=restores and any(source.manifest.photos_replaced for source in sources),
        to_blur=unblurred | downloaded,
        unblurred=unblurred,
        detects=detects,
        edits_photos=edits_photos,
        embedding=sources[0].manifest.embedding,
        has_new_fits=any(source.manifest.fit_version == FIT_VERSION for source in sources),
    )


def _check_pixels(sources: Sequence[datasets.Source], build: Build, selection: Selection) -> bool:
    """Raises if the export needs photos that a dataset lacks. Returns whether to download them."""
    settings, max_side = build.settings, selection.max_side
    if max_side is not None and max_side < 16:
        raise UsageError(f"--max-side {max_side}: should be at least 16")
    bare = next((source for source in sources if not source.has_pixels), None)
    if bare and not settings.fetch.enabled and (settings.output.pixels or max_side):
        other = "leave out --max-side" if max_side else "--no-pixels to leave all photos out"
        raise UsageError(f"{bare.folder} holds no photos: add --fetch to restore them, or {other}")
    step = next((step for step in build.custom_steps if step.kind == "photo"), None)
    if bare and step and not settings.fetch.enabled:
        raise UsageError(f"{bare.folder} holds no photos for the step {step.name}: add --fetch")
    if settings.images.blur_faces and not settings.fetch.enabled:
        _check_blurrable(sources)
    return bool(bare) and settings.fetch.enabled


def _check_blurrable(sources: Sequence[datasets.Source]) -> None:
    for source in sources:
        if not (source.has_pixels or source.is_blurred):
            raise UsageError(
                f"{source.folder} holds no photos, and its embeddings are of unblurred ones: "
                "add --fetch to blur its faces"
            )


def _conditions(selection: Selection, build: Build) -> dict[str, str]:
    conditions: dict[str, str] = {}
    given = selection.keep_groups, selection.keep_pairs, selection.keep_products
    for table, sql in zip(TABLES.values(), given, strict=True):
        if sql is not None:
            if not sql.strip():
                raise UsageError(f"the condition for {table} is empty: `false` keeps no row")
            ids_where(sql, shard_schema(table, added=build.added_columns), [], "train")
            conditions[table] = sql
    return conditions


@contextmanager
def _no_trace_if_stopped(build: Build) -> Iterator[None]:
    """Deletes the work and downloads if the export fails. They hold the rows that are being
    removed, and the user may upload the output folder."""
    try:
        yield
    except BaseException:
        build.runner.close()
        root = build.root
        # Another run may hold the lock.
        with suppress(ImgsumError), claimed(root, retry_failed=False):
            files.remove_folder(files.join(root, FETCHED))
            start = files.join(root, WORK, "")
            held = (path.removeprefix(start).partition("/") for path in files.listing(start))
            for folder in {name for name, slash, _ in held if slash}:
                files.remove_folder(start + folder)
        raise


def _leave_only_the_release(build: Build, manifest: Manifest, holds_removed: bool) -> None:
    """Deletes work/ and fetched/, which hold local paths and anything that was blocked."""
    dropped = (tally.dropped for tally in manifest.counts.values())
    if any(TRANSIENT.intersection(reasons) for reasons in dropped) and not holds_removed:
        note(
            f"Some downloads failed for a transient reason, so {WORK}/ and {FETCHED}/ stay for "
            "--retry-failed. Delete them before you pass the dataset on."
        )
        return
    if has_work(build.root):
        with claimed(build.root, retry_failed=False):  # Raises if another run holds the lock.
            files.remove_folder(files.join(build.root, FETCHED))
        files.remove_folder(files.join(build.root, WORK))
