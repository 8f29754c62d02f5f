"""CRC-32s for the work folder, so that damage there is noticed before it reaches a dataset."""

import io
import zlib
from typing import Any, BinaryIO

from imgsum.schemas.errors import DamagedWorkError
from imgsum.storage import files


class SummingFile(io.RawIOBase):
    """Keeps the size and CRC-32 of what is written through it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.size, self.checksum = file, 0, 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.size += len(data)
        self.checksum = zlib.crc32(data, self.checksum)
        return self._file.write(data)


def read_checked(
    path: str, checksum: int | None, start: int = 0, length: int | None = None
) -> bytes:
    try:
        data = files.read(path) if length is None else files.read_range(path, start, length)
    except FileNotFoundError:
        raise DamagedWorkError(f"{path} is missing") from None
    if length not in (None, len(data)) or checksum not in (None, zlib.crc32(data)):
        raise DamagedWorkError(f"{path} is damaged")
    return data


def is_intact(path: str, checksum: int) -> bool:
    found = 0
    try:
        with files.open_read(path) as file:
            while chunk := file.read(2**22):
                found = zlib.crc32(chunk, found)
    except FileNotFoundError:
        return False
    return found == checksum
