"""Whether a run may replace what its output folder holds, and whether it has anything to do."""

import os
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from imgsum import recipe
from imgsum.engine.progress import note
from imgsum.filters.redaction import base_name
from imgsum.pipeline.datasets import Source
from imgsum.pipeline.folder import FOLDERS, has_work, is_whole
from imgsum.pipeline.install import last_manifest
from imgsum.schemas.drops import Kind
from imgsum.schemas.errors import UsageError
from imgsum.schemas.manifest import Manifest
from imgsum.sources.marks import count_missing, count_missing_paths
from imgsum.storage import files
from imgsum.storage.manifest import find_manifest
from imgsum.tasks.load import LOADED
from imgsum.tasks.scan import SCANS
from imgsum.transforms.common.build import Build

OVERWRITE = "choose another output folder, or add --overwrite"


def up_to_date(build: Build, fingerprint: str) -> Manifest | None:
    """The folder's manifest if this run would make the same dataset again, and otherwise None."""
    earlier = find_manifest(build.root, recipe.Settings)
    is_same = earlier and earlier.fingerprint == fingerprint and not build.retry_failed
    if earlier and is_same and is_whole(build.root, earlier):
        note(f"Nothing to do: {build.root} is up to date.")
        return earlier
    return None


def as_successor(
    build: Build, new: Manifest, fingerprint: str, sources: Sequence[Source] = ()
) -> Manifest:
    """Raises unless the run may replace what the folder holds, which takes --overwrite for a
    different dataset. Returns `new`, with the old dataset's id if it is a new version of that
    one."""
    root, earlier = build.root, last_manifest(build.root)
    if earlier is None:
        # Scans with nothing loaded are a build's, since an export always loads first.
        scans, loaded = (files.listing(files.join(root, folder)) for folder in (SCANS, LOADED))
        is_begun = new.is_export and scans and not loaded
        held = "an unfinished build, which an export would replace" if is_begun else None
    else:
        held = _other_dataset(earlier, new, sources)
    if held and not build.overwrite:
        raise UsageError(f"{root} holds {held}: {OVERWRITE}")
    if not earlier or held:
        return new
    if not (
        new.is_export or build.overwrite or earlier.fingerprint == fingerprint or has_work(root)
    ):
        raise UsageError(
            f"{root} holds a dataset made from other inputs or settings, or by another release, "
            f"and no work folder to make it again: {OVERWRITE}"
        )
    return new.model_copy(update={"id": earlier.identity if earlier.command == "build" else ""})


def _other_dataset(earlier: Manifest, new: Manifest, sources: Sequence[Source]) -> str | None:
    """Describes the dataset that the run would destroy, or gives None. A scan does not count, since
    its work is kept."""
    if new.is_export:
        if not earlier.is_export:
            return f"a {earlier.command}, which an export would replace"
        lost = next(_sources_lost(earlier, new, sources), None)
        return None if lost is None else f"an export of other datasets ({lost})"
    if earlier.command == "scan":
        return None
    if new.command == "scan":
        return "a built dataset, which a scan would replace"
    if earlier.is_export:
        return "an export, which a build would replace"
    if earlier.input_marks:
        missing = count_missing(earlier.input_marks, new.input_marks)
    else:
        missing = count_missing_paths(earlier.inputs, new.input_marks)
    if missing:
        count = len(earlier.inputs)
        return f"a dataset made from other inputs ({missing:,} of its {count:,} are not given)"
    return None


def _sources_lost(earlier: Manifest, new: Manifest, sources: Sequence[Source]) -> Iterator[str]:
    if earlier.source_ids:
        named = zip(earlier.sources, earlier.source_ids, strict=False)
        return (name for name, identity in named if identity not in new.source_ids)
    # Format 2 has no ids, so its sources are recognised by their names, inputs and row counts.
    names = {base_name(source.folder) for source in sources}
    same = [source.manifest for source in sources if base_name(source.folder) in earlier.sources]
    inputs = {base_name(path) for manifest in same for path in manifest.inputs}
    agrees = set(map(base_name, earlier.inputs)) <= inputs and all(
        earlier.counts[kind].found == sum(manifest.counts[kind].kept for manifest in same)
        for kind in (Kind.GROUP, Kind.PAIR)
    )
    return (name for name in earlier.sources if not agrees or name not in names)


def check_apart(root: str, sources: Sequence[Source]) -> None:
    """Raises if an export would write where it reads, even through a symbolic link."""
    out = _resolved(root)
    for source in sources:
        folder = source.folder
        read = [folder, *(files.join(folder, file.path) for file in source.manifest.tables)]
        is_local = files.is_local(root) and files.is_local(folder) and os.path.exists(root)
        if out == _resolved(folder) or (is_local and os.path.samefile(root, folder)):
            problem = "is one of the datasets to export"
        elif any(_resolved(path).is_relative_to(out) for path in read):
            problem = f"holds files of {folder}, which is to be exported"
        elif any(out.is_relative_to(_resolved(files.join(folder, name))) for name in FOLDERS):
            problem = f"lies among the files of {folder}, which is to be exported"
        else:
            continue
        raise UsageError(f"{root} {problem}: choose another output folder")


def _resolved(path: str) -> PurePath:
    return PurePath(os.path.realpath(path) if files.is_local(path) else path)
