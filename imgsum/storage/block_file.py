"""A user's block list, and the removals.json in which a dataset remembers it."""

from functools import lru_cache

from pydantic import ValidationError

from imgsum.filters.block_list import BlockList, parse_block_list
from imgsum.schemas.errors import UsageError
from imgsum.schemas.removals import Removal, Removals
from imgsum.storage import files
from imgsum.storage.user_file import read_user_text

REMOVALS = "removals.json"


def read_block_list(path: str) -> tuple[BlockList, dict[str, int]]:
    """Reads a user's block list, with each entry's line number, or a dataset's removals.json."""
    if not path.endswith(REMOVALS):
        lines = parse_block_list(read_user_text(path, "block list"), path)
        return BlockList(dict.fromkeys(lines, Removal())), lines
    try:
        stored = Removals.model_validate_json(files.read(path))
    except (ValidationError, FileNotFoundError) as error:
        state = "damaged" if isinstance(error, ValidationError) else "missing"
        raise UsageError(
            f"{path} is {state}, and without it removed things would come back: restore it"
        ) from None
    if stored.format_version > Removals().format_version:
        raise UsageError(f"{path} was written by a newer imgsum: upgrade to read it")
    return BlockList(stored.entries), {}


def as_stored(block: BlockList) -> bytes:
    return Removals(entries=block.entries).model_dump_json().encode()


@lru_cache(maxsize=1)
def stored_block_list(path: str | None, version: str = "") -> BlockList:
    """Reads the list once in each process, so `path` or `version` must change with its content."""
    return read_block_list(path)[0] if path else BlockList()
