"""Prints the flags, settings, columns and reasons of the imgsum that is imported, as JSON.

    python -m tools.freeze_interface > tests/released/interface-VERSION.json

Run it for each release, and copy the Python calls that its docs show into calls-VERSION.txt beside
that file. tests/released/ holds later releases to both.
"""

import argparse
import json
from importlib import import_module
from itertools import count
from typing import Any

from pydantic import BaseModel

import imgsum
from imgsum import recipe
from imgsum.cli.main import COMMANDS
from imgsum.schemas.arrow import schema_of
from imgsum.schemas.drops import Dropped
from imgsum.schemas.pages import Page
from imgsum.schemas.shards import TABLES, shard_schema

# The docs name these columns, and not the fields inside them.
_OPAQUE_COLUMNS = {"pages.alt_images", "pages.evidence", "pages.removed"}


def interface() -> dict[str, Any]:
    schemas = {table: shard_schema(table) for table in TABLES.values()}
    schemas |= {"pages": schema_of(Page), "audit": schema_of(Dropped)}
    return {
        "flags": {command: _flags(command) for command in COMMANDS},
        "settings": sorted(_keys(imgsum.Settings, "build") + _keys(imgsum.PlaceSettings, "place")),
        "columns": dict(c for table, schema in schemas.items() for c in _columns(table, schema)),
        "reasons": list(recipe.REASONS),
    }


def _flags(command: str) -> dict[str, bool]:
    """Whether each must be given."""
    parser = argparse.ArgumentParser(add_help=False)
    import_module(f"imgsum.cli.{command.replace('-', '_')}").add_arguments(parser)
    by_place = (f"argument {place}" for place in count(1))
    return {n: a.required for a in parser._actions for n in a.option_strings or [next(by_place)]}


def _keys(section: type[BaseModel], prefix: str) -> list[str]:
    keys = [f"{prefix}.{name}" for name in section.model_fields]
    for name, field in section.model_fields.items():
        if isinstance(field.default, BaseModel):
            keys += _keys(type(field.default), f"{prefix}.{name}")
    return keys


def _columns(path: str, fields: Any) -> Any:
    """The type of each leaf, so that a struct may gain fields."""
    for field in fields:
        if f"{path}.{field.name}" in _OPAQUE_COLUMNS:
            yield f"{path}.{field.name}", "any"
        elif inner := [field.type.field(place) for place in range(field.type.num_fields)]:
            yield from _columns(f"{path}.{field.name}", inner)
        else:
            yield f"{path}.{field.name}", str(field.type)


if __name__ == "__main__":
    print(json.dumps(interface()))
