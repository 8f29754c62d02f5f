"""Settings from TOML, with a wrong key or value refused by name."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from imgsum.schemas.errors import UsageError
from imgsum.storage.user_file import read_user_text

S = TypeVar("S", bound=BaseModel)


def read_settings(path: str, cls: type[S]) -> S:
    try:
        values = tomllib.loads(read_user_text(path, "settings file"))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None
    return checked(values, cls, source=path)


def overridden(settings: S, changes: Mapping[str, Any]) -> S:
    """A copy with each dotted key set to its value. None leaves a key as it is."""
    # Some defaults depend on other keys, so what was not set must stay unset.
    values = merged(settings.model_dump(exclude_unset=True), nested(changes))
    return checked(values, type(settings), source="the command line")


def nested(dotted: Mapping[str, Any]) -> dict[str, Any]:
    """Turns dotted keys into sections, and leaves out the keys whose value is None."""
    values: dict[str, Any] = {}
    for key, value in dotted.items():
        if value is not None:
            section, _, name = key.rpartition(".")
            (values.setdefault(section, {}) if section else values)[name] = value
    return values


def merged(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    sections = {
        name: {**values[name], **changed}
        for name, changed in changes.items()
        if isinstance(changed, Mapping) and isinstance(values.get(name), Mapping)
    }
    return {**values, **changes, **sections}


def checked(values: Mapping[str, Any], cls: type[S], source: str) -> S:
    try:
        return cls.model_validate(values)
    except ValidationError as error:
        problems = "; ".join(_problem(details, cls) for details in error.errors())
        raise UsageError(f"{source}: {problems}") from None


def _problem(details: ErrorDetails, cls: type[BaseModel]) -> str:
    key = ".".join(map(str, details["loc"]))
    if details["type"] == "extra_forbidden":
        known = _keys(cls)
        same_name = [k for k in known if k.rpartition(".")[2] == str(details["loc"][-1]).lower()]
        meant = same_name or get_close_matches(key.lower(), known, n=1, cutoff=0.75)
        return f"unknown setting {key!r}" + (f" (did you mean {meant[0]!r}?)" if meant else "")
    if details["type"] == "model_type":
        return f"{key} is a table of settings: write [{key}] and its keys below"
    cause = details["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if isinstance(details["input"], dict):
        return f"{key}: {cause}"
    return f"{key} = {details['input']!r}: {cause}"


def _keys(cls: type[BaseModel]) -> list[str]:
    keys = list(cls.model_fields)
    for name, field in cls.model_fields.items():
        if isinstance(field.default, BaseModel):
            keys += [f"{name}.{key}" for key in _keys(type(field.default))]
    return keys
