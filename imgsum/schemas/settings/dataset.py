"""Settings for what goes into the dataset and how it is written."""

from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from imgsum.schemas.domains import domain_name
from imgsum.schemas.settings.section import Section
from imgsum.schemas.settings.tasks import TaskNames
from imgsum.schemas.task_names import ABOUT_TASKS


def _domain(typed: str) -> str:
    if name := domain_name(typed):
        return name
    raise ValueError("should be a domain such as shop.com")


Site = Annotated[str, AfterValidator(_domain)]


class SiteSettings(Section):
    domains: list[Site] = []
    """Use only pages on these domains and their subdomains. Empty means all."""
    max_groups: PositiveInt | None = None
    """The most groups kept from one site, and the most products."""


class GroupSettings(Section):
    min_images: PositiveInt = 5
    """A group with fewer usable photos is dropped."""
    max_images: PositiveInt = 64
    """The most photos kept in a group. The first in page order are kept."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_images > self.max_images:
            raise ValueError("min_images is above max_images")
        return self


class OutputSettings(Section):
    format: Literal["parquet", "tfrecord", "webdataset", "chat"] = "parquet"
    """The format of the shards. `chat` is Parquet with `messages`, for vision-language trainers."""
    prompt: Annotated[str, Field(min_length=1)] = "Describe these products in a few words."
    """The user's prompt for a group, in the chat format."""
    pair_prompt: Annotated[str, Field(min_length=1)] = "Describe this product."
    """The user's prompt for a pair or a product, in the chat format."""
    tasks: TaskNames = []
    """The tasks, or `"all"`, to write to tasks/ in place of the other shards. Needs `chat`."""
    max_photos: PositiveInt = 8
    """The most photos in a row of tasks/."""
    pixels: bool = True
    """False leaves the JPEG bytes out: URLs, hashes, text and embeddings remain."""
    shard_megabytes: PositiveFloat = 256.0
    """The target size of a shard."""
    other_pages: bool = True
    """False leaves all but shops in the chosen languages out of pages/, and only counts them."""
    captions: bool = False
    """Whether pages/ also holds the caption of every product name and alt text."""

    @model_validator(mode="after")
    def _chat_has_photos(self) -> Self:
        if self.format == "chat" and not self.pixels:
            raise ValueError("the chat format needs the photos")
        return self

    @model_validator(mode="after")
    def _tasks_can_be_made(self) -> Self:
        if self.tasks and self.format != "chat":
            raise ValueError("tasks need the chat format")
        for task, about in ABOUT_TASKS.items():
            if task in self.tasks and self.max_photos < about.min_photos:
                raise ValueError(f"{task} needs a max_photos of at least {about.min_photos}")
        return self
