"""SQLite indexes that are built once and kept in a cache folder."""

import hashlib
import logging
import os
import sqlite3
import tempfile
import zlib
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

import platformdirs

from imgsum.schemas.errors import ImgsumError

# SQLite checks none of its data, but leaves these bytes of its header (user_version) to us.
_CHECKSUM = slice(60, 64)

log = logging.getLogger(__name__)


def open_index(
    cache_dir: str | None,
    kind: str,
    *,
    source: str,
    stamp: str,
    version: int,
    build: Callable[[sqlite3.Connection], None],
) -> sqlite3.Connection:
    """The index of `source`, built anew unless one with this stamp and version is whole."""
    folder = Path(cache_dir).expanduser() if cache_dir else platformdirs.user_cache_path("imgsum")
    path = folder / f"{kind}-{_digest(source)}.sqlite"
    made_from = (version, _digest(stamp))
    try:
        if not _is_current(path, made_from):
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder, prefix="partial-") as scratch:
                partial = Path(scratch, path.name)
                _write(partial, made_from, build)
                os.replace(partial, path)
        return _open(path)
    except (OSError, sqlite3.Error) as error:
        raise ImgsumError(f"cannot build the {kind} index in {folder}: {error}") from error


def _write(
    path: Path, made_from: tuple[int, str], build: Callable[[sqlite3.Connection], None]
) -> None:
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA journal_mode = OFF")  # a failed build is thrown away whole
        build(db)
        db.execute("CREATE TABLE made_from (version, stamp)")
        db.execute("INSERT INTO made_from VALUES (?, ?)", made_from)
        db.commit()
    with path.open("r+b") as file:
        _, actual = _checksums(file)
        file.seek(_CHECKSUM.start)
        file.write(actual)


def _is_current(path: Path, made_from: tuple[int, str]) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        stored, actual = _checksums(file)
    if stored != actual:
        log.info("The index %s is damaged or outdated", path)
        return False
    with closing(_open(path)) as db:
        return bool(db.execute("SELECT * FROM made_from").fetchone() == made_from)


def _checksums(file: BinaryIO) -> tuple[bytes, bytes]:
    """The CRC-32 that the file holds, and that of its other bytes."""
    header = file.read(_CHECKSUM.stop)
    checksum = zlib.crc32(header[: _CHECKSUM.start])
    while block := file.read(1 << 20):
        checksum = zlib.crc32(block, checksum)
    return header[_CHECKSUM], checksum.to_bytes(4)


def _open(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:20]
