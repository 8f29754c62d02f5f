"""Reads a file of a model's answers."""

import json
import re
from collections.abc import Iterator

from imgsum.schemas.errors import UsageError
from imgsum.storage.user_file import read_user_text

_NOT_SPACE = re.compile(r"\S")
_EXPECTED = 'each line should be like {"id": "...", "summary": "..."}'


def read_predictions(path: str) -> dict[str, str]:
    """Each answer by its id. An id whose summary is null is left out."""
    answers: dict[str, str] = {}
    for line, record in _records(path):
        where = f"{path}, line {line}"
        if not isinstance(record, dict):
            raise UsageError(f"{where} is no JSON object: {_EXPECTED}")
        fields = {key.strip().lower(): value for key, value in record.items()}
        if absent := [key for key in ("id", "summary") if key not in fields]:
            raise UsageError(f'{where} has no "{absent[0]}": {_EXPECTED}')
        name, summary = fields["id"], fields["summary"]
        if not isinstance(name, str) or not isinstance(summary, str | None):
            raise UsageError(f"{where}: the id and the summary should be strings")
        name = name.strip().lower()
        if summary is not None and answers.setdefault(name, summary) != summary:
            raise UsageError(f"{where} gives a second, different summary for {name}")
    if not answers:
        raise UsageError(f"{path} holds no summary: {_EXPECTED}")
    return answers


def _records(path: str) -> Iterator[tuple[int, object]]:
    """Each JSON value with the line where it starts. An array stands for its items."""
    text, decoder = read_user_text(path, "predictions file"), json.JSONDecoder()
    line, start, end = 1, 0, 0
    while found := _NOT_SPACE.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            raise UsageError(f"{path}, line {line} is not valid JSON: {_EXPECTED}") from None
        yield from ((line, item) for item in (value if isinstance(value, list) else [value]))
