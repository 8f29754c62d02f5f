"""Validates a custom step's declarations, and then its results against them."""

import inspect
import io
import json
import math
import pkgutil
import re
import sys
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Any, Literal, NamedTuple, get_args

import cloudpickle
from PIL import Image
from pydantic import TypeAdapter

from imgsum.custom_steps.bases import CustomStepBase, PhotoStep, Rejection
from imgsum.custom_steps.keys import modules_of, step_key
from imgsum.filters.rule_failures import error_line
from imgsum.schemas.drops import Drop, Kind
from imgsum.schemas.errors import UsageError
from imgsum.schemas.manifest import AddedColumn
from imgsum.schemas.shards import DETECTED_COLUMNS, NAMINGS, columns_of
from imgsum.schemas.work import DroppedPhoto

_NAME = re.compile(r"[a-z][a-z0-9_]{0,63}")
_SCALARS: tuple[Any, ...] = bool, int, float, str
_TYPES = {kind.__name__: TypeAdapter[Any](kind | None) for kind in _SCALARS}
_TAKEN = {"split", "messages", *columns_of("groups"), *columns_of("alt_text")} - DETECTED_COLUMNS
_TAKEN_IN_PRODUCTS = {*_TAKEN, *columns_of("products")} - DETECTED_COLUMNS
_MAX_DETAIL = 300
_CACHED_FUNCTION = type(lru_cache(len))

# A step's module is pickled with it only up to this size. Beyond it, workers import the module.
_MAX_PACKED_BYTES = 2**20


class Result(NamedTuple):
    reason: str | None = None
    detail: str = ""
    columns: str | None = None
    image: Any = None
    """The photo that the step returned. It becomes a `CheckedPhoto` if it passes the photo
    rules."""
    text: str | None = None
    dropped_photos: Sequence[DroppedPhoto] = ()


class StepLimits(NamedTuple):
    seconds: float
    memory_bytes: int
    processes: int


@dataclass(frozen=True)
class CheckedStep:
    """A validated custom step. It stays pickled, so user code runs only in its child processes."""

    name: str
    kind: Literal["page", "photo", "group", "pair", "product"]
    about: str
    version: int
    reasons: dict[str, str]
    columns: list[AddedColumn]
    batch_size: int
    limits: StepLimits
    key: str
    modules: frozenset[str]
    packed: bytes

    @property
    def sees_rows(self) -> bool:
        return self.kind not in ("page", "photo")

    def failure(self, error: BaseException) -> Result:
        line = error_line(error, self.modules.__contains__)
        return Result(Drop.STEP_FAILED, f"{self.name}: {line}")

    def death(self, how: str) -> Result:
        return Result(Drop.STEP_FAILED, f"{self.name}: its process {how}")

    def result(self, value: Any, record: Any) -> Result:
        """What the step gave for one record, checked against its declarations."""
        if isinstance(value, Rejection):
            return Result(*self._declared(value))
        of_photo = self.kind == "photo"
        if of_photo and isinstance(value, Image.Image | bytes):
            return Result(image=value)
        if not isinstance(value, Mapping | None):
            raise TypeError(f"it gave {value!r:.40}, and not None, self.drop(...) or a dict")
        values = dict(value or {})
        image = values.pop("image", None) if of_photo else None
        typed = {c.name: _typed(c, values.pop(c.name)) for c in self.columns if c.name in values}
        text, dropped = None, []
        if self.sees_rows:
            text = _text(values.pop(NAMINGS[Kind(self.kind)].text, None))
            dropped = self._dropped_photos(values.pop("drop_photos", None), len(record.jpeg_spans))
        if values:
            raise ValueError(f"{next(iter(values))!r} is not among its `columns`")
        return Result(None, "", json.dumps(typed) if typed else None, image, text, dropped)

    def _declared(self, rejection: Rejection) -> tuple[str, str]:
        if rejection.reason not in self.reasons:
            raise ValueError(f"{rejection.reason!r} is not among its `reasons`")
        return rejection.reason, _storable(rejection.detail)

    def _dropped_photos(self, given: Any, photos: int) -> list[DroppedPhoto]:
        given = {} if given is None else given
        if not (isinstance(given, Mapping) and all(type(v) is Rejection for v in given.values())):
            raise TypeError(f"drop_photos takes {{position: self.drop(...)}}, not {given!r:.40}")
        if wrong := [place for place in given if place not in range(photos)]:
            raise IndexError(f"drop_photos names {wrong[0]!r:.40}, of positions 0 to {photos - 1}")
        return [DroppedPhoto(n, *self._declared(given[n])) for n in range(photos) if n in given]


