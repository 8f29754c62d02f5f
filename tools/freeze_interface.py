"""Prints the public interface of the imgsum that is imported, as JSON.

    python -m tools.freeze_interface > tests/released/interface-VERSION.json

Run it for each release, and never replace an older file: tests/released/ holds every later release
to them.
"""

import argparse
import inspect
import json
from importlib import import_module
from typing import Any

from pydantic import BaseModel

import imgsum
from imgsum import recipe, transforms
from imgsum.cli.main import COMMANDS
from imgsum.schemas.arrow import schema_of
from imgsum.schemas.drops import Dropped
from imgsum.schemas.pages import Page
from imgsum.schemas.shards import shard_schema


def interface() -> dict[str, Any]:
    schemas = {table: shard_schema(table) for table in ("groups", "alt_text")}
    schemas |= {"pages": schema_of(Page), "audit": schema_of(Dropped)}
    return {
        "calls": dict(call for module in (imgsum, transforms) for call in _calls(module)),
        "flags": {command: _flags(command) for command in COMMANDS},
        "settings": sorted(_keys(imgsum.Settings, "build") + _keys(imgsum.PlaceSettings, "place")),
        "columns": dict(c for table, schema in schemas.items() for c in _columns(table, schema)),
        "reasons": list(recipe.REASONS),
    }


def _calls(module: Any) -> Any:
    for name in module.__all__:
        value, path = getattr(module, name), f"{module.__name__}.{name}"
        yield path, _parameters(value)
        for method, code in vars(value).items() if inspect.isclass(value) else ():
            if inspect.isfunction(code) and method[0] != "_" and module is imgsum:
                yield f"{path}.{method}", _parameters(code)


def _parameters(value: Any) -> list[list[Any]]:
    """Each parameter's name, kind, and whether it may be left out."""
    if not callable(value) or (inspect.isclass(value) and issubclass(value, Exception)):
        return []
    parameters = inspect.signature(value).parameters.values()
    return [[p.name, p.kind.name, p.default is not p.empty] for p in parameters]


def _flags(command: str) -> dict[str, bool]:
    """Whether each must be given."""
    parser = argparse.ArgumentParser(add_help=False)
    import_module(f"imgsum.cli.{command}").add_arguments(parser)
    return {name: a.required for a in parser._actions for name in a.option_strings or [a.dest]}


def _keys(section: type[BaseModel], prefix: str) -> list[str]:
    keys = [f"{prefix}.{name}" for name in section.model_fields]
    for name, field in section.model_fields.items():
        if isinstance(field.default, BaseModel):
            keys += _keys(type(field.default), f"{prefix}.{name}")
    return keys


def _columns(path: str, fields: Any) -> Any:
    """The type of each leaf, so that a struct may gain fields."""
    for field in fields:
        if inner := [field.type.field(place) for place in range(field.type.num_fields)]:
            yield from _columns(f"{path}.{field.name}", inner)
        else:
            yield f"{path}.{field.name}", str(field.type)


if __name__ == "__main__":
    print(json.dumps(interface()))
