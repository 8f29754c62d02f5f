"""A user's step with its declarations checked, and what it gives checked against them."""

import copy
import inspect
import json
import math
import pkgutil
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple, get_args

import cloudpickle
from cachetools import LRUCache
from PIL import Image
from pydantic import TypeAdapter

from imgsum.filters.own_steps import OwnStep, PhotoStep, Rejection
from imgsum.filters.step_keys import step_key
from imgsum.schemas.drops import Drop
from imgsum.schemas.errors import ImgsumError, UsageError
from imgsum.schemas.manifest import AddedColumn
from imgsum.schemas.shards import TABLES, columns_of

_NAME = re.compile(r"[a-z][a-z0-9_]{0,63}")
_SCALARS: tuple[Any, ...] = bool, int, float, str
_TYPES = {kind.__name__: TypeAdapter[Any](kind | None) for kind in _SCALARS}
_TAKEN = {"split", "messages", *(name for table in TABLES.values() for name in columns_of(table))}
_MAX_DETAIL = 300

_set_up: LRUCache[str, OwnStep] = LRUCache(32)
_setting_up = threading.Lock()


class Result(NamedTuple):
    reason: Drop | None = None
    detail: str = ""
    columns: str | None = None
    image: Image.Image | bytes | None = None


@dataclass(frozen=True)
class CheckedStep:
    step: OwnStep
    key: str
    columns: list[AddedColumn]

    def ready(self) -> Any:
        """This process's copy of the step."""
        with _setting_up:
            if self.key not in _set_up:
                step = copy.copy(self.step)
                try:
                    step.setup()
                except Exception as error:
                    raise ImgsumError(f"the step {self.failure(error).detail}, in setup") from error
                _set_up[self.key] = step
            return _set_up[self.key]

    def results(self, records: Sequence[Any]) -> list[Result]:
        """A batch that fails is tried one by one, so that only the record at fault is lost."""
        step = self.ready()
        try:
            is_batched = isinstance(step, PhotoStep)
            given = step.process_batch(records) if is_batched else map(step.process, records)
            results = [self._result(value) for value in given]
            if len(results) != len(records):
                raise ValueError(f"it gave {len(results)} results for {len(records)} photos")
        except Exception as error:  # noqa: BLE001 - the user's code
            if len(records) == 1:
                return [self.failure(error)]
            return [result for record in records for result in self.results([record])]
        return results

    def failure(self, error: Exception) -> Result:
        detail = " ".join(f"{self.step.name}: {type(error).__name__}: {error}".split())
        return Result(Drop.STEP_FAILED, _storable(detail))

    def _result(self, value: Any) -> Result:
        if isinstance(value, Rejection):
            if value.reason not in self.step.reasons:
                raise ValueError(f"{value.reason!r} is not among its `reasons`")
            return Result(Drop(value.reason), _storable(value.detail))
        of_photo = isinstance(self.step, PhotoStep)
        if of_photo and isinstance(value, Image.Image | bytes):
            return Result(image=value)
        if not isinstance(value, Mapping | None):
            raise TypeError(f"it gave {value!r:.40}, and not None, self.drop(...) or a dict")
        values = dict(value or {})
        image = values.pop("image", None) if of_photo else None
        typed = {c.name: _typed(c, values.pop(c.name)) for c in self.columns if c.name in values}
        if values:
            raise ValueError(f"{next(iter(values))!r} is not among its `columns`")
        return Result(columns=json.dumps(typed) if typed else None, image=image)


def with_columns(before: str | None, added: str | None) -> str | None:
    return (
        json.dumps(json.loads(before) | json.loads(added)) if before and added else before or added
    )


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


def checked_steps(given: Sequence[Any], taken: Sequence[AddedColumn] = ()) -> list[CheckedStep]:
    """Each is a step, its class, or the `package.module:name` of either."""
    steps = [_checked(_instance(step)) for step in given]
    if name := clashing([*taken, *(column for step in steps for column in step.columns)]):
        raise UsageError(f"two steps add the column {name!r}")
    return steps


def clashing(columns: Sequence[AddedColumn]) -> str | None:
    """A name that two of them would have in one table."""
    same_name = (pair for pair in combinations(columns, 2) if pair[0].name == pair[1].name)
    return next((a.name for a, b in same_name if {a.of, b.of} != {"group", "pair"}), None)


def _instance(given: Any) -> OwnStep:
    try:
        step = pkgutil.resolve_name(given) if isinstance(given, str) else given
        step = step() if inspect.isclass(step) else step
    except Exception as error:
        hint = "; install it, or add its folder to PYTHONPATH" * isinstance(error, ImportError)
        raise UsageError(f"cannot make the step {given!r}: {error}{hint}") from error
    if not isinstance(step, OwnStep):
        raise UsageError(f"{given!r} is no imgsum.PageStep, PhotoStep, GroupStep or PairStep")
    return step


def _checked(step: OwnStep) -> CheckedStep:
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
    clashes = [r for r in step.reasons if not Drop(r).is_users] + [*_TAKEN & {*step.columns}]
    if clashes:
        raise refuse(f"{clashes[0]!r} is one of imgsum's own names")
    columns = [_column(step, name, declared, refuse) for name, declared in step.columns.items()]
    try:
        cloudpickle.dumps(step)
    except Exception as error:  # noqa: BLE001 - pickling raises many types
        raise refuse(f"it cannot be sent to workers ({error}): make that in `setup`") from None
    return CheckedStep(step, step_key(step), columns)


def _column(
    step: OwnStep, name: str, declared: Any, refuse: Callable[[str], UsageError]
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
