"""The JSON values inside a script, however the script wraps them."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html.entities import html5
from typing import Any

from imgsum.extract.html.broken_json import mended

_DECODER = json.JSONDecoder(strict=False)
# Where a value may start: an object, a list of objects, a string that holds one of them, or a piece
# of Next.js's stream.
_START = re.compile(
    r"\{\s{0,200}+\"|\[\s{0,200}+\{\s{0,200}+\"|\"(?:[\[{]{1,3}+\\\"|(?<=\(\[1,\"))"
)
_MAX_STARTS = 500
# Each failure is slow, since the decoder counts lines from the start of the text.
_MAX_FAILURES = 30
_LABEL_CHARS = 30
_ENTITY = re.compile(r"&(?:amp;){0,3}(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[a-zA-Z]{2,10};)")


def linked_values(script: str) -> list[Any]:
    """The documents of a JSON-LD script. Only one that is not valid JSON is mended."""
    with suppress(ValueError, RecursionError):
        value = _DECODER.decode(script)
        return [v for _, v in values_in(value)] if isinstance(value, str) else [value]
    if '"' not in script:  # The template escaped all of it as HTML.
        script = without_entities(script)
    return [value for _, value in values_in(mended(script))]


def without_entities(text: str) -> str:
    """Decodes only entities that end in a semicolon, so that a URL keeps its "&copy=1"."""
    return _ENTITY.sub(_decoded, text) if "&" in text else text


def _decoded(entity: re.Match[str]) -> str:
    name = entity[1]
    return html.unescape(f"&{name}") if name[0] == "#" else html5.get(name, f"&{name}")


def values_in(script: str, unquote: bool = True) -> Iterator[tuple[str, Any]]:
    """Each JSON value in a script, with the code just before it, which may name it."""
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
        except (ValueError, RecursionError):  # The value has a huge number, or nests too deeply.
            return
        if not isinstance(value, str):
            yield script[max(0, start.start() - _LABEL_CHARS) : start.start()], value
        elif unquote:
            yield from values_in(value, unquote=False)
