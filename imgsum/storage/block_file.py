"""The user's block list, and the copy of it that workers read."""

from functools import lru_cache

from imgsum.filters.block_list import BlockList, parse_block_list
from imgsum.storage import files
from imgsum.storage.user_file import read_user_text


def read_block_text(path: str) -> str:
    """The file's text, once every line is known to be an entry."""
    text = read_user_text(path, "block list")
    parse_block_list(text, path)
    return text


@lru_cache(maxsize=1)
def stored_block_list(path: str | None) -> BlockList:
    """`path` must name its content, since the list is read once a process."""
    return parse_block_list(files.read(path).decode(), path) if path else BlockList()
