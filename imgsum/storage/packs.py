"""Packs: many photos or embeddings in one uncompressed file, read by exact range."""

from contextlib import ExitStack
from typing import BinaryIO

import numpy as np

from imgsum.schemas.errors import ImgsumError
from imgsum.schemas.samples import Span
from imgsum.schemas.vision import Vector
from imgsum.storage import files

_FLOAT = np.dtype("<f4")
_MAX_OPEN = 16


class PackWriter(ExitStack):
    """The pack appears when the block ends well. No bytes, no file."""

    def __init__(self, root: str, pack: str) -> None:
        super().__init__()
        self._root, self._pack = root, pack
        self._file: BinaryIO | None = None
        self._size = 0

    def add(self, data: bytes) -> Span:
        if self._file is None:
            self._file = self.enter_context(files.create(files.join(self._root, self._pack)))
        self._file.write(data)
        self._size += len(data)
        return Span(self._pack, self._size - len(data), len(data))

    def add_vector(self, vector: Vector) -> Span:
        return self.add(np.asarray(vector, _FLOAT).tobytes())


class PackReader(ExitStack):
    def __init__(self, root: str) -> None:
        super().__init__()
        self._root = root
        self._open: dict[str, BinaryIO] = {}
        self.callback(self._close_packs)

    def read(self, span: Span) -> bytes:
        path = files.join(self._root, span.pack)
        # An open file on gs:// or s3:// would download 16 MB for each photo.
        if files.is_local(path):
            data = self._from_file(path, span)
        else:
            data = files.read_range(path, span.start, span.length)
        if len(data) != span.length:
            raise ImgsumError(f"{path} is damaged: delete the work folder and run again")
        return data

    def read_vector(self, span: Span) -> Vector:
        return np.frombuffer(self.read(span), _FLOAT)

    def _from_file(self, path: str, span: Span) -> bytes:
        if path not in self._open:
            if len(self._open) >= _MAX_OPEN:
                self._close_packs()
            self._open[path] = files.open_read(path)
        self._open[path].seek(span.start)
        return self._open[path].read(span.length)

    def _close_packs(self) -> None:
        while self._open:
            self._open.popitem()[1].close()
