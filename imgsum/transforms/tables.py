"""Merges the many small work files of pages/ and audit/ into a few large ones."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from imgsum.engine.joins import Collect
from imgsum.engine.transform import MapUnits
from imgsum.filters.block_list import BlockList
from imgsum.filters.redaction import drop_less_removed, page_less_removed
from imgsum.schemas.arrow import schema_of
from imgsum.schemas.drops import Dropped
from imgsum.schemas.history import HISTORY_FOLDER
from imgsum.schemas.manifest import TableFile
from imgsum.schemas.pages import Page
from imgsum.storage import files
from imgsum.storage.block_file import stored_block_list
from imgsum.storage.shards import MOST_FILES_A_FOLDER, checksum
from imgsum.storage.tables import as_batch
from imgsum.storage.units import Table, Unit
from imgsum.storage.work_tables import AUDIT, HISTORY, JUDGED_PAGES, OTHER_PAGES, TABLE_FILES
from imgsum.transforms.common.flow import Flow
from imgsum.transforms.common.step import Step
from imgsum.transforms.shards import staging

FOLDERS: Mapping[str, list[Table[Any]]] = {
    "pages": [JUDGED_PAGES, OTHER_PAGES],
    HISTORY_FOLDER: [HISTORY],
    "audit": [AUDIT],
}
_LESS_REMOVED: Mapping[type, Callable[[Any, BlockList], Any]] = {
    Page: page_less_removed,
    Dropped: drop_less_removed,
}
_ROWS_A_FILE = 500_000
_FILES_A_FILE = 500
_BATCH_ROWS = 128
_ROW_GROUP_BYTES = 8 * 2**20

Task = tuple[str, list[tuple[Unit, int]]]


class WriteTables(Step):
    """Writes pages/ and audit/.

    Rows move as whole Arrow batches, so the pages that are not shops never enter a shuffle.
    """

    def run(self, flow: Flow) -> None:
        # An export needs no block list here, since its tables name only the rows that it keeps.
        block = None if flow.build.export else flow.build.block
        merge = partial(_merge, flow.root, staging(flow.plan.checkpoint), block)
        tasks = flow.units("tables") | "Tables" >> Collect(_tasks)
        flow.plan.write(TABLE_FILES, tasks | "Merge" >> MapUnits(merge))


def _tasks(units: Iterable[Unit]) -> Iterator[Task]:
    for name, tables in FOLDERS.items():
        held = [(u, n) for u in units for n, table in enumerate(tables) if u.has(table)]
        # A file ends when it reaches either limit, so each limit is allowed half of the files that
        # a folder may hold.
        half = MOST_FILES_A_FOLDER // 2 - 1
        most_rows = max(_ROWS_A_FILE, sum(u.counts[tables[n].name] for u, n in held) / half)
        most_sources = max(_FILES_A_FILE, len(held) / half)
        number = rows = 0
        sources: list[tuple[Unit, int]] = []
        for unit, place in held:
            if rows >= most_rows or len(sources) >= most_sources:
                yield f"{name}/{number:05}.parquet", sources
                number, rows, sources = number + 1, 0, []
            sources.append((unit, place))
            rows += unit.counts[tables[place].name]
        # An empty table still gets a file, so that readers can see its columns.
        if sources or name != HISTORY_FOLDER:
            yield f"{name}/{number:05}.parquet", sources


def _batches(
    root: str, unit: Unit, table: Table[Any], block: BlockList
) -> Iterator[pa.RecordBatch]:
    if not block or table.record not in _LESS_REMOVED:
        yield from unit.batches(root, table)
        return
    rows = (_LESS_REMOVED[table.record](row, block) for row in unit.rows(root, table))
    while some := list(islice(rows, _BATCH_ROWS)):
        yield as_batch(table.record, some)


def _merge(root: str, folder: str, block: str | None, task: Task) -> TableFile:
    name, sources = task
    tables, path = FOLDERS[name.rpartition("/")[0]], files.join(folder, name)
    schema, waiting, size = schema_of(tables[0].record), [], 0
    with files.create(path) as file, pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for unit, place in sources:
            for batch in _batches(root, unit, tables[place], stored_block_list(block)):
                waiting.append(batch.cast(schema))
                if (size := size + batch.nbytes) > _ROW_GROUP_BYTES:
                    writer.write_table(pa.Table.from_batches(waiting))
                    waiting, size = [], 0
        if waiting:
            writer.write_table(pa.Table.from_batches(waiting))
    rows = sum(unit.counts[tables[place].name] for unit, place in sources)
    return TableFile(name, *checksum(path), rows)
