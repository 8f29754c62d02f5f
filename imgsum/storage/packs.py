"""Packs: many photos or embeddings in one uncompressed file, read by exact range."""

import zlib
from contextlib import ExitStack

import numpy as np

from imgsum.schemas.samples import Span
from imgsum.schemas.vision import Vector
from imgsum.storage import files
from imgsum.storage.checksums import SummingFile, read_checked

_FLOAT = np.dtype("<f4")


class PackWriter(ExitStack):
    """Writes a pack, which appears when the block ends without error, unless it is empty."""

    def __init__(self, root: str, pack: str) -> None:
        super().__init__()
        self._root, self._pack = root, pack
        self.file: SummingFile | None = None

    def add(self, data: bytes) -> Span:
        if self.file is None:
            path = files.join(self._root, self._pack)
            self.file = SummingFile(self.enter_context(files.create(path)))
        self.file.write(data)
        return Span(self._pack, self.file.size - len(data), len(data), zlib.crc32(data))

    def add_vector(self, vector: Vector) -> Span:
        return self.add(np.asarray(vector, _FLOAT).tobytes())


def read_span(root: str, span: Span) -> bytes:
    return read_checked(files.join(root, span.pack), span.checksum, span.start, span.length)


def read_vector(root: str, span: Span) -> Vector:
    return np.frombuffer(read_span(root, span), _FLOAT)
