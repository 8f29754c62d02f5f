"""Beam's other file systems, such as Azure's."""

import glob
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import BinaryIO

from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems

from imgsum.storage.buckets.store import partial_path

_AS_IS = CompressionTypes.UNCOMPRESSED


class BeamFiles:
    def open(self, path: str) -> BinaryIO:
        file: BinaryIO = FileSystems.open(path, compression_type=_AS_IS)
        return file

    def read(self, path: str, start: int = 0, length: int | None = None) -> bytes:
        with self.open(path) as file:
            file.seek(start)
            return file.read() if length is None else file.read(length)

    def upload(self, path: str, file: BinaryIO) -> None:
        partial = partial_path(path)
        file.seek(0)
        try:
            with FileSystems.create(partial, compression_type=_AS_IS) as stored:
                shutil.copyfileobj(file, stored)
            FileSystems.rename([partial], [path])
        except BaseException:
            with suppress(OSError):
                self.delete([partial])
            raise

    def copy(self, source: str, target: str) -> None:
        with self.open(source) as file:
            self.upload(target, file)

    def exists(self, path: str) -> bool:
        return bool(FileSystems.exists(path))

    def list(self, prefix: str) -> Iterator[tuple[str, int]]:
        (match,) = FileSystems.match([f"{glob.escape(prefix)}**"])
        return ((file.path, file.size_in_bytes) for file in match.metadata_list)

    def delete(self, paths: Sequence[str]) -> None:
        if present := [path for path in paths if self.exists(path)]:
            FileSystems.delete(present)
