"""Puts a new dataset in place of the last. Only what imgsum wrote, and is unchanged, is deleted."""

import os
import re
import shutil
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from pydantic import TypeAdapter, ValidationError

from imgsum.engine.progress import note
from imgsum.pipeline.folder import DESCRIPTIONS, FOLDERS, WORK, is_unchanged, table_sizes
from imgsum.schemas.drops import Drop
from imgsum.schemas.manifest import Manifest, Shard, TableFile
from imgsum.storage import files
from imgsum.storage.manifest import NAME, find_manifest, write_manifest
from imgsum.storage.shards import checksum

SET_ASIDE = "set-aside"
# Holds files that imgsum wrote and the user changed. They hold rows, so a later removal must delete
# them too.
_CHANGED = f"{SET_ASIDE}/changed"
# Holds the old and the new manifest while the files are being swapped.
_JOURNAL = f"{WORK}/installing.json"
_MANIFESTS = TypeAdapter(list[Manifest])
_OUR_NAME = re.compile(r"\w+/((train|validation|test)-)?\d{5}\.(parquet|tar|tfrecord)")
_FORMAT_1_TABLE = re.compile(r"(pages|audit)/([a-z_-]+-[0-9a-f]{12}|empty)\.parquet")
_MOVES_AT_ONCE = 32
# A margin for comparing modification times, which differ slightly in a copied folder.
_COPY_SECONDS = 2


def last_manifest(root: str) -> Manifest | None:
    """The manifest of the folder's dataset, or of the one that a killed run was installing."""
    return next(reversed(_manifests(root)), None)


def _manifests(root: str) -> list[Manifest]:
    if manifest := find_manifest(root):
        return [manifest]
    try:
        return _MANIFESTS.validate_json(files.read(files.join(root, _JOURNAL)))
    except (FileNotFoundError, ValidationError):
        return []


def install(root: str, staged: str, manifest: Manifest) -> Manifest:
    """Moves the dataset from `staged` to `root`, and returns the manifest that was written. The
    folder has no manifest while files are moved, so no reader sees a mix of two datasets."""
    earlier = _manifests(root)
    old = _OldFiles(root, earlier, _removes_more(manifest, earlier))
    names = [path.removeprefix(files.join(staged, "")) for path in files.listing(staged)]
    targets = {name: old.free_name(name) if name in DESCRIPTIONS else name for name in names}
    described = [
        TableFile(targets[name], *checksum(files.join(staged, name)))
        for name in DESCRIPTIONS
        if name in targets
    ]
    manifest = manifest.model_copy(update={"descriptions": described})
    fates = dict(old.fates(set(targets.values())))

    files.write(files.join(root, _JOURNAL), _MANIFESTS.dump_json([*old.manifests, manifest]))
    files.remove(files.join(root, NAME))
    files.remove(*(files.join(root, name) for name, folder in fates.items() if not folder))
    for name, folder in fates.items():
        if folder:
            stem, suffix = os.path.splitext(name)
            aside = f"{stem}.{uuid.uuid4().hex[:8]}{suffix}"
            _move(files.join(root, name), files.join(root, folder, aside))
            files.remove(files.join(root, name))
    with ThreadPoolExecutor(_MOVES_AT_ONCE) as pool:
        moves = ((files.join(staged, n), files.join(root, to)) for n, to in targets.items())
        for moved in [pool.submit(_move, path, to) for path, to in moves]:
            moved.result()
    for name in FOLDERS if files.is_local(root) else ():
        with suppress(OSError):  # Only an empty folder is removed.
            os.rmdir(files.join(root, name))
    write_manifest(root, manifest)
    files.remove(files.join(root, _JOURNAL))
    _tell(targets, fates, old.lost)
    return manifest


def _removes_more(new: Manifest, earlier: Sequence[Manifest]) -> bool:
    """Whether the old files may hold what a block list has since removed, or faces that are now
    blurred."""
    if new.is_blurred and not all(old.is_blurred for old in earlier):
        return True

    def removed(manifest: Manifest) -> tuple[int, list[int]]:
        tallies = manifest.counts.values()
        return manifest.removals, [tally.dropped.get(Drop.BLOCKED, 0) for tally in tallies]

    is_same = bool(earlier) and all(removed(old) == removed(new) for old in earlier)
    return bool(new.removals and (new.settings["unblock"] or not is_same))


