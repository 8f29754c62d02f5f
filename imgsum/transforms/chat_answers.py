"""A chat row needs an answer, and a product's raw name would teach a model to invent names."""

from collections.abc import Iterable, Sequence

from imgsum.schemas.drops import Drop
from imgsum.schemas.samples import Outcome, Sample
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.step import Step


class KeepCaptioned(Step):
    """In the chat format, drops the products that have no caption."""

    reads = ("output.format",)

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        settings = build.settings
        is_needed = settings.output.format == "chat" and settings.recipe == "full"
        return [cls(settings)] if is_needed else []

    def process(self, sample: Sample) -> Iterable[Outcome]:
        return sample.drop(Drop.NO_CAPTION, sample.source) if sample.is_uncaptioned else [sample]
