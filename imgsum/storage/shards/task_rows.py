"""A task as a row of tasks/."""

from imgsum.schemas.shards import Row, columns_of
from imgsum.schemas.task_rows import TaskRow
from imgsum.storage.shards.rows import PHOTO_COLUMNS, chat_messages, stored_value

_PHOTO_COLUMNS = {
    field: name for field, (name, _) in PHOTO_COLUMNS.items() if name in columns_of("tasks")
}


def row_of_task(task: TaskRow, root: str) -> Row:
    return {
        "id": task.id,
        "task": task.task.value,
        "messages": chat_messages(len(task.photos), task.prompt, task.answer, task.numbers_photos),
        "source_ids": task.source_ids,
        "page_urls": task.page_urls,
        "language": task.language,
        **{
            name: [stored_value(photo, field, root) for photo in task.photos]
            for field, name in _PHOTO_COLUMNS.items()
        },
    }


def answer_in(row: Row) -> str:
    return str(row["messages"][-1]["content"][0]["text"])
