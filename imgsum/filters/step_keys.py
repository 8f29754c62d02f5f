"""A key for a user's step that changes when its code, or a value that the code reads, does."""

import dis
import inspect
import re
from argparse import Namespace
from contextlib import suppress
from dataclasses import is_dataclass
from itertools import pairwise
from pathlib import PurePath
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

import cloudpickle

from imgsum.filters.own_steps import OwnStep
from imgsum.schemas.ids import digest

_PLAIN = str, bytes, int, float, type(None), PurePath, re.Pattern
_NAMESPACES = Namespace, SimpleNamespace


def step_key(step: OwnStep) -> str:
    modules = {kind.__module__ for kind in type(step).__mro__} - {OwnStep.__module__, "builtins"}
    walk = _Walk(modules)
    return digest(
        step.of, step.name, step.version, walk.of(type(step)), walk.of(vars(step), is_state=True)
    )


class _Walk:
    """Follows the code and the data of the step's own modules, and of no library."""

    def __init__(self, modules: set[str]) -> None:
        self._modules, self._within = modules, set[int]()

    def of(self, value: Any, is_state: bool = False) -> Any:
        if isinstance(value, _PLAIN):
            return ascii(getattr(value, "pattern", value))
        if id(value) in self._within:
            return None
        self._within.add(id(value))
        try:
            return digest(self._parts(value, is_state))
        finally:
            self._within.remove(id(value))

    def _parts(self, value: Any, is_state: bool) -> Any:
        if isinstance(value, dict):
            return sorted(digest(self.of(k), self.of(v, is_state)) for k, v in value.items())
        if isinstance(value, list | tuple | set | frozenset):
            items = [self.of(item, is_state) for item in value]
            return items if isinstance(value, list | tuple) else sorted(map(str, items))
        if (code := self._code(value)) is not None:
            return code
        is_own = type(value).__module__ in self._modules or is_dataclass(value)
        if (is_own or isinstance(value, _NAMESPACES)) and hasattr(value, "__dict__"):
            return self.of(type(value)), self.of(vars(value), is_state)
        # A library's object counts as an attribute of the step. Elsewhere it may be a logger.
        with suppress(Exception):
            return cloudpickle.dumps(value).hex() if is_state else type(value).__name__
        return type(value).__name__

    def _code(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return value.co_code.hex(), value.co_names, self.of(value.co_consts)
        if isinstance(value, type):
            if value.__module__ not in self._modules:
                return value.__qualname__
            members = vars(value).items()
            named = {n: v for n, v in members if n[:2] != "__" or isinstance(v, FunctionType)}
            return self.of(value.__bases__), self.of(_less_logs(named, *named.values()))
        function: Any = value.fget if isinstance(value, property) else value
        if callable(function) or hasattr(type(function), "__func__"):
            function = inspect.unwrap(function)
        if not isinstance(function, FunctionType):
            return None
        if function.__module__ not in self._modules and "<" not in function.__qualname__:
            return function.__module__, function.__qualname__
        scope = function.__globals__
        read = {name: scope[name] for name in _names(function.__code__) if name in scope}
        read |= inspect.getclosurevars(function).nonlocals
        defaults = function.__defaults__, function.__kwdefaults__
        return self.of([function.__code__, defaults, _less_logs(read, function)])


def _names(code: CodeType) -> list[str]:
    """Those of its comprehensions and inner functions too."""
    inner = (_names(const) for const in code.co_consts if isinstance(const, CodeType))
    return [*code.co_names, *(name for names in inner for name in names)]


def _less_logs(values: dict[str, Any], *users: Any) -> dict[str, Any]:
    """A list that the code appends to says what the step did, not what it should do."""
    code = [
        step.argval
        for user in users
        if isinstance(user, FunctionType)
        for step in dis.get_instructions(user)
    ]
    logs = [name for name, following in pairwise(code) if following in ("append", "extend")]
    return {name: value for name, value in values.items() if name not in logs}
