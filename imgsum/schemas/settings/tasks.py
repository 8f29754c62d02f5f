"""The setting that chooses among the tasks of an export."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator

from imgsum.schemas.languages import ALL
from imgsum.schemas.task_names import Task


def _as_names(value: Any) -> Any:
    given = [value] if isinstance(value, str) else value
    if not isinstance(given, list | tuple) or not all(isinstance(item, str) for item in given):
        raise ValueError('should be names, such as ["summarize", "caption"], or "all"')
    text = " ".join(given).lower()
    for task in Task:
        text = re.sub(task.replace("_", "[-_ ]?"), task, text)
    words = set(re.findall(r"[^\s,;|+/]+", text))
    if (unknown := words - {ALL, *Task}) or (isinstance(value, str) and not words):
        wrong = f"{min(unknown)!r} is no task" if unknown else "names no task"
        raise ValueError(f"{wrong}: choose from {', '.join(Task)}, or all")
    return [ALL] if ALL in words else [task.value for task in Task if task in words]


TaskNames = Annotated[list[str], BeforeValidator(_as_names)]
"""Names in the order of `Task`, or `["all"]`."""


def chosen_tasks(names: list[str]) -> list[Task]:
    return [task for task in Task if task in names or ALL in names]
