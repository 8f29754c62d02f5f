"""The tasks that an export can write, and the setting that chooses among them."""

import re
from enum import StrEnum
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator

from imgsum.schemas.languages import ALL


class Task(StrEnum):
    SUMMARIZE = "summarize"
    CAPTION = "caption"
    ODD_ONE_OUT = "odd_one_out"
    CHOOSE_PHOTO = "choose_photo"
    CHECK_CAPTION = "check_caption"
    SAME_PRODUCT = "same_product"


class About(NamedTuple):
    asks: str
    needs: str
    min_photos: int


_OTHER_GOODS = "and embedded photos of other goods in the same split"
ABOUT_TASKS = {
    Task.SUMMARIZE: About("The summary of a set of photos", "groups", 2),
    Task.CAPTION: About("The caption of a photo", "pairs or products", 1),
    Task.ODD_ONE_OUT: About("Which photo is not of the set", f"groups, {_OTHER_GOODS}", 3),
    Task.CHOOSE_PHOTO: About(
        "Which photo a caption describes", f"pairs or products, {_OTHER_GOODS}", 2
    ),
    Task.CHECK_CAPTION: About(
        "Whether a caption describes a photo", f"pairs or products, {_OTHER_GOODS}", 1
    ),
    Task.SAME_PRODUCT: About(
        "Whether two photos show one product",
        "products with several embedded views, from --recipe full",
        2,
    ),
}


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