def _text(given: Any) -> str | None:
    if not isinstance(given, str | None):
        raise TypeError(f"a summary or caption is a str, not {given!r:.40}")
    # A lone surrogate cannot be stored. It becomes U+FFFD, and the text is dropped as damaged.
    return given and re.sub("[\ud800-\udfff]", "\ufffd", given)


def _storable(text: str) -> str:
    return text[:_MAX_DETAIL].encode(errors="replace").decode()


def _typed(column: AddedColumn, value: Any) -> Any:
    def scalar(item: Any) -> Any:
        try:
            item = _TYPES[column.type].validate_python(
                item.item() if hasattr(item, "item") else item
            )
        except ValueError:
            raise TypeError(
                f"the column {column.name} takes {column.type}, not {item!r:.40}"
            ) from None
        if isinstance(item, int) and abs(item) >= 2**63:
            raise OverflowError(f"the column {column.name} takes 64 bits at most")
        if isinstance(item, str):
            return item.encode(errors="replace").decode()
        return None if isinstance(item, float) and not math.isfinite(item) else item

    if not column.is_list or value is None:
        return scalar(value)
    if isinstance(value, str | bytes):
        raise TypeError(f"the column {column.name} takes a list, not {value!r:.40}")
    return [scalar(item) for item in value]


def checked_steps(
    given: Sequence[Any], taken: Sequence[AddedColumn], built_in_reasons: Container[str]
) -> list[CheckedStep]:
    """Validates each step, given as an instance, a class, or the `package.module:name` of
    either."""
    steps = [_checked(_instance(step), built_in_reasons) for step in given]
    if name := clashing([*taken, *(column for step in steps for column in step.columns)]):
        raise UsageError(f"two steps add the column {name!r}")
    return steps


def clashing(columns: Sequence[AddedColumn]) -> str | None:
    """A name that two of the columns would have in the same table, or None."""
    same_name = (pair for pair in combinations(columns, 2) if pair[0].name == pair[1].name)
    in_every_table = {"page", "photo"}
    clashes = (a.name for a, b in same_name if a.of == b.of or in_every_table & {a.of, b.of})
    return next(clashes, None)


def _instance(given: Any) -> CustomStepBase:
    try:
        step = pkgutil.resolve_name(given) if isinstance(given, str) else given
        step = step() if inspect.isclass(step) else step
    except (Exception, SystemExit) as error:
        hint = "; install it, or add its folder to PYTHONPATH" * isinstance(error, ImportError)
        raise UsageError(
            f"cannot make the step {given!r}: {error_line(error, _is_users)}{hint}"
        ) from error
    if not isinstance(step, CustomStepBase):
        raise UsageError(
            f"{given!r} is no imgsum.PageStep, PhotoStep, GroupStep, PairStep or ProductStep"
        )
    return step


def _is_users(module: str) -> bool:
    return module.partition(".")[0] not in {"imgsum", *sys.stdlib_module_names}


