"""Writes the tables of settings, steps, reasons and columns into docs/reference.md.

Each goes between the lines `<!-- generated: NAME -->` and `<!-- end -->`. The rest of the page is
written by hand, and stays as it is.
"""

import inspect
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from imgsum import recipe
from imgsum.report.card import type_name
from imgsum.schemas.shards import TABLE_NAMES, columns_of

PAGE = Path(__file__).parents[1] / "docs/reference.md"

BOUNDS = {
    "minimum": "≥ {}",
    "exclusiveMinimum": "> {}",
    "maximum": "≤ {}",
    "exclusiveMaximum": "< {}",
    "minItems": "of {} or more",
    "maxItems": "of at most {}",
    "maxLength": "of at most {} characters",
}
TYPES = {
    "boolean": "boolean",
    "integer": "integer",
    "number": "number",
    "string": "text",
    "array": "list",
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def allowed_values(schema: dict[str, Any]) -> str:
    """A key's type and limits, from its JSON schema."""
    schema = next((one for one in schema.get("anyOf", ()) if one.get("type") != "null"), schema)
    if choices := schema.get("enum"):
        return ", ".join(f"`{json.dumps(choice)}`" for choice in choices)
    numbers = {key: f"{schema[key]:,}".removesuffix(".0") for key in BOUNDS if key in schema}
    bounds = ", ".join(BOUNDS[key].format(number) for key, number in numbers.items())
    return f"{TYPES.get(schema.get('type'), 'table')} {bounds}".strip()


def keys_of(section: type[BaseModel]) -> Iterator[Sequence[str]]:
    schemas = section.model_json_schema()["properties"]
    for key, field in section.model_fields.items():
        default = field.get_default(call_default_factory=True)
        if not isinstance(default, BaseModel):
            shown = "none" if default is None else f"`{json.dumps(default)}`"
            meaning = " ".join(field.description.split())
            yield f"`{key}`", shown, allowed_values(schemas[key]), meaning


def settings() -> Iterator[str]:
    sections = {"Top level": recipe.Settings} | {
        f"`[{name}]`": type(field.default)
        for name, field in recipe.Settings.model_fields.items()
        if isinstance(field.default, BaseModel)
    }
    for heading, section in sections.items():
        yield f"### {heading}"
        yield table(("Key", "Default", "Allowed", "Meaning"), keys_of(section))


def steps() -> Iterator[str]:
    commands = {"scan": recipe.SCAN, "build": recipe.BUILD, "export": recipe.EXPORT}
    rows = (
        (
            f"`{step.__name__}`",
            ", ".join(name for name, jobs in commands.items() if step in recipe.steps_of(jobs)),
            inspect.getdoc(step).partition("\n")[0],
        )
        for step in recipe.STEPS
    )
    yield table(("Step", "Commands", "What it does"), rows)


def reasons() -> Iterator[str]:
    rows = (
        (f"`{reason}`", f"`{step.__name__}`", meaning)
        for step in recipe.STEPS
        for reason, meaning in step.reasons.items()
    )
    yield table(("Reason", "Step", "Meaning"), rows)


def columns() -> Iterator[str]:
    for name in TABLE_NAMES:
        every = columns_of(name, added=recipe.COLUMNS).items()
        rows = ((f"`{key}`", type_name(column.type), column.meaning) for key, column in every)
        yield f"### `{name}/`"
        yield table(("Column", "Type", "Meaning"), rows)


PARTS: Sequence[Callable[[], Iterator[str]]] = (settings, steps, reasons, columns)


def updated(page: str) -> str:
    for part in PARTS:
        marker = f"<!-- generated: {part.__name__} -->"
        before, after = re.split(f"{marker}.*?<!-- end -->", page, flags=re.DOTALL)
        page = before + "\n\n".join([marker, *part(), "<!-- end -->"]) + after
    return page


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8")
