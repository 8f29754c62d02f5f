"""A row of tasks/ on its way into the dataset."""

from dataclasses import dataclass

from imgsum.schemas.record import Record
from imgsum.schemas.samples import Photo, Split
from imgsum.schemas.task_names import Task


@dataclass(frozen=True, slots=True)
class TaskRow(Record):
    id: str
    task: Task
    split: Split
    language: str
    source_ids: list[str]
    """The row that the question is about, and then those that lent it a photo."""
    photos: list[Photo]
    page_urls: list[str]
    """Parallel to `photos`."""
    prompt: str
    answer: str

    @property
    def numbers_photos(self) -> bool:
        """Whether the answer is a photo's number, which must then stand before each photo."""
        return self.task in (Task.ODD_ONE_OUT, Task.CHOOSE_PHOTO)