def _checked(step: CustomStepBase, built_in_reasons: Container[str]) -> CheckedStep:
    def refuse(problem: str) -> UsageError:
        return UsageError(f"the step {step.name}: {problem}")

    if not isinstance(step.reasons, Mapping) or not isinstance(step.columns, Mapping):
        raise refuse("`reasons` and `columns` should be dicts, such as {'blurry': 'out of focus'}")
    if not isinstance(step.version, int):
        raise refuse(f"its version should be a whole number, not {step.version!r}")
    if not all(isinstance(meaning, str) for meaning in step.reasons.values()):
        raise refuse("each of its `reasons` needs a text that gives its meaning")
    for name in (*step.reasons, *step.columns):
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise refuse(f"{name!r} should be a name in lower case, such as too_dark")
    taken = _TAKEN_IN_PRODUCTS if step.of == "product" else _TAKEN
    clashes = [r for r in step.reasons if r in built_in_reasons] + [*taken & {*step.columns}]
    if clashes:
        raise refuse(f"{clashes[0]!r} is one of imgsum's own names")
    columns = [_column(step, name, declared, refuse) for name, declared in step.columns.items()]
    has_setup = type(step).setup is not CustomStepBase.setup
    limits = StepLimits(
        step.max_record_seconds,
        step.max_memory_bytes,
        step.max_processes or (1 if has_setup else sys.maxsize),
    )
    if not all(isinstance(limit, int | float) and limit > 0 for limit in limits):
        raise refuse("its limits on time, memory and processes should be numbers above 0")
    try:
        packed = _packed(step)
    except Exception as error:  # noqa: BLE001 - pickling raises many types
        raise refuse(f"it cannot be sent to workers ({error}): make that in `setup`") from None
    # Without its own `process_batch`, a step gets batches of one, so each photo has a time limit.
    is_batched = (
        isinstance(step, PhotoStep) and type(step).process_batch is not PhotoStep.process_batch
    )
    return CheckedStep(
        name=step.name,
        kind=step.of,
        about=inspect.cleandoc(type(step).__doc__ or "A step of your own.").partition("\n")[0],
        version=step.version,
        reasons=dict(step.reasons),
        columns=columns,
        batch_size=max(1, getattr(step, "batch_size", 1)) if is_batched else 1,
        limits=limits,
        key=step_key(step),
        modules=modules_of(step),
        packed=packed,
    )


def _packed(step: CustomStepBase) -> bytes:
    """Pickles the step together with its module, where possible. A worker that only imported the
    module would miss the values that the user's program has since set in it."""
    registered = cloudpickle.list_registry_pickle_by_value()
    with suppress(Exception), ExitStack() as restore:
        for module in (sys.modules[name] for name in modules_of(step) - registered):
            cloudpickle.register_pickle_by_value(module)
            restore.callback(cloudpickle.unregister_pickle_by_value, module)
        if len(packed := _pickled(step)) <= _MAX_PACKED_BYTES:
            return packed
    return _pickled(step)


def _pickled(step: CustomStepBase) -> bytes:
    file = io.BytesIO()
    _Pickler(file).dump(step)
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Also pickles cached functions and properties. cloudpickle refuses a cached property, and
    stores a script's cached function by a name that other processes cannot look up."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _CACHED_FUNCTION) and value.__module__ == "__main__":
            return _cached, (value.__wrapped__, value.cache_parameters())
        if type(value) is cached_property:
            return cached_property, (value.func,), {"attrname": value.attrname}
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def _column(
    step: CustomStepBase, name: str, declared: Any, refuse: Callable[[str], UsageError]
) -> AddedColumn:
    kind, meaning = (
        declared
        if isinstance(declared, tuple) and len(declared) == 2
        else (declared, f"From {step.name}")
    )
    is_list = getattr(kind, "__origin__", None) is list
    scalar: Any = get_args(kind)[0] if is_list else kind
    if not isinstance(meaning, str):
        raise refuse(f"the meaning of the column {name} should be a text")
    if scalar not in _SCALARS:
        raise refuse(f"the column {name} should be bool, int, float or str, or a list[] of one")
    return AddedColumn(
        of=step.of, name=name, type=scalar.__name__, is_list=is_list, meaning=meaning
    )
