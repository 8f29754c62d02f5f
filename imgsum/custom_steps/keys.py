"""A key for a user's step that changes when its source, or a value that it holds or reads, does."""

import copyreg
import hashlib
import inspect
import sys
from collections import Counter, defaultdict
from collections.abc import ItemsView, Iterator, KeysView, ValuesView
from contextlib import suppress
from functools import cached_property
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

from imgsum.custom_steps.bases import CustomStepBase
from imgsum.schemas.ids import digest

# Attributes that are left out of the key. They derive from the rest of the class, and some differ
# between processes.
_NO_STATE = {"__dict__", "__weakref__", "__slotnames__", "_abc_impl", "__doc__", "__signature__"}
_NO_STATE |= {f"__pydantic_{name}__" for name in ("core_schema", "validator", "serializer")}


def modules_of(step: CustomStepBase) -> frozenset[str]:
    """The modules that define the step's class and its bases, except imgsum's and Python's."""
    names = {kind.__module__ for kind in type(step).__mro__} - {CustomStepBase.__module__}
    return frozenset(n for n in names if n.partition(".")[0] not in sys.stdlib_module_names)


def step_key(step: CustomStepBase) -> str:
    modules = modules_of(step)
    return digest(step.of, [_source(name) for name in sorted(modules)], _Hasher(modules).of(step))


def _source(module: str) -> str:
    with suppress(KeyError, OSError, TypeError):  # A notebook's cells are in no file.
        return inspect.getsource(sys.modules[module])
    return ""


class _Hasher:
    """Hashes an object's state the same way in every process, which a pickle does not: it depends
    on the order of sets. Functions and classes of `modules` are hashed by content, others by
    name."""

    def __init__(self, modules: frozenset[str]) -> None:
        self._modules, self._within = modules, set[int]()

    def of(self, value: Any) -> str:
        if type(value) in (str, int, float, bool, complex, type(None)):
            return ascii(value)
        if type(value) in (bytes, bytearray):
            return hashlib.sha256(value).hexdigest()
        if id(value) in self._within:
            return "cycle"
        self._within.add(id(value))
        try:
            return digest(type(value).__name__, self._parts(value))
        finally:
            self._within.remove(id(value))

    def _parts(self, value: Any) -> Any:
        if type(value) in (list, tuple, memoryview):
            return [self.of(item) for item in value]
        if isinstance(value, set | frozenset | KeysView | ValuesView | ItemsView):
            return sorted(map(self.of, value))
        if type(value) in (dict, defaultdict, Counter, MappingProxyType):
            return self.of(value.items())
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, type | FunctionType):
            is_own = value.__module__ in self._modules or "<" in value.__qualname__
            return value.__module__, value.__qualname__, is_own and self.of(_definition(value))
        if isinstance(value, CodeType):
            return self.of((value.co_code, value.co_names, value.co_consts))
        try:
            return self.of(_state(value))
        except Exception:  # noqa: BLE001 - a lock or an open file has no state to compare
            return None


def _definition(value: type | FunctionType) -> Any:
    """What defines a class or function, including the globals that it reads, since their values may
    come from a flag or a file and not show in the source."""
    if isinstance(value, type):
        return value.__bases__, {n: v for n, v in vars(value).items() if n not in _NO_STATE}
    scope = value.__globals__
    read = {name: scope[name] for name in _names(value.__code__) if name in scope}
    closure = inspect.getclosurevars(value).nonlocals
    return value.__code__, value.__defaults__, value.__kwdefaults__, read, dict(closure)


def _names(code: CodeType) -> Iterator[str]:
    """The names that code uses, including those in its comprehensions and inner functions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _state(value: Any) -> Any:
    if isinstance(value, property | cached_property):
        return value.fget if isinstance(value, property) else value.func
    if callable(getattr(value, "__wrapped__", None)):  # a static method, or a cached function
        return value.__wrapped__
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        # A tensor's pickle holds its address in memory.
        flat = value.detach().cpu().reshape(-1).contiguous()
        return str(value.dtype), tuple(value.shape), flat.view(torch.uint8).numpy().tobytes()
    reduce = copyreg.dispatch_table.get(type(value))
    state = reduce(value) if reduce else value.__reduce_ex__(4)
    # A list's or a dict's subclass gives its items as iterators.
    return state if isinstance(state, str) else [*state[:3], *(list(i or ()) for i in state[3:5])]
