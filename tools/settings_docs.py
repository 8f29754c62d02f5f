"""Prints docs/settings.md from the settings' own descriptions."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from imgsum import Settings

INTRODUCTION = """\
# Settings

`--config FILE.toml` takes any of the keys below, and flags override it. An unknown key or a bad
value is refused by name. A relative path is taken from the current folder. From Python, pass the
same as a dict.

```toml
strict = true

[images]
min_side = 200

[split]
test = 0.2
```

`make settings-docs` writes this page from the source.
"""


BOUNDS = {
    "minimum": "≥ {}",
    "exclusiveMinimum": "> {}",
    "maximum": "≤ {}",
    "exclusiveMaximum": "< {}",
    "minItems": "of {} or more",
    "maxItems": "of at most {}",
    "maxLength": "of at most {} characters",
}
TYPES = {"integer": "integer", "number": "number", "string": "text", "array": "list"}


def limits(schema: dict[str, Any]) -> str:
    """A key's type and limits, from its JSON schema."""
    schema = next((one for one in schema.get("anyOf", ()) if one.get("type") != "null"), schema)
    if choices := schema.get("enum") or (schema.get("type") == "boolean" and [True, False]):
        return ", ".join(f"`{json.dumps(choice)}`" for choice in choices)
    numbers = {key: f"{schema[key]:,}".removesuffix(".0") for key in BOUNDS if key in schema}
    bounds = ", ".join(BOUNDS[key].format(number) for key, number in numbers.items())
    return f"{TYPES.get(schema.get('type'), 'table')} {bounds}".strip()


def section(name: str, model: type[BaseModel]) -> Iterator[str]:
    yield f"\n## `[{name}]`\n" if name else "\n## Top level\n"
    yield "| Key | Default | Allowed | Meaning |\n|---|---|---|---|"
    for key, field in model.model_fields.items():
        default = field.get_default(call_default_factory=True)
        if not isinstance(default, BaseModel):
            shown = "none" if default is None else f"`{json.dumps(default)}`"
            allowed = limits(model.model_json_schema()["properties"][key])
            yield f"| `{key}` | {shown} | {allowed} | {' '.join(field.description.split())} |"


def page() -> str:
    lines = [INTRODUCTION.rstrip(), *section("", Settings)]
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, BaseModel):
            lines += section(name, type(field.default))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")
