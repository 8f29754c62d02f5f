"""A key for a user's step that changes when its code or its values do."""

import inspect
import re
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

import cloudpickle

from imgsum.filters.own_steps import OwnStep
from imgsum.schemas.ids import digest

_CONSTANT = str, bytes, int, float, type(None), tuple, frozenset, re.Pattern, FunctionType


def step_key(step: OwnStep) -> str:
    classes = [kind for kind in type(step).__mro__[:-1] if kind.__module__ != OwnStep.__module__]
    seen: set[object] = set()
    described = [_class(kind, seen) for kind in classes]
    return digest(step.of, step.name, step.version, described, _value(vars(step), seen))


def _class(kind: type, seen: set[object]) -> Any:
    """A list in the class may be filled as the step runs, so its source stands for it if known."""
    members = {
        name: getattr(v, "__func__", v)
        for name, v in vars(kind).items()
        if name[:2] != "__" or name == "__init__"
    }
    with suppress(OSError, TypeError):
        return inspect.getsource(kind), _constants(members, seen)
    return _value(members, seen)


def _constants(values: dict[str, Any], seen: set[object]) -> Any:
    return _value({name: v for name, v in values.items() if isinstance(v, _CONSTANT)}, seen)


def _value(value: Any, seen: set[object]) -> Any:
    if isinstance(value, FunctionType):
        return _function(value, seen)
    if isinstance(value, CodeType):
        return value.co_code.hex(), value.co_names, _value(value.co_consts, seen)
    if isinstance(value, dict):
        return sorted((repr(key), digest(_value(item, seen))) for key, item in value.items())
    if isinstance(value, list | tuple):
        return [_value(item, seen) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, str | bytes | int | float | None):
        return ascii(value)
    with suppress(Exception):  # what cannot be pickled is no value of the step's own
        return digest(cloudpickle.dumps(value).hex())
    return type(value).__name__


def _function(function: FunctionType, seen: set[object]) -> Any:
    """With the constants that it reads, and the functions of its own module that it calls."""
    if function in seen:
        return function.__qualname__
    seen.add(function)
    used = inspect.getclosurevars(function)
    read = {
        name: value
        for name, value in {**_globals(function.__code__, function), **used.nonlocals}.items()
        if not isinstance(value, FunctionType) or value.__module__ == function.__module__
    }
    return _value([function.__code__, function.__defaults__], seen), _constants(read, seen)


def _globals(code: CodeType, function: FunctionType) -> dict[str, Any]:
    """Those of its comprehensions and inner functions too."""
    found = {
        name: function.__globals__[name] for name in code.co_names if name in function.__globals__
    }
    for inner in code.co_consts:
        found |= _globals(inner, function) if isinstance(inner, CodeType) else {}
    return found
