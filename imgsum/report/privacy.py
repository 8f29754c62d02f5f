"""A report travels with its dataset, so it names nothing of the builder's own."""

import re
from typing import Any

_PRIVATE_KEYS = re.compile(r"contact$|^fetch\.allow$|_endpoint$")
# "org/model" is a name on the hub, and a relative path that short tells nothing.
_PATH = re.compile(r"^[/~.]|^[A-Za-z]:\\|/.*/")


def is_private(setting: str) -> bool:
    return bool(_PRIVATE_KEYS.search(setting))


def without_folders(value: Any) -> Any:
    """A path or URL in a setting, cut to its last part."""
    if isinstance(value, list):
        return list(map(without_folders, value))
    if isinstance(value, str) and _PATH.search(value):
        return re.split(r"[/\\@]", value.rstrip("/"))[-1]
    return value
