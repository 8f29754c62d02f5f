"""Builds a run's block list from the output folder, the exported datasets and `--block`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_

from imgsum.engine.progress import note
from imgsum.filters.block_list import BlockList, parse_block_list
from imgsum.filters.redaction import unless_removed, without_removed_sites
from imgsum.schemas.drops import Drop, Dropped
from imgsum.schemas.errors import UsageError
from imgsum.schemas.ids import digest
from imgsum.schemas.manifest import Manifest
from imgsum.schemas.removals import Removal
from imgsum.schemas.settings import Settings
from imgsum.storage import files
from imgsum.storage.block_file import REMOVALS, as_stored, read_block_list
from imgsum.storage.manifest import find_manifest, table_paths
from imgsum.storage.tables import read_table

COPIES = "work/block"
_LINES_NAMED = 10


@dataclass
class Removing:
    """The block list of one run."""

    root: str
    block: BlockList = field(default_factory=BlockList)
    lines: dict[str, int] = field(default_factory=dict)
    """The line number of each entry in the file given with --block."""

    @cached_property
    def path(self) -> str | None:
        """The list's copy in the work folder, since workers may not see the user's file."""
        if not self.block:
            return None
        name = digest(as_stored(self.block).decode())
        return files.join(self.root, COPIES, f"{name}.{REMOVALS}")

    @property
    def key(self) -> list[str]:
        return list(self.block.entries)

    def store(self) -> None:
        """Saves the list. This is done before any work, so an interrupted run does not forget
        it."""
        own, stored = files.join(self.root, REMOVALS), as_stored(self.block)
        if self.block or files.exists(own):
            files.write(own, stored)
        if self.path:
            files.write(self.path, stored)

    def prune(self) -> None:
        files.remove(*(p for p in files.listing(files.join(self.root, COPIES)) if p != self.path))

    def hidden_in(self, manifest: Manifest) -> Manifest:
        """The manifest with the number of block-list entries, and without any blocked name."""
        block = self.block
        return manifest.model_copy(
            update={
                "removals": len(block.entries),
                "settings": without_removed_sites(manifest.settings, block),
                "inputs": [unless_removed(path, block) for path in manifest.inputs],
                "damaged_inputs": [unless_removed(path, block) for path in manifest.damaged_inputs],
            }
        )

    def report(self) -> None:
        unmatched = [n for name, n in self.lines.items() if not self.block.entries[name].names]
        if unmatched:
            lines = ", ".join(map(str, unmatched[:_LINES_NAMED])) + ", …" * (
                len(unmatched) > _LINES_NAMED
            )
            note(
                f"{len(unmatched):,} of the block list's {len(self.lines):,} entries matched "
                f"nothing (line{'s' * (len(unmatched) > 1)} {lines}). They are remembered too."
            )


def removing(root: str, settings: Settings, sources: Sequence[BlockList] = ()) -> Removing:
    given, lifted = settings.block, settings.unblock
    new, lines = read_block_list(given) if given else (BlockList(), {})
    earlier = find_manifest(root)
    if sources and earlier and not given and _has_lost_its_list(root, earlier):
        raise UsageError(
            f"{root} had a block list, which an export of format 2 did not keep: give it once more "
            "with --block, or give an empty file to lift it"
        )
    known = reduce(or_, sources, remembered(root, earlier))
    if lifted:
        old = read_block_list(lifted)[0]
        if old.entries.keys() & new.entries.keys():
            raise UsageError(f"{lifted} lifts an entry that {given} blocks: take it out of one")
        found = len(old.entries.keys() & known.entries.keys())
        note(f"Lifting {found:,} of the {len(old.entries):,} entries of {lifted}.")
        known -= old
    return Removing(root, known | new, lines)


def _has_lost_its_list(folder: str, manifest: Manifest) -> bool:
    had_list = manifest.is_export and manifest.format_version < 3 and manifest.settings["block"]
    return bool(had_list) and not files.exists(files.join(folder, REMOVALS))


def remembered(folder: str, manifest: Manifest | None) -> BlockList:
    path = files.join(folder, REMOVALS)
    if files.exists(path) or (manifest and manifest.removals):
        return read_block_list(path)[0]
    may_have_list = manifest is None or manifest.settings.get("block")
    return _of_formats_1_and_2(folder, manifest) if may_have_list else BlockList()


def _of_formats_1_and_2(folder: str, manifest: Manifest | None) -> BlockList:
    """Recovers the block list of an old build, from its copy in work/ and from the audit rows."""
    texts = [
        files.read(p).decode() for p in files.listing(files.join(folder, COPIES), suffix=".txt")
    ]
    for path in table_paths(folder, manifest, "audit") if manifest else ():
        texts += {row.detail for row in read_table(path, Dropped) if row.reason == Drop.BLOCKED}
    return BlockList(dict.fromkeys(parse_block_list("\n".join(texts), folder), Removal()))
