"""Writes groups/, alt_text/ and products/."""

from collections.abc import Sequence

from imgsum.engine.jobs import Checkpoint
from imgsum.engine.transform import Rows
from imgsum.schemas.manifest import AddedColumn, Shard
from imgsum.schemas.samples import Sample
from imgsum.schemas.settings import Settings
from imgsum.schemas.shards import TABLES, Row
from imgsum.storage.shards.rows import as_chat, row_of
from imgsum.storage.work_tables import SHARDS, kept
from imgsum.transforms.common.build import Build
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.sharding import ShardRows
from imgsum.transforms.common.step import Step


class WriteShards(Step):
    """Writes the shards.

    Takes samples that have a split, and gives a `Shard` for each file. The files go under `folder`,
    or under `root` by default. `added` are the columns that steps have added.
    """

    reads = ("output",)

    def __init__(
        self,
        root: str,
        settings: Settings,
        *,
        folder: str | None = None,
        added: Sequence[AddedColumn] = (),
    ) -> None:
        super().__init__(settings)
        self.root, self.folder, self.added = root, folder or root, added

    @classmethod
    def for_build(cls, build: Build) -> Sequence[Step]:
        return [] if build.settings.output.tasks else [cls(build.root, build.settings)]

    def run(self, flow: Flow) -> None:
        self.folder, self.added = staging(flow.plan.checkpoint), flow.build.added_columns
        flow.plan.write(SHARDS, flow.rows | self)
        flow.plan.count("Kept", flow.rows, kept)
        flow.table = None

    def expand(self, samples: Rows[Sample]) -> Rows[Shard]:
        root, folder, output, added = self.root, self.folder, self.settings.output, self.added

        def as_row(sample: Sample) -> Row:
            row = row_of(sample, root, output.pixels, added)
            return as_chat(row, output) if output.format == "chat" else row

        return samples | ShardRows(folder, output, lambda s: TABLES[s.kind], as_row, added)


def staging(job: Checkpoint) -> str:
    """The folder in which the new dataset is written before it replaces the old one."""
    return job.path("dataset")
