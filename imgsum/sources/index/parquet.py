"""Parts of a remote Parquet file, in few requests."""

import io
from collections.abc import Iterator, Sequence
from itertools import pairwise

import pyarrow as pa
import pyarrow.parquet as pq

from imgsum.sources.ranges import RangeReader

Span = tuple[int, int]

_TRAILER = 8
_LIKELY_FOOTER = 128 << 10
_SPARE_SHARE = 0.2


def read_footer(reader: RangeReader, path: str) -> bytes:
    """The file's footer, with the length and magic number that end it."""
    size = reader.size(path)
    guess = max(_TRAILER, min(size // 200, _LIKELY_FOOTER))
    tail = reader.read(path, size - guess, guess) if size >= guess else b""
    length = int.from_bytes(tail[-_TRAILER:-4], "little") + _TRAILER
    if not tail.endswith(b"PAR1") or length > size:
        raise pa.ArrowInvalid("it does not end as a Parquet file does")
    if length > len(tail):
        tail = reader.read(path, size - length, length - len(tail)) + tail
    return tail[-length:]


def parse_footer(footer: bytes) -> pq.FileMetaData:
    return pq.read_metadata(pa.BufferReader(b"PAR1" + footer))


def chunks_of(group: pq.RowGroupMetaData, columns: Sequence[str]) -> list[pq.ColumnChunkMetaData]:
    chunks = map(group.column, range(group.num_columns))
    return [chunk for chunk in chunks if chunk.path_in_schema in columns]


def spans_of(
    metadata: pq.FileMetaData, groups: Sequence[int], columns: Sequence[str]
) -> list[Span]:
    """The ranges to request: the narrowest gaps are bridged, for up to a fifth more bytes."""
    spans = []
    for group in groups:
        for chunk in chunks_of(metadata.row_group(group), columns):
            start = min(
                chunk.dictionary_page_offset or chunk.data_page_offset, chunk.data_page_offset
            )
            spans.append((start, start + chunk.total_compressed_size))
    spans.sort()
    spare = _SPARE_SHARE * sum(end - start for start, end in spans)
    bridged = set()
    for gap, start in sorted((after[0] - before[1], after[0]) for before, after in pairwise(spans)):
        if (spare := spare - gap) >= 0:
            bridged.add(start)
    joined: list[Span] = []
    for start, end in spans:
        joined.append((joined.pop()[0] if start in bridged else start, end))
    return joined


def read_columns(
    reader: RangeReader,
    path: str,
    metadata: pq.FileMetaData,
    groups: Sequence[int],
    columns: Sequence[str],
) -> Iterator[pa.RecordBatch]:
    """Reads those of `columns` that the file has."""
    columns = [name for name in columns if name in metadata.schema.names]
    spans = spans_of(metadata, groups, columns)
    pieces = reader.map(lambda span: reader.read(path, span[0], span[1] - span[0]), spans)
    source = _Pieces({start: piece for (start, _), piece in zip(spans, pieces, strict=True)})
    file = pq.ParquetFile(source, metadata=metadata, pre_buffer=False)
    yield from file.iter_batches(row_groups=groups, columns=columns, use_threads=False)


class _Pieces(io.RawIOBase):
    """A file of which only some pieces are at hand."""

    def __init__(self, pieces: dict[int, bytes]) -> None:
        self._pieces = pieces
        self._size = max(start + len(piece) for start, piece in pieces.items())
        self._position = 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = max(start for start in self._pieces if start <= self._position)
        data = self._pieces[start][self._position - start :][:size]
        self._position += len(data)
        return data
