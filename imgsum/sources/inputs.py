"""From what the user names to the parts that workers read."""

import glob
import hashlib
import os
from collections.abc import Iterator, Sequence
from functools import partial

from imgsum.schemas.crawl import Part
from imgsum.schemas.credentials import recorded_url
from imgsum.schemas.errors import UsageError
from imgsum.schemas.settings.input import InputSettings
from imgsum.sources import commoncrawl, cuts
from imgsum.sources.formats import ARCHIVES, Format, format_by_bytes, format_by_name
from imgsum.sources.path_lists import NO_PAGES, read_path_list
from imgsum.sources.remote import before_work, is_http, open_input
from imgsum.sources.stamps import File, listed, local_file, served_file, with_ends
from imgsum.storage.files import name_of

_MOST_LOOKED_AT = 200


def find_parts(inputs: Sequence[str], settings: InputSettings) -> list[Part]:
    """The inputs' parts, sorted and without repeats. An input with no archive is a UsageError."""
    return sample_parts(inputs, settings)[0]


def sample_parts(inputs: Sequence[str], settings: InputSettings) -> tuple[list[Part], int]:
    """The parts, and the number of files that `max_files` leaves out."""
    if not inputs:
        raise UsageError("no input was given")
    return before_work(partial(_find_parts, inputs), settings)


def _find_parts(inputs: Sequence[str], settings: InputSettings) -> tuple[list[Part], int]:
    many = sum("://" in name for name in inputs) > _MOST_LOOKED_AT
    found: dict[str, File] = {}
    for name in dict.fromkeys(inputs):
        for file in _expand(name, settings, many):
            key = recorded_url(file.path) if "://" in file.path else os.path.realpath(file.path)
            if key not in found or file.stamp > found[key].stamp:
                found[key] = file
    chosen = sorted(found.values(), key=lambda file: _rank(recorded_url(file.path), settings.seed))
    chosen = sorted(chosen[: settings.max_files], key=lambda file: recorded_url(file.path))
    if unseen := next((file for file in chosen if not file.stamp), None):
        _named_file(unseen.path, settings)  # opening one shows a wrong URL or missing access
    return [part for file in chosen for part in _parts(file, settings)], len(found) - len(chosen)


def _rank(path: str, seed: int) -> tuple[bytes, str]:
    """Ranks a file by its name, so that a crawl gives the same sample wherever it is stored."""
    return hashlib.sha256(f"{seed}/{name_of(path)}".encode()).digest(), path


def _expand(name: str, settings: InputSettings, many: bool) -> list[File]:
    if not name.strip():
        raise UsageError("an input is an empty string")
    if commoncrawl.is_crawl(name):
        return _common_crawl(name, settings)
    if name.startswith("file://"):
        name = name.removeprefix("file://")
    if "://" not in name:
        return _local(name, settings)
    if many and format_by_name(name) in ARCHIVES and (is_http(name) or not glob.has_magic(name)):
        return [File(name)]
    return _named_file(name, settings) if is_http(name) else _in_bucket(name, settings)


def _common_crawl(name: str, settings: InputSettings) -> list[File]:
    if settings.index:
        raise UsageError("the URL index is read by scan and build, which have a folder to work in")
    paths = f"{commoncrawl.folder_of(name, settings)}/warc.paths.gz"
    try:
        return _expand(paths, settings, many=False)
    except UsageError as error:
        raise UsageError(f"{name} was not found: {error}") from error


def _local(name: str, settings: InputSettings) -> list[File]:
    path = os.path.abspath(os.path.expanduser(name))
    if os.path.isfile(path):
        return _named_file(path, settings)
    if os.path.isdir(path):
        matches = [path]
    elif os.path.exists(path):
        raise UsageError(f"{name} is a pipe or device: an input must be a file that can be reread")
    elif not glob.has_magic(name):
        raise UsageError(f"{name} does not exist")
    elif not (matches := glob.glob(os.path.expanduser(name), recursive=True)):
        raise UsageError(f"{name} matches no file")
    paths = {path for match in matches for path in _files_below(os.path.abspath(match))}
    # A file with an archive's name but other bytes is kept, so that the audit shows its damage.
    archives = [path for path in sorted(paths) if _likely_format(path) in ARCHIVES]
    if not any(_local_format(path) in ARCHIVES for path in archives):
        raise _no_archive(name, [path for path in paths if _local_format(path) is Format.DERIVED])
    return [_local_file(path) for path in archives]