def _move(path: str, target: str) -> None:
    if files.is_local(target):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        shutil.move(path, target)
    else:
        files.copy(path, target)


def _tell(targets: dict[str, str], fates: dict[str, str | None], lost: Sequence[str]) -> None:
    def some(names: Sequence[str]) -> str:
        return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if names[3:] else "")

    said = [f"your {n} stays, and the new one is {to}" for n, to in targets.items() if n != to]
    if moved := [name for name, folder in fates.items() if folder]:
        said.append(f"moved to {SET_ASIDE}/, since you may have written to them: {some(moved)}")
    if lost:
        said.append(f"deleted though changed, since they may hold what is removed: {some(lost)}")
    if said:
        note(f"Note: {'; '.join(said)}.")


class _OldFiles:
    """Sorts the output folder's files into imgsum's and the user's. Names are relative to it.

    With `removes`, the old files hold what must go, so even shards, tables and reports that the
    user has changed are deleted.
    """

    def __init__(self, root: str, manifests: list[Manifest], removes: bool) -> None:
        self.manifests, self._root, self._removes = manifests, root, removes
        self._sizes = table_sizes(root)
        self.lost: list[str] = []
        """The changed files that `fates` has chosen to delete."""

    def free_name(self, description: str) -> str:
        """The name for a new card or report. If the user edited the old one, it goes beside it."""
        path = files.join(self._root, description)
        if not files.exists(path) or (self._removes and description.endswith(".html")):
            return description
        if self._is_ours(description) or self._may_be_ours(description):
            return description
        return _beside(description)

    def fates(self, targets: set[str]) -> Iterator[tuple[str, str | None]]:
        """Each file that must make way, with the folder that it moves to, or None to delete it."""
        for name, is_changed in [*self._tables(), *self._others()]:
            if not is_changed:
                yield name, None
            elif self._removes:
                self.lost.append(name)
                yield name, None
            elif name in targets or name.partition("/")[0] in FOLDERS:
                yield name, _CHANGED
            targets.discard(name)
        for name in sorted(targets):
            path = files.join(self._root, name)
            if name in _DESCRIPTION_NAMES:
                if files.exists(path):
                    yield name, SET_ASIDE
            elif name in self._sizes or ("/" in name and os.path.lexists(path)):
                yield name, SET_ASIDE

    def _tables(self) -> Iterator[tuple[str, bool]]:
        """Each shard or table that imgsum wrote, and whether it may have changed since."""
        listed: dict[str, list[Shard | TableFile]] = defaultdict(list)
        for manifest in self.manifests:
            for file in manifest.tables:
                listed[file.path].append(file)
        has_format_1 = any(manifest.format_version == 1 for manifest in self.manifests)
        for name, size in self._sizes.items():
            if name in listed:
                yield name, not any(is_unchanged(self._root, file, size) for file in listed[name])
            elif has_format_1 and _FORMAT_1_TABLE.fullmatch(name):
                yield name, False
            elif not self.manifests and _OUR_NAME.fullmatch(name):
                yield name, True

    def _others(self) -> Iterator[tuple[str, bool]]:
        """Each of imgsum's other files, and whether it has changed. An edited card holds no rows,
        so it is left to the user."""
        for name in _DESCRIPTION_NAMES:
            if files.exists(files.join(self._root, name)):
                if self._is_ours(name):
                    yield name, False
                elif name.endswith(".html"):
                    yield name, True
        for path in files.listing(files.join(self._root, _CHANGED)):
            yield path.removeprefix(files.join(self._root, "")), True

    def _is_ours(self, description: str) -> bool:
        """Whether imgsum wrote this content. The user may have renamed README.new.md to
        README.md."""
        written = {file.sha256 for manifest in self.manifests for file in manifest.descriptions}
        return checksum(files.join(self._root, description))[1] in written

    def _may_be_ours(self, description: str) -> bool:
        """Whether a build of format 1 or 2 may have written this file. Those have no checksum of
        it, so it counts as unedited if it is no newer than the manifest."""
        if not any(m.format_version < 3 and m.command == "build" for m in self.manifests):
            return False
        try:
            times = [os.path.getmtime(files.join(self._root, n)) for n in (description, NAME)]
        except OSError:
            return True
        return times[0] < times[1] + _COPY_SECONDS


def _beside(description: str) -> str:
    return description.replace(".", ".new.")


_DESCRIPTION_NAMES = [*DESCRIPTIONS, *map(_beside, DESCRIPTIONS)]
