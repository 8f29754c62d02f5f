"""Beam's other file systems, such as azfs:// and hdfs://, behind fsspec's interface."""

import glob
import shutil
from typing import Any

from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions
from fsspec import AbstractFileSystem

from imgsum.schemas.errors import UsageError

_AS_IS = ("application/octet-stream", CompressionTypes.UNCOMPRESSED)


class BeamFiles(AbstractFileSystem):  # type: ignore[misc]
    def __init__(self, scheme: str, options: dict[str, Any], **fsspec_options: Any) -> None:
        super().__init__(**fsspec_options)
        try:
            kind = type(FileSystems.get_filesystem(f"{scheme}://"))
        except ValueError:
            raise UsageError(f"there is no file system for {scheme}://") from None
        self.beam = kind(PipelineOptions([], **options))

    def open(self, path: str, *_: Any, **__: Any) -> Any:
        return self.beam.open(path, *_AS_IS)

    def cat_file(self, path: str, start: int = 0, end: int | None = None) -> Any:
        with self.open(path) as file:
            file.seek(start)
            return file.read() if end is None else file.read(end - start)

    def put_file(self, local: str, path: str, **_: Any) -> None:
        """On the stores that may hold the output, a file appears when it is closed."""
        with open(local, "rb") as file, self.beam.create(path, *_AS_IS) as stored:
            shutil.copyfileobj(file, stored)

    def info(self, path: str) -> dict[str, Any]:
        return {"type": "file" if self.beam.exists(path) else None}

    def find(self, folder: str, prefix: str, **_: Any) -> dict[str, Any]:
        (match,) = self.beam.match([glob.escape(f"{folder}/{prefix}") + "**"])
        return {
            file.path.partition("://")[2]: {
                "size": file.size_in_bytes,
                "mtime": file.last_updated_in_seconds,
            }
            for file in match.metadata_list
        }

    def rm_file(self, path: str) -> None:
        if self.beam.exists(path):
            self.beam.delete([path])
