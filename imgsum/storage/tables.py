"""Records to Parquet files and back."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from typing import Any, Generic, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from imgsum.schemas.arrow import VERSION_KEY, schema_of
from imgsum.schemas.errors import UsageError
from imgsum.schemas.manifest import FORMAT_VERSION
from imgsum.storage import files
from imgsum.storage.checksums import SummingFile, read_checked

R = TypeVar("R")

# As Python objects a group takes up to 200 KB, so rows are converted a few at a time.
_BATCH_ROWS = 128
_ROW_GROUP_BYTES = 4 * 2**20


class TableWriter(ExitStack, Generic[R]):
    """Streams records into a file, which appears when the block ends without error, unless
    empty."""

    def __init__(self, path: str, record: type[R]) -> None:
        super().__init__()
        self._path, self._record, self._schema = path, record, schema_of(record)
        self._rows: list[R] = []
        self._batches: list[pa.RecordBatch] = []
        self._bytes = 0
        self._parquet: pq.ParquetWriter | None = None
        self.file: SummingFile | None = None

    def add(self, row: R) -> None:
        self._rows.append(row)
        if len(self._rows) >= _BATCH_ROWS:
            self._convert()
            self._flush_if_full()

    def add_alike(self, row: R, count: int, differing: Mapping[str, Sequence[Any]]) -> None:
        """Adds `count` rows that equal `row` except in the `differing` columns, without making a
        record for each."""
        one = as_batch(self._record, [row])
        columns = [
            pa.array(differing[column.name], column.type)
            if column.name in differing
            else pa.repeat(one[column.name][0], count)
            for column in self._schema
        ]
        self._hold(pa.record_batch(columns, self._schema))
        self._flush_if_full()

    def __exit__(self, *error: Any) -> bool:
        if error[0] is None:
            # Run as a callback, so that the file is cleaned up even if the flush fails.
            self.callback(self._flush)
        return bool(super().__exit__(*error))

    def _convert(self) -> None:
        if self._rows:
            self._hold(as_batch(self._record, self._rows))
            self._rows = []

    def _hold(self, batch: pa.RecordBatch) -> None:
        self._batches.append(batch)
        self._bytes += batch.nbytes

    def _flush_if_full(self) -> None:
        if self._bytes >= _ROW_GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        self._convert()
        if not self._batches:
            return
        if self._parquet is None:
            self.file = SummingFile(self.enter_context(files.create(self._path)))
            parquet = pq.ParquetWriter(self.file, self._schema, compression="zstd")
            self._parquet = self.enter_context(parquet)
        self._parquet.write_table(pa.Table.from_batches(self._batches))
        self._batches, self._bytes = [], 0


def as_batch(record: type[R], rows: list[R]) -> pa.RecordBatch:
    return pa.RecordBatch.from_pylist(_adapter(record).dump_python(rows), schema_of(record))


def table_files(root: str, folder: str) -> list[str]:
    """The Parquet files of a published table, without those of the folders within it."""
    start = files.join(root, folder, "")
    return [p for p in files.listing(start, suffix=".parquet") if "/" not in p.removeprefix(start)]


def write_table(path: str, record: type[R], rows: Iterable[R]) -> None:
    with TableWriter(path, record) as writer:
        for row in rows:
            writer.add(row)


def read_table(path: str, record: type[R], checksum: int | None = None) -> Iterator[R]:
    for batch in read_batches(path, checksum=checksum):
        # Asking for dicts takes pyarrow off its fast path, so only a table with maps does.
        has_maps = any(map(_holds_map, batch.schema.types))
        plain = batch.to_pylist(maps_as_pydicts="strict" if has_maps else None)
        yield from _adapter(record).validate_python(plain)


def _holds_map(kind: pa.DataType) -> bool:
    inner = (kind.field(place).type for place in range(kind.num_fields))
    return pa.types.is_map(kind) or any(map(_holds_map, inner))


def read_batches(
    path: str,
    columns: list[str] | None = None,
    rows: int = _BATCH_ROWS,
    checksum: int | None = None,
) -> Iterator[pa.RecordBatch]:
    with (
        files.open_read(path)
        if checksum is None
        else io.BytesIO(read_checked(path, checksum)) as file
    ):
        parquet = pq.ParquetFile(file, pre_buffer=False)
        if int((parquet.schema_arrow.metadata or {}).get(VERSION_KEY, 0)) > FORMAT_VERSION:
            raise UsageError(f"{path} was written by a newer imgsum: upgrade to read it")
        yield from parquet.iter_batches(rows, columns=columns, use_threads=False)


# Building an adapter takes milliseconds, and a job reads thousands of files.
_adapter: Callable[[Any], TypeAdapter[list[Any]]] = cache(
    lambda record: TypeAdapter(list[record])  # type: ignore[valid-type]
)
