"""The JSON values inside a script, however the script wraps them."""

import json
import re
from collections.abc import Iterator
from typing import Any

_DECODER = json.JSONDecoder(strict=False)
# An object or a list of objects; or a string that holds one, or a piece of Next.js's stream.
_START = re.compile(
    r"\{\s{0,200}+\"|\[\s{0,200}+\{\s{0,200}+\"|\"(?:[\[{]{1,3}+\\\"|(?<=\(\[1,\"))"
)
_MAX_STARTS = 500
_MAX_FAILURES = 30  # The decoder counts lines from the start of the text for each.
_LABEL_CHARS = 30


def values_in(script: str, unquote: bool = True) -> Iterator[tuple[str, Any]]:
    """Each value with the code just before it, which may name it."""
    script = script.replace(":undefined", ":null")
    position = failures = 0
    for _ in range(_MAX_STARTS):
        start = _START.search(script, position)
        if start is None or failures > _MAX_FAILURES:
            return
        try:
            value, position = _DECODER.raw_decode(script, start.start())
        except json.JSONDecodeError as error:
            # The bracket may be that of a CDATA mark or of a comment.
            position = start.start() + 1 if start[0][0] == "[" else max(error.pos, start.end())
            failures += 1
            continue
        except (ValueError, RecursionError):  # A number of thousands of digits, or such a depth.
            return
        if not isinstance(value, str):
            yield script[max(0, start.start() - _LABEL_CHARS) : start.start()], value
        elif unquote:
            yield from values_in(value, unquote=False)