def _files_below(path: str) -> Iterator[str]:
    """Links are followed. Hidden names, which tools give to unfinished files, are left out."""
    if os.path.isfile(path):
        yield path
    seen = set()
    for parent, folders, names in os.walk(path, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = sorted(
            folder
            for folder in folders
            if folder[0] != "." and os.path.realpath(os.path.join(parent, folder)) not in seen
        )
        paths = (os.path.join(parent, name) for name in names if name[0] != ".")
        yield from filter(os.path.isfile, paths)


def _likely_format(path: str) -> Format:
    named = format_by_name(path)
    return _local_format(path) if named is Format.OTHER else named


def _local_format(path: str) -> Format:
    try:
        with open(path, "rb") as file:
            return format_by_bytes(file, path)
    except OSError:
        return format_by_name(path)


def _local_file(path: str) -> File:
    if path != path.encode(errors="replace").decode():
        raise UsageError(f"the name {path!a} is not UTF-8: rename the file")
    if not os.access(path, os.R_OK):
        raise UsageError(f"cannot read {path}: permission denied")
    return local_file(path, os.stat(path))


def _no_archive(name: str, derived: list[str]) -> UsageError:
    if derived:
        return UsageError(f"{name} holds no WARC file; {min(derived)} is {NO_PAGES}")
    return UsageError(f"{name} holds no WARC, ARC or WACZ file")


def _in_bucket(name: str, settings: InputSettings) -> list[File]:
    if not glob.has_magic(name) and not name.endswith("/") and (exact := listed(name)):
        return _named_file(name, settings, exact[0])
    files = listed(name) if glob.has_magic(name) else []
    if not (files := files or listed(f"{name.rstrip('/')}/**")):
        raise UsageError(f"{name} matches no file")
    if archives := [file for file in files if format_by_name(file.path) in ARCHIVES]:
        return archives
    paths = [file.path for file in files]
    raise _no_archive(name, [path for path in paths if format_by_name(path) is Format.DERIVED])


def _named_file(path: str, settings: InputSettings, known: File | None = None) -> list[File]:
    """The file itself if it is an archive, or the archives that it lists."""
    if "://" not in path:
        known = _local_file(path)
    with open_input(path, settings) as file:
        kind = format_by_bytes(file, path)
        if kind is Format.DERIVED:
            raise UsageError(f"{path} is {NO_PAGES}")
        if kind is Format.OTHER:
            file.seek(0)
            return [_from_list(row, path) for row in read_path_list(file, path, settings)]
        return [served_file(path, file) or known or File(path)]


def _from_list(path: str, list_path: str) -> File:
    if "://" in path:
        return File(path)
    if not os.path.isfile(path):
        raise UsageError(f"{list_path} lists {path!r}, which does not exist")
    return _local_file(os.path.abspath(path))


def _parts(file: File, settings: InputSettings) -> list[Part]:
    spans: list[tuple[int, int | None]] = [(0, None)]
    if local := "://" not in file.path:
        file = with_ends(file)
    large = local and file.size > settings.part_bytes
    kind = _local_format(file.path) if large else Format.SEALED
    if kind is Format.BY_RECORD:
        spans = cuts.even_spans(file.size, settings.part_bytes)
    elif kind is Format.PLAIN:
        with open_input(file.path, settings) as opened:
            spans = cuts.plain_spans(opened, file.size, settings.part_bytes)
    path = recorded_url(file.path)
    secret_url = file.path if file.path != path else ""
    return [
        Part(path, file.stamp, (end or file.size) - start, start, end, secret_url=secret_url)
        for start, end in spans
    ]
